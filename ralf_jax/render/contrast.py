"""How well text and logos show against what is behind them."""

import math
from collections.abc import Iterable

import numpy as np
from jaxtyping import Float
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.render.color import BLACK, WHITE, contrast, luminance, rgb
from ralf_jax.render.logos import Logo

BODY_CONTRAST, LARGE_CONTRAST = 4.5, 3.0
_HEADROOM = 1.005  # so that rounding never leaves a ratio just short
_CELLS = 256

Span = tuple[float, float]  # the darkest and the lightest luminance of an area


def required_contrast(size: float, canvas_size: tuple[int, int]) -> float:
    """WCAG's large text starts at 24 px; a big canvas is seen scaled down, so there it starts later."""
    return LARGE_CONTRAST if size >= max(24, 0.05 * min(canvas_size)) else BODY_CONTRAST


def span_of(color: str) -> Span:
    tone = float(luminance(rgb(color)))
    return tone, tone


def readable(color: str, behind: Iterable[Span], ratio: float = BODY_CONTRAST) -> bool:
    """Whether `color` reaches `ratio` against the worst luminance of every span."""
    tone = span_of(color)[0]
    return all(contrast(tone, min(max(tone, low), high)) >= ratio * _HEADROOM for low, high in behind)


def visibility(logo: Logo, behind: Float[np.ndarray, " pixels"]) -> float:
    """From 0, for a logo lost against these luminances, to 1, for one at 3:1 or more all round."""
    outline, whole = logo.tones
    scores = np.sort(np.log(contrast(outline[:, None], behind)).clip(max=math.log(3)), axis=None)
    score = scores[: len(scores) // 2].mean()  # the worse half: a bright emblem must not hide a lost name
    # A logo that brings its own ground reads by its inner contrast.
    own = (
        math.log(min(contrast(whole[[0, -1]], np.median(outline)).max(), 3)) if np.ptp(outline) < 0.05 else 0
    )
    return float(max(score, 0.8 * own) / math.log(3))


class Backdrop:
    """A photo's luminance on a coarse grid that keeps each cell's extremes, for ranking many layouts."""

    def __init__(self, photo: Image.Image) -> None:
        self._size = width, height = photo.size
        self._step = step = math.ceil(max(width, height) / _CELLS)
        columns, lows, highs = np.arange(0, width, step), [], []
        for top in range(0, height, step):
            band = luminance(np.asarray(photo.crop((0, top, width, min(top + step, height)))))
            lows.append(np.minimum.reduceat(band.min(0), columns))
            highs.append(np.maximum.reduceat(band.max(0), columns))
        self._low, self._high = np.stack(lows), np.stack(highs)
        self._mean = luminance(np.asarray(photo.reduce(step)))

    def needs_backing(self, box: Box, color: str | None, size: float = 0) -> bool:
        """Whether a text straight on the photo may be backed. With no `size` it counts as small text."""
        cells = self._cells(box)
        behind = [(float(self._low[cells].min()), float(self._high[cells].max()))]
        ratio = required_contrast(size, self._size)
        return not any(readable(ink, behind, ratio) for ink in ([color] if color else [WHITE, BLACK]))

    def logo_contrast(self, box: Box, logo: Logo) -> float:
        """From 0 to 1: how well the logo shows there."""
        tones = self._mean[self._cells(box)]
        return visibility(logo, tones[:: len(tones) // 12 + 1, :: tones.shape[1] // 12 + 1].ravel())

    def _cells(self, box: Box) -> tuple[slice, slice]:
        left, top, width, height = (length / self._step for length in box)
        rows, columns = self._low.shape
        row, column = min(max(int(top), 0), rows - 1), min(max(int(left), 0), columns - 1)
        bottom, right = max(math.ceil(top + height), row + 1), max(math.ceil(left + width), column + 1)
        return slice(row, bottom), slice(column, right)
