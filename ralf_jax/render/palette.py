"""A poster's few colours, taken from the hues of its photo or from a brand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image

from ralf_jax.render.color import BLACK, WHITE, from_oklch, luminance, oklab, rgb
from ralf_jax.typeset.style import Style, Tone

_SHADE = 0.02  # a luminance
_RICH_HUE, _BRIGHT_HUE = np.radians(268), np.radians(92)  # where a photo has none that suits
_RED_HUE, _AMBER_HUE, _GREEN_HUE = np.radians([36, 55, 148])
_FAINTEST_HUE, _SECOND_HUE = 2e-6, 0.12  # the least weight: for each pixel, and over the first hue's
_SAME_HUE = 0.3  # radians
_PALE_WASHES, _WASH_CHROMA = (0.9, 0.93, 0.955, 0.98), 0.05  # in OKLab
_DARKER, _DARK_WASH = 0.08, (0.15, 0.29)  # in its lightness: than the photo, and within these
_DARK_CHROMA, _BROWN_CHROMA = 0.07, 0.02  # the most that a dark wash has
_HUES = np.radians(np.arange(0, 360, 5))


@dataclass(frozen=True)
class Palette:
    dark: str
    light: str
    tint: str  # pale, for a panel on a white ground
    deep: str  # the main hue, dark enough for a headline
    accents: tuple[str, ...]  # for buttons, best first; none for a grey photo
    rich: str  # vivid, for light words
    bright: str  # vivid, for dark words
    main: str | None = None  # a brand's first colour

    @property
    def shade(self) -> str:
        """For a dark scrim."""
        return self.dark if luminance(rgb(self.dark)) < _SHADE else BLACK

    def panel(self, tone: Tone) -> str:
        """A brand's panels have its first colour. Oranges and yellows would be mud when deep, and go pale."""
        _, a, b = oklab(rgb(self.deep))
        is_mud = np.hypot(a, b) > 0.01 and _is_brown(np.arctan2(b, a))
        return self.main or (self.tint if tone == "deep" and is_mud else getattr(self, tone))

    def in_style(self, style: Style) -> "Palette":
        """A style's own accents take the place of a photo's, and never of a brand's."""
        return replace(self, accents=style.accents) if style.accents and not self.main else self


def palette_of(photo: Image.Image) -> Palette:
    lab = oklab(sample(photo, 96))
    lightness, chroma, hue = lab[:, 0], np.hypot(lab[:, 1], lab[:, 2]), np.arctan2(lab[:, 2], lab[:, 1])
    # A small vivid product outweighs a large dull wall.
    weight = np.maximum(chroma - 0.015, 0) ** 2
    found = []
    least = _FAINTEST_HUE * len(lab)
    for _ in range(2):
        mass = _around_each_hue(hue, weight)
        if mass.max() < least:
            break
        least = max(least, _SECOND_HUE * mass.max())
        near = np.cos(hue - _HUES[mass.argmax()])
        vivid = (near > np.cos(_SAME_HUE)) & (weight > 0)
        vivid &= chroma >= np.quantile(chroma[vivid], 0.7)
        _, a, b = lab[vivid].mean(0)
        found.append((float(lightness[vivid].mean()), float(np.hypot(a, b)), float(np.arctan2(b, a))))
        weight = np.where(near > np.cos(0.8), 0, weight)

    _, strength, main = found[0] if found else (0.0, 0.0, 0.0)
    return Palette(
        dark=from_oklch(0.22, min(strength / 2, 0.008 if _is_brown(main) else 0.03), main),
        light=from_oklch(0.985, min(strength / 4, 0.008), main),
        tint=from_oklch(0.94, min(strength / 2, 0.02), main),
        deep=from_oklch(0.33 if found else 0.23, min(strength, 0.035 if _is_brown(main) else 0.1), main),
        accents=tuple(_accents(*color)[rank] for rank in (0, 1) for color in found),
        rich=from_oklch(0.44, 0.21, main if found and not _is_brown(main) else _RICH_HUE),
        bright=from_oklch(0.9, 0.11, _fresh(main) if found else _BRIGHT_HUE),
    )


def washes(pixels: UInt8[np.ndarray, "pixels 3"]) -> list[str]:
    """Their mean colour, made pale enough for dark words in a few steps, and dark enough for light ones."""
    lightness, a, b = oklab(pixels).mean(0)
    chroma, hue = np.hypot(a, b), np.arctan2(b, a)
    return [
        *(from_oklch(each, min(chroma, _WASH_CHROMA), hue) for each in _PALE_WASHES),
        from_oklch(
            np.clip(lightness - _DARKER, *_DARK_WASH),
            min(chroma, _BROWN_CHROMA if _is_brown(hue) else _DARK_CHROMA),
            hue,
        ),
    ]


def _around_each_hue(
    hue: Float[np.ndarray, " pixels"], weight: Float[np.ndarray, " pixels"]
) -> Float[np.ndarray, " hues"]:
    """The weight of the pixels that have nearly that hue. Their own run from -pi to pi."""
    order = hue.argsort()
    twice_round = np.concatenate([hue[order], hue[order] + 2 * np.pi])
    sums = np.concatenate([[0], np.tile(weight[order], 2).cumsum()])
    start, end = twice_round.searchsorted([_HUES - _SAME_HUE, _HUES + _SAME_HUE])
    return sums[end] - sums[start]


def brand_palette(colors: Sequence[str]) -> Palette:
    """Only these colours, the main one first, and black or white if none is dark or light enough for text."""
    tones = {color: float(luminance(rgb(color))) for color in colors}
    darkest, lightest = min(tones, key=tones.__getitem__), max(tones, key=tones.__getitem__)
    dark, light = darkest if tones[darkest] < 0.08 else BLACK, lightest if tones[lightest] > 0.7 else WHITE
    accents = tuple(color for color in colors if color not in (dark, light))
    return Palette(dark, light, light, colors[0], accents, colors[0], colors[0], main=colors[0])


def sample(image: Image.Image, side: int) -> UInt8[np.ndarray, "pixels 3"]:
    return np.asarray(image.resize((side, side), Image.Resampling.NEAREST)).reshape(-1, 3)


def distance(color: str, behind: UInt8[np.ndarray, "pixels 3"]) -> float:
    """How far `color` is in OKLab from most of these pixels."""
    gaps: Float[np.ndarray, " pixels"] = np.linalg.norm(oklab(behind) - oklab(rgb(color)), axis=-1)
    return float(np.quantile(gaps, 0.2))


def _accents(lightness: float, chroma: float, hue: float) -> list[str]:
    """A tone that carries light text and one that carries dark, the nearer to the photo's own first."""
    chroma = min(max(1.3 * chroma, 0.12), 0.2)
    rich = from_oklch(min(max(lightness, 0.42), 0.53), chroma, hue)
    bright = from_oklch(0.82, max(chroma, 0.15), _fresh(hue))
    # Orange and yellow turn to mud when darkened, so their dark tone is a red, and a lime's is a green.
    if _is_brown(hue):
        red = from_oklch(0.55, 0.19, _RED_HUE)
        return [red, bright] if hue < _AMBER_HUE else [bright, red]
    return [from_oklch(0.5, chroma, _GREEN_HUE) if _AMBER_HUE < hue < _GREEN_HUE else rich, bright]


def _fresh(hue: float) -> float:
    """A light tone between yellow and green looks sickly, and becomes the nearer of the two."""
    if not _BRIGHT_HUE < hue < _GREEN_HUE:
        return hue
    return _BRIGHT_HUE if hue < (_BRIGHT_HUE + _GREEN_HUE) / 2 else _GREEN_HUE


def _is_brown(hue: float) -> bool:
    """When dark."""
    return 40 < np.degrees(hue) < 120
