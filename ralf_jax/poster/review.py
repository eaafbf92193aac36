"""Why a poster may be worth a second look."""

import math

import numpy as np

from ralf_jax.layout.element import UNDERLAY
from ralf_jax.poster.design import Design
from ralf_jax.poster.designer import View
from ralf_jax.poster.framing.fit import SHARP
from ralf_jax.render.scene import Words

_SMALL_HEADLINE = 0.055  # of the root of the canvas's area
_SMALL_TEXT = 10  # pixels


def doubts(view: View, design: Design) -> list[str]:
    found, (width, height) = [], view.image.size
    if view.shown < 0.95:
        found.append(f"{1 - view.shown:.0%} of the subject is out of frame")
    if (covered := _covered(design)) >= 0.05:
        found.append(f"{covered:.0%} of the subject is covered")
    if view.zoom > 1.25 * SHARP:
        found.append(f"the photo is enlarged {view.zoom:.1f} times")
    if view.placement and math.prod(view.placement.shown[2:]) < 0.2 * min(width, height) ** 2:
        found.append("the photo is small")
    least = _SMALL_HEADLINE * math.sqrt(width * height)
    for layer in design.poster.layers:
        if not layer.element:
            continue
        name, content, last = layer.element.id, layer.element.content, layer.marks[-1]
        if content.text and isinstance(last, Words):
            if last.size < max(least, _SMALL_TEXT):
                found.append(f"{name!r} is small, at {last.size:.0f} px")
            least = 0
        if layer.element.label != UNDERLAY and len(layer.marks) > 1:
            found.append(
                f"{name!r} {'needed a backing' if content.text or content.image else 'is an empty box'}"
            )
    return found


def _covered(design: Design) -> float:
    subject, under = design.saliency > 127, np.zeros(design.saliency.shape, bool)
    scale = np.tile(np.divide(subject.shape[::-1], design.photo.size), 2)
    for box in (element.box for element in design.elements):
        left, top, right, bottom = (scale * box.edges).round().astype(int)
        under[top:bottom, left:right] = True
    return float((subject & under).sum() / max(subject.sum(), 1))
