"""A poster's few colours, taken from the hues of its photo or from a brand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image

from ralf_jax.render.color import BLACK, WHITE, from_oklch, luminance, oklab, rgb

_HUES = np.radians(np.arange(0, 360, 5))


@dataclass(frozen=True)
class Palette:
    dark: str
    light: str
    tint: str  # pale, for a panel on a white ground
    deep: str  # the main hue, dark enough for a headline
    accents: tuple[str, ...]  # for buttons, best first; none for a grey photo


def palette_of(photo: Image.Image) -> Palette:
    lab = oklab(sample(photo, 96))
    lightness, chroma, hue = lab[:, 0], np.hypot(lab[:, 1], lab[:, 2]), np.arctan2(lab[:, 2], lab[:, 1])
    # A small vivid product outweighs a large dull wall.
    weight = np.maximum(chroma - 0.015, 0) ** 2
    # The cosine of each pixel's angle to each of the hues.
    closeness = np.stack([np.cos(_HUES), np.sin(_HUES)], -1) @ np.stack([np.cos(hue), np.sin(hue)])
    found, is_close = [], (closeness > np.cos(0.3)).astype(float)
    for _ in range(2):
        mass = is_close @ weight
        if mass.max() < 2e-6 * len(lab):
            break
        near = closeness[mass.argmax()]
        vivid = (near > np.cos(0.3)) & (weight > 0)
        vivid &= chroma >= np.quantile(chroma[vivid], 0.7)
        _, a, b = lab[vivid].mean(0)
        found.append((float(lightness[vivid].mean()), float(np.hypot(a, b)), float(np.arctan2(b, a))))
        weight = np.where(near > np.cos(0.8), 0, weight)

    _, strength, main = found[0] if found else (0.0, 0.0, 0.0)
    return Palette(
        dark=from_oklch(0.23, min(strength / 2, 0.03), main),
        light=from_oklch(0.985, min(strength / 4, 0.008), main),
        tint=from_oklch(0.9, min(strength / 2, 0.035), main),
        deep=from_oklch(0.33 if found else 0.23, min(strength, 0.04 if _is_yellow(main) else 0.1), main),
        accents=tuple(_accents(*color)[rank] for rank in (0, 1) for color in found),
    )


def panel_color(photo: Image.Image) -> str:
    """The photo's deep tone. Oranges and yellows would be mud at that depth, and take its pale one."""
    palette = palette_of(photo)
    _, a, b = oklab(rgb(palette.deep))
    return palette.tint if np.hypot(a, b) > 0.01 and 45 < np.degrees(np.arctan2(b, a)) < 115 else palette.deep


def brand_palette(colors: Sequence[str]) -> Palette:
    """Only these colours, the main one first, and black or white if none is dark or light enough for text."""
    tones = {color: float(luminance(rgb(color))) for color in colors}
    darkest, lightest = min(tones, key=tones.__getitem__), max(tones, key=tones.__getitem__)
    dark, light = darkest if tones[darkest] < 0.08 else BLACK, lightest if tones[lightest] > 0.7 else WHITE
    accents = tuple(color for color in colors if color not in (dark, light))
    return Palette(dark, light, tint=light, deep=colors[0], accents=accents)


def sample(image: Image.Image, side: int) -> UInt8[np.ndarray, "pixels 3"]:
    return np.asarray(image.resize((side, side), Image.Resampling.NEAREST)).reshape(-1, 3)


def distance(color: str, behind: UInt8[np.ndarray, "pixels 3"]) -> float:
    """How far `color` is in OKLab from most of these pixels."""
    gaps: Float[np.ndarray, " pixels"] = np.linalg.norm(oklab(behind) - oklab(rgb(color)), axis=-1)
    return float(np.quantile(gaps, 0.2))


def _accents(lightness: float, chroma: float, hue: float) -> list[str]:
    """A tone that carries light text and one that carries dark, the nearer to the photo's own first."""
    chroma = min(1.3 * chroma, 0.2)
    rich = from_oklch(min(max(lightness, 0.42), 0.53), chroma, hue)
    bright = from_oklch(0.8, chroma, hue)
    # Yellow turns to mud when darkened.
    return [bright, rich] if _is_yellow(hue) and chroma > 0.11 else [rich, bright]


def _is_yellow(hue: float) -> bool:
    return 62 < np.degrees(hue) < 115
