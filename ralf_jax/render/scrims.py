"""Soft gradients from an edge of the photo, which make words on it readable."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import UInt8

from ralf_jax.layout.element import Box
from ralf_jax.render.color import luminance, rgb
from ralf_jax.render.contrast import readable
from ralf_jax.render.scene import SIDES, Scrim, Side, smoothstep

# Real designers' scrims reach 0.6 to 0.8 at the edge, and fade over half of the picture or more.
OPACITIES = np.arange(0.15, 0.86, 0.05).round(2)
_FADE = 0.3  # of the root of the photo's area
_STOPS = 8
_FEW_PIXELS, _EXTREMES = 500, 0.02
_SLACK = 1.02  # for the rounding of blended pixels


class Shade(NamedTuple):
    """What one block needs of a scrim."""

    side: Side
    color: str
    depth: float  # from the edge to the block's far side, as a share of the photo
    opacity: float


def least_opacity(color: str, ink: str, pixels: UInt8[np.ndarray, "h w 3"], ratio: float) -> float:
    """Of a veil over these pixels, for `ink` to reach the ratio; infinite if none will do."""
    tones, extremes = luminance(pixels).ravel(), pixels.reshape(-1, 3)
    if len(tones) > _FEW_PIXELS:  # blending all but keeps the order of tones, so the worst is an extreme
        low, high = np.quantile(tones, [_EXTREMES, 1 - _EXTREMES])
        extremes = extremes[(tones <= low) | (tones >= high)]
    for opacity in OPACITIES:
        blended = luminance(veiled(extremes, color, opacity))
        if readable(ink, [(float(blended.min()), float(blended.max()))], ratio * _SLACK):
            return float(opacity)
    return math.inf


def veiled(
    pixels: UInt8[np.ndarray, "pixels 3"], color: str, opacity: float
) -> UInt8[np.ndarray, "pixels 3"]:
    return (pixels + opacity * (rgb(color).astype(np.float32) - pixels)).round().astype(np.uint8)


def depth_from(side: Side, box: Box, photo: Box) -> float:
    """To the box's far side, over the photo's length that way."""
    return {
        "top": (box.bottom - photo.top) / photo.height,
        "bottom": (photo.bottom - box.top) / photo.height,
        "left": (box.right - photo.left) / photo.width,
        "right": (photo.right - box.left) / photo.width,
    }[side]


def nearest_side(box: Box, photo: Box, deepest: float) -> Side | None:
    """The edge from which a scrim would veil the least of the photo, if it need reach no deeper."""
    side = min(SIDES, key=lambda side: depth_from(side, box, photo))
    return side if depth_from(side, box, photo) <= deepest else None


def scrims(shades: Sequence[Shade], photo: Box) -> list[Scrim]:
    """Blocks that need the same edge and colour share one."""
    found = []
    for side, color in dict.fromkeys(shade[:2] for shade in shades):
        own = [shade for shade in shades if shade[:2] == (side, color)]
        depth, opacity = max(shade.depth for shade in own), max(shade.opacity for shade in own)
        found.append(scrim_of(Shade(side, color, depth, opacity), photo, _FADE * math.sqrt(photo.area)))
    return found


def scrim_of(shade: Shade, box: Box, fade: float) -> Scrim:
    """Even as far as the shade's depth, and gone `fade` pixels further."""
    side, color, depth, opacity = shade
    extent, steps = box.height if side in ("top", "bottom") else box.width, np.linspace(0, 1, _STOPS)
    shares, levels = depth + min(fade / extent, 1 - depth) * steps, opacity * (1 - smoothstep(steps))
    stops = zip(shares.round(4).tolist(), levels.round(3).tolist(), strict=True)
    return Scrim(box, color, side, ((0, opacity), *stops))
