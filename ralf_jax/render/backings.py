"""The one panel under a block that neither an ink nor a scrim makes legible."""

from collections.abc import Sequence

import numpy as np

from ralf_jax.layout.element import Box
from ralf_jax.render.color import luminance
from ralf_jax.render.easel import Easel
from ralf_jax.render.fills import carrying_fill
from ralf_jax.render.scene import Picture, SceneLayer, Shape
from ralf_jax.render.shapes import has_round_corners

BACKING = "backing"  # the name of the layer that holds a block's panel

_PANEL_PADDING = 0.9  # ems of a block's smallest type
_PANEL_RADIUS = 0.012  # of the canvas's longer side
_DIM = 0.25  # the luminance of a ground under which a panel is dark


def is_backing(layer: SceneLayer) -> bool:
    return layer.name == BACKING and not layer.element


def has_plate(layer: SceneLayer) -> bool:
    """Whether it is a logo with a shape under it."""
    return len(layer.marks) > 1 and isinstance(layer.marks[-1], Picture)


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


def _drawn_box(easel: Easel, at: int) -> Box:
    if at in easel.texts and not easel.frame(at):
        return Box.around(easel.words(at).ink() or [easel.elements[at].box])
    return easel.outer_box(at)
