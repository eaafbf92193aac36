"""A poster as pixels."""

import io
import math
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import resvg_py
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.render.marks import Mark, Picture, Scene, SceneLayer, Shape, Words
from ralf_jax.render.svg import NAMESPACE, rect

Bounds = tuple[int, int, int, int]  # left, top, right, bottom


def to_image(poster: Scene) -> Image.Image:
    """RGB at the photo's resolution, with none of the photo's metadata."""
    image = draw_region(poster.photo, poster.layers, Box(0, 0, *poster.photo.size))
    image.info = {}
    return image


def draw_region(photo: Image.Image, layers: Iterable[SceneLayer], box: Box) -> Image.Image:
    """The pixels that `box` touches, with the layers drawn over the photo."""
    left, top, right, bottom = _bounds(box)
    left, top = min(max(left, 0), photo.width - 1), min(max(top, 0), photo.height - 1)
    right, bottom = max(min(right, photo.width), left + 1), max(min(bottom, photo.height), top + 1)
    image = photo.crop((left, top, right, bottom))
    for mark in (mark for layer in layers for mark in layer.marks):
        x0, y0, x1, y1 = _bounds(mark.box)
        x0, y0, x1, y1 = max(x0, left), max(y0, top), min(x1, right), min(y1, bottom)
        if x0 < x1 and y0 < y1:
            patch = _draw(mark, (x0, y0, x1, y1))
            image.paste(patch, (x0 - left, y0 - top), patch)
    return image


def draw_layer(layer: SceneLayer) -> tuple[Image.Image, int, int]:
    """One element alone in RGBA, and the left and top of those pixels on the canvas."""
    lefts, tops, rights, bottoms = zip(*(_bounds(mark.box) for mark in layer.marks), strict=True)
    left, top = min(lefts), min(tops)
    image = Image.new("RGBA", (max(rights) - left, max(bottoms) - top))
    for mark, x, y in zip(layer.marks, lefts, tops, strict=True):
        image.alpha_composite(_draw(mark, _bounds(mark.box)), (x - left, y - top))
    return image, left, top


def _bounds(box: Box) -> Bounds:
    return math.floor(box.left), math.floor(box.top), math.ceil(box.right), math.ceil(box.bottom)


def _draw(mark: Mark, bounds: Bounds) -> Image.Image:
    left, top, right, bottom = bounds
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
    typeface, size = words.measured.typeface, words.size
    scale = size / typeface.em
    paths = (
        f'<path transform="matrix({scale} 0 0 {-scale} {x + glyph.x * size} {y + glyph.y * size})" '
        f'd="{typeface.outline(glyph.id)}"/>'
        for line, x, y in words.placed()
        for glyph in line.glyphs
    )
    return f"<g fill={quoteattr(words.color)}>{''.join(paths)}</g>"
