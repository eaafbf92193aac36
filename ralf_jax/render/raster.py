"""A poster as pixels."""

import io
import math
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import numpy as np
import resvg_py
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.render.scene import Bitmap, Mark, Picture, Scene, SceneLayer, Scrim, Shape, Words
from ralf_jax.render.svg import NAMESPACE, rect

Bounds = tuple[int, int, int, int]  # left, top, right, bottom


def to_image(poster: Scene) -> Image.Image:
    """RGB, with none of the photo's metadata."""
    return draw_region(poster.layers, poster.page)


def draw_region(source: Scene | Iterable[SceneLayer], box: Box) -> Image.Image:
    """The RGB pixels that `box` touches, and at least one. A scene's stop at the edges of its canvas."""
    left, top, right, bottom = _bounds(box)
    if isinstance(source, Scene):
        (width, height), source = source.size, source.layers
        left, top = min(max(left, 0), width - 1), min(max(top, 0), height - 1)
        right, bottom = min(right, width), min(bottom, height)
    region = Box(left, top, max(right - left, 1), max(bottom - top, 1))
    image = Image.new("RGB", (int(region.width), int(region.height)), "white")
    for mark in (mark for layer in source for mark in layer.marks):
        whole = mark.shown if isinstance(mark, Bitmap) else Box.from_edges(*_bounds(mark.box))
        if not (part := whole.overlap(region)).area:
            continue
        x0, y0, x1, y1 = _bounds(part)
        place = x0 - left, y0 - top, x1 - left, y1 - top
        if isinstance(mark, Bitmap):
            crop = x0 - whole.left, y0 - whole.top, x1 - whole.left, y1 - whole.top
            image.paste(mark.pixels.crop(crop), place, mark.mask and mark.mask.crop(crop))
        elif isinstance(mark, Scrim):
            image.paste(mark.color, place, _gradient(mark, part))
        else:
            patch = _draw(mark, (x0, y0, x1, y1))
            image.paste(patch, place, patch)
    return image


def draw_layer(layer: SceneLayer) -> tuple[Image.Image, int, int]:
    """One layer alone in RGBA, and the left and top of those pixels on the canvas."""
    lefts, tops, rights, bottoms = zip(*(_bounds(mark.box) for mark in layer.marks), strict=True)
    left, top = min(lefts), min(tops)
    image = Image.new("RGBA", (max(rights) - left, max(bottoms) - top))
    for mark, x, y in zip(layer.marks, lefts, tops, strict=True):
        image.alpha_composite(_draw(mark, _bounds(mark.box)), (x - left, y - top))
    return image, left, top


def _gradient(scrim: Scrim, part: Box) -> Image.Image:
    """The scrim's opacity on these whole pixels."""
    ((x0, y0), (x1, y1)), (left, top, right, bottom) = scrim.axis, _bounds(part)
    if x0 == x1:
        shares = (np.arange(top, bottom)[:, None] + 0.5 - y0) / (y1 - y0)
    else:
        shares = (np.arange(left, right)[None] + 0.5 - x0) / (x1 - x0)
    levels = (255 * np.interp(shares, *np.transpose(scrim.stops))).round().astype(np.uint8)
    return Image.fromarray(np.broadcast_to(levels, (bottom - top, right - left)))


def _bounds(box: Box) -> Bounds:
    return math.floor(box.left), math.floor(box.top), math.ceil(box.right), math.ceil(box.bottom)


def _draw(mark: Mark, bounds: Bounds) -> Image.Image:
    left, top, right, bottom = bounds
    if isinstance(mark, Bitmap):
        return mark.resampled(Box.from_edges(*bounds)).convert("RGBA")
    if isinstance(mark, Scrim):
        patch = Image.new("RGBA", (right - left, bottom - top), mark.color)
        patch.putalpha(_gradient(mark, Box.from_edges(*bounds)))
        return patch
    if isinstance(mark, Picture):
        x, y, width, height = map(int, mark.box)
        return mark.logo.render(width, height).crop((left - x, top - y, right - x, bottom - y))
    body = (
        ElementTree.tostring(rect(mark), encoding="unicode") if isinstance(mark, Shape) else _outlines(mark)
    )
    svg = f'<svg xmlns="{NAMESPACE}" viewBox="{left} {top} {right - left} {bottom - top}">{body}</svg>'
    return Image.open(io.BytesIO(resvg_py.svg_to_bytes(svg, skip_system_fonts=True))).convert("RGBA")


def _outlines(words: Words) -> str:
    """The very glyphs that were measured, as paths."""
    size = words.size
    paths = (
        f'<path transform="matrix({scale} 0 0 {-scale} {x + glyph.x * size} {y + glyph.y * size})" '
        f'd="{run.typeface.outline(glyph.id)}"/>'
        for line, x, y in words.placed()
        for run in line.runs
        for scale in [size / run.typeface.em]
        for glyph in run.glyphs
    )
    bars = (
        ElementTree.tostring(rect(Shape(bar, words.color)), encoding="unicode") for bar in words.strikes()
    )
    return f"<g fill={quoteattr(words.color)}>{''.join([*paths, *bars])}</g>"
