"""Finds one ink that can be read on all that lies behind some lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import UInt8

from ralf_jax.render.color import BLACK, WHITE, luminance
from ralf_jax.render.contrast import BODY_CONTRAST, LuminanceSpan, readable, required_contrast
from ralf_jax.render.easel import Easel
from ralf_jax.render.palette import Palette
from ralf_jax.render.raster import draw_region
from ralf_jax.render.scene import Scene

_TINTED_CONTRAST = 7.0  # a tinted ink must reach this


class LineGround(NamedTuple):
    """What lies within the bounds of one line's ink."""

    pixels: UInt8[np.ndarray, "h w 3"]
    span: LuminanceSpan
    ratio: float  # the contrast that the line needs
    color: str | None  # the ink that the brief sets

    def carries(self, ink: str, least: float) -> bool:
        if self.color:
            return readable(self.color, [self.span], self.ratio)
        return readable(ink, [self.span], max(self.ratio, least))


def grounds_of(easel: Easel, texts: Sequence[int], scene: Scene) -> list[LineGround]:
    found = []
    for at in texts:
        words = easel.words(at)
        ratio, color = required_contrast(words.size, scene.size), easel.elements[at].content.color
        for line in words.ink():
            pixels = np.asarray(draw_region(scene, line))
            tones = luminance(pixels)
            found.append(LineGround(pixels, (float(tones.min()), float(tones.max())), ratio, color))
    return found


def common_ink(
    grounds: Sequence[LineGround], palette: Palette, used: Sequence[str] = (), tinted: bool = False
) -> str | None:
    """None if there is no such ink. A line with a colour keeps it; that and those `used` are tried first."""
    given = [ground.color for ground in grounds if ground.color]
    choices = [(ink, 1.0) for ink in (*given, *used)]
    if tinted:
        choices.append((palette.deep, _TINTED_CONTRAST))
    choices += [(ink, least) for least in (BODY_CONTRAST, 1.0) for ink in (palette.light, palette.dark)]
    choices += [(WHITE, 1.0), (BLACK, 1.0)]
    return next((ink for ink, least in choices if all(each.carries(ink, least) for each in grounds)), None)
