"""The layers that follow from where a photo lies: its panel, its extended ground, itself and its fade."""

import numpy as np
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.extension import extended, reaches
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.render.scene import Bitmap, Scene, SceneLayer, Shape
from ralf_jax.render.scrims import Shade, depth_from, scrim_of

_HIDDEN = 0.75  # of a strip that is stretched: with more of the photo over it, there would be a double image


def ground_scene(photo: Image.Image, placement: Placement, size: Size) -> Scene:
    """The poster without its elements."""
    canvas, layers = Box(0, 0, size.width, size.height), []
    if placement.color and placement.filled != canvas:
        layers.append(SceneLayer("panel", (Shape(canvas, placement.color),)))
    if placement.feather:
        ground = Bitmap(extended(photo, placement), placement.window, placement.window)
        layers += SceneLayer("ground", (ground,)), SceneLayer("photo", (_feathered(photo, placement),))
    else:
        layers.append(SceneLayer("photo", (Bitmap(photo, placement.photo, placement.filled),)))
    for side in placement.faded_sides(size) if placement.color else ():
        shade = Shade(side, str(placement.color), depth_from(side, placement.fading(side, 0), canvas), 1)
        layers.append(SceneLayer("fade", (scrim_of(shade, canvas, placement.fade),)))
    return Scene((size.width, size.height), tuple(layers), size.dpi, size.bleed)


def _feathered(photo: Image.Image, placement: Placement) -> Bitmap:
    is_stretched = np.roll(reaches(np.array(placement.photo.edges), np.roll(placement.feather, 1)), -1) > 0
    hidden = np.floor(np.where(is_stretched, _HIDDEN, 0) * placement.feather)
    inner = np.add(placement.photo.edges, np.roll(hidden, 1) * [1, 1, -1, -1])
    top, right, bottom, left = np.subtract(placement.feather, hidden).tolist()
    window = Box.from_edges(*np.where(np.roll(hidden, 1), inner, placement.window.edges).tolist())
    return Bitmap(photo, placement.photo, window.overlap(placement.window), (top, right, bottom, left))
