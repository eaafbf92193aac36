"""Bleed: what touches the edge of the canvas goes on past it, so that a cut that strays shows no white."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.render.scene import Bitmap, Mark, Scene, SceneLayer, Scrim, Shape

_TOUCHING = 0.5  # pixels


def bled(scene: Scene) -> tuple[SceneLayer, ...]:
    """The layers, filling `scene.page`. Words and logos are never stretched."""
    if not scene.bleed:
        return scene.layers
    return tuple(
        replace(layer, marks=tuple(part for mark in layer.marks for part in _extended(mark, scene)))
        for layer in scene.layers
    )


def _extended(mark: Mark, scene: Scene) -> list[Mark]:
    if isinstance(mark, Bitmap):
        return [_mirrored(mark, scene)]
    if isinstance(mark, Scrim):
        return [_longer(mark, _grown(mark.box, scene))]
    if not isinstance(mark, Shape):
        return [mark]
    if not (mark.radius or mark.border or mark.corners):
        return [replace(mark, box=_grown(mark.box, scene))]
    # A larger box would move the corners and the border, so each flat side gets a strip.
    opacity = 1 if mark.border else mark.opacity
    return [mark, *(Shape(strip, mark.color, opacity=opacity) for strip in _strips(mark, scene))]


def _grown(box: Box, scene: Scene) -> Box:
    (left, top, right, bottom), (width, height), page = box.edges, scene.size, scene.page
    return Box.from_edges(
        min(left, page.left) if left < _TOUCHING else left,
        min(top, page.top) if top < _TOUCHING else top,
        max(right, page.right) if right > width - _TOUCHING else right,
        max(bottom, page.bottom) if bottom > height - _TOUCHING else bottom,
    )


def _strips(shape: Shape, scene: Scene) -> Iterator[Box]:
    (left, top, width, height), (right, bottom) = shape.box, shape.box.edges[2:]
    if shape.corners:
        points = [(left + x * width, top + y * height) for x, y in (*shape.corners, shape.corners[0])]
        sides = [Box.from_edges(*np.minimum(a, b), *np.maximum(a, b)) for a, b in pairwise(points)]
    else:
        radius = min(shape.radius, width / 2, height / 2)
        sides = [Box(left + radius, y, width - 2 * radius, 0) for y in (top, bottom)]
        sides += [Box(x, top + radius, 0, height - 2 * radius) for x in (left, right)]
    # A side with no thickness gains some only where it lies on an edge of the canvas.
    return (strip for side in sides if not side.area and (strip := _grown(side, scene)).area)


def _longer(scrim: Scrim, box: Box) -> Scrim:
    """The same gradient in a larger box."""
    longer = replace(scrim, box=box)
    (start, end), (new_start, new_end) = (np.array(each.axis) for each in (scrim, longer))
    way = new_end - new_start
    stops = (
        (float((start + share * (end - start) - new_start) @ way / (way @ way)), opacity)
        for share, opacity in scrim.stops
    )
    return replace(longer, stops=tuple(stops))


def _mirrored(bitmap: Bitmap, scene: Scene) -> Bitmap:
    """The picture's own pixels as far as they go, and then their reflection."""
    image, box, shown = bitmap.image, bitmap.box, bitmap.shown
    top, right, bottom, left = bitmap.feather  # a side that has faded out has nothing to continue
    sides = zip((left, top, right, bottom), shown.edges, _grown(shown, scene).edges, strict=True)
    window = Box.from_edges(*(old if fade else new for fade, old, new in sides))
    across, down = box.width / image.width, box.height / image.height
    left, right = (
        max(0, math.ceil(gap / across)) for gap in (box.left - window.left, window.right - box.right)
    )
    top, bottom = (
        max(0, math.ceil(gap / down)) for gap in (box.top - window.top, window.bottom - box.bottom)
    )
    if left or top or right or bottom:
        image = Image.fromarray(
            cv2.copyMakeBorder(np.asarray(image), top, bottom, left, right, cv2.BORDER_REFLECT)
        )
        box = Box(box.left - left * across, box.top - top * down, image.width * across, image.height * down)
    return replace(bitmap, image=image, box=box, window=window)
