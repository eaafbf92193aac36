"""Soft gradients from an edge of the photo, which make words on it readable."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import UInt8

from ralf_jax.layout.element import Box
from ralf_jax.render.color import luminance, rgb
from ralf_jax.render.contrast import readable
from ralf_jax.render.scene import Scrim, Side, smoothstep

# Real designers' scrims reach 0.6 to 0.8 at the edge, and fade over half of the picture or more.
_OPACITIES = np.arange(0.15, 0.86, 0.05).round(2)
_DEEPEST = 0.72  # of the photo: words that end further than this from every edge get no scrim
_FADE = 0.3  # of the root of the photo's area
_STOPS = 8
_FEW_PIXELS, _EXTREMES = 500, 0.02
_SLACK = 1.02  # for the rounding of blended pixels


class Shade(NamedTuple):
    """What one block needs of a scrim."""

    side: Side
    color: str
    reach: float  # pixels from the edge to the block's far side
    opacity: float


def least_opacity(color: str, ink: str, pixels: UInt8[np.ndarray, "h w 3"], ratio: float) -> float:
    """Of a veil over these pixels, for `ink` to reach the ratio; infinite if none will do."""
    tones, extremes = luminance(pixels).ravel(), pixels.reshape(-1, 3)
    if len(tones) > _FEW_PIXELS:  # blending all but keeps the order of tones, so the worst is an extreme
        low, high = np.quantile(tones, [_EXTREMES, 1 - _EXTREMES])
        extremes = extremes[(tones <= low) | (tones >= high)]
    veil = rgb(color).astype(np.float32)
    for opacity in _OPACITIES:
        blended = luminance((extremes + opacity * (veil - extremes)).round().astype(np.uint8))
        if readable(ink, [(float(blended.min()), float(blended.max()))], ratio * _SLACK):
            return float(opacity)
    return math.inf


def nearest_side(box: Box, photo: Box) -> tuple[Side, float] | None:
    """The edge from which a scrim would veil the least of the photo, and how far it must reach."""
    if not photo.holds(box):
        return None
    reaches: dict[Side, tuple[float, float]] = {
        "top": (box.bottom - photo.top, photo.height),
        "bottom": (photo.bottom - box.top, photo.height),
        "left": (box.right - photo.left, photo.width),
        "right": (photo.right - box.left, photo.width),
    }
    side = min(reaches, key=lambda side: reaches[side][0] / reaches[side][1])
    return (side, reaches[side][0]) if reaches[side][0] <= _DEEPEST * reaches[side][1] else None


def scrims(shades: Sequence[Shade], photo: Box) -> list[Scrim]:
    """Blocks that need the same edge and colour share one."""
    found = []
    for side, color in dict.fromkeys(shade[:2] for shade in shades):
        own = [shade for shade in shades if shade[:2] == (side, color)]
        reach, opacity = max(shade.reach for shade in own), max(shade.opacity for shade in own)
        extent = photo.height if side in ("top", "bottom") else photo.width
        fade = min(_FADE * math.sqrt(photo.area), extent - reach)
        steps = np.linspace(0, 1, _STOPS)
        shares, levels = (reach + fade * steps) / extent, opacity * (1 - smoothstep(steps))
        stops = zip(shares.round(4).tolist(), levels.round(3).tolist(), strict=True)
        found.append(Scrim(photo, color, side, ((0, opacity), *stops)))
    return found
