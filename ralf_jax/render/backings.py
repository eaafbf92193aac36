"""What goes under a block that no ink would suit: a scrim on the photo or, failing that, one panel."""

import math
from collections.abc import Sequence

import numpy as np

from ralf_jax.layout.element import UNDERLAY, Box
from ralf_jax.render.blocks import is_light
from ralf_jax.render.color import BLACK, WHITE, luminance
from ralf_jax.render.easel import Easel
from ralf_jax.render.fills import carrying_fill
from ralf_jax.render.inks import LineGround, common_ink, grounds_of
from ralf_jax.render.palette import Palette
from ralf_jax.render.scene import Bitmap, Picture, Scene, SceneLayer, Shape
from ralf_jax.render.scrims import Shade, least_opacity, nearest_side, scrims
from ralf_jax.render.shapes import has_round_corners

BACKING = "backing"  # the name of the layer that holds a block's panel

_PANEL_PADDING = 0.9  # ems of a block's smallest type
_PANEL_RADIUS = 0.012  # of the canvas's longer side
_DIM = 0.25  # the luminance of a ground under which a panel is dark
# In opacity. A pale scrim washes a photo out, and scrims of two colours look patched.
_PALE_COST, _SECOND_COLOR_COST = 0.12, 0.3


def is_backing(layer: SceneLayer) -> bool:
    return layer.name == BACKING and not layer.element


def has_plate(layer: SceneLayer) -> bool:
    """Whether it is a logo with a shape under it."""
    return len(layer.marks) > 1 and isinstance(layer.marks[-1], Picture)


def lay_scrims(easel: Easel, blocks: Sequence[Sequence[int]]) -> None:
    """`blocks` hold the texts that lie straight on the ground."""
    photo, shades = _photo_box(easel.scene), list[Shade]()
    for texts in filter(None, blocks):
        box = Box.around(easel.elements[at].box for at in texts)
        edge = nearest_side(box, photo)
        if not edge or _touches_a_panel(easel, box):
            continue
        grounds = grounds_of(easel, texts, easel.scene)
        if common_ink(grounds, easel.palette):
            continue
        color, opacity = _cheapest_veil(grounds, easel.palette, {shade.color for shade in shades})
        if math.isfinite(opacity):
            shades.append(Shade(edge[0], color, edge[1], opacity))
    for scrim in scrims(shades, photo):
        easel.add("scrim", [scrim])


def lay_panel(easel: Easel, block: Sequence[int], texts: Sequence[int], group: str | None) -> str:
    """Lays it under the whole block, and gives the ink for its bare `texts`."""
    palette = easel.palette
    box = Box.around(_drawn_box(easel, at) for at in block)
    inks = [ink for at in texts if (ink := easel.elements[at].content.color)]
    if not inks:
        inks = [palette.light if np.median(luminance(easel.sample(box))) < _DIM else palette.dark]
    gaps = (easel.outer_box(at).gap(box) for at in range(len(easel.elements)) if at not in block)
    wanted = _PANEL_PADDING * min(easel.words(at).size for at in texts)
    pad = max(1, round(min([wanted, *(gap / 2 for gap in gaps if gap > 0)])))
    panel = Shape(box.grown(pad, pad), carrying_fill(inks, palette), panel_radius(easel, pad / 2))
    easel.add(BACKING, [panel], group)
    return inks[0]


def panel_radius(easel: Easel, most: float) -> float:
    return min(most, _PANEL_RADIUS * max(easel.scene.size)) if has_round_corners(easel.style) else 0


def _photo_box(scene: Scene) -> Box:
    box = Box(0, 0, *scene.size)
    for layer in scene.layers:
        if layer.name == "photo" and isinstance(layer.marks[0], Bitmap):
            box = box.overlap(layer.marks[0].window)
    return box


def _touches_a_panel(easel: Easel, box: Box) -> bool:
    panels = (each for at, each in enumerate(easel.elements) if at not in easel.own.values())
    return any(each.label == UNDERLAY and each.box.gap(box) < 0 for each in panels)


def _cheapest_veil(grounds: Sequence[LineGround], palette: Palette, used: set[str]) -> tuple[str, float]:
    """A colour and its opacity, which is infinite if none will do."""
    given = [ground.color for ground in grounds if ground.color]
    options = []
    for ink in given[:1] or [palette.light, palette.dark]:
        color, opacity = _veil(grounds, palette, ink)
        cost = opacity if is_light(ink) else opacity + _PALE_COST
        if used and color not in used:
            cost += _SECOND_COLOR_COST
        options.append((cost, color, opacity))
    return min(options)[1:]


def _veil(grounds: Sequence[LineGround], palette: Palette, ink: str) -> tuple[str, float]:
    """A brand's own colour is used wherever it is dark or light enough."""
    if palette.main:
        colors = [palette.dark, BLACK] if is_light(ink) else [palette.light, WHITE]
    else:
        colors = [palette.shade if is_light(ink) else WHITE]
    for color in colors:
        opacity = max(least_opacity(color, each.color or ink, each.pixels, each.ratio) for each in grounds)
        if math.isfinite(opacity):
            break
    return color, opacity


def _drawn_box(easel: Easel, at: int) -> Box:
    if at in easel.texts and not easel.frame(at):
        return Box.around(easel.words(at).ink() or [easel.elements[at].box])
    return easel.outer_box(at)
