"""Measuring a text: the few shapes that it can take, and how large each fits a box."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from bidi import get_base_level
from jaxtyping import Float

from ralf_jax.errors import InputError
from ralf_jax.typeset.breaking import balanced_wraps, tidy
from ralf_jax.typeset.shaping import Line, shape
from ralf_jax.typeset.typeface import Typeface, load_typeface

MAX_CHARACTERS = 2000
MAX_LINES = 40
PITCH, HEADLINE_PITCH = 1.22, 1.08  # ems from baseline to baseline
SLACK = 0.02  # ems kept clear on each side of the ink, for antialiasing


def min_size(canvas_width: float, canvas_height: float) -> float:
    """The smallest legible font size, in pixels."""
    return max(8.0, 0.016 * min(canvas_width, canvas_height))


@dataclass(frozen=True)
class Wrap:
    """One way to break a text into lines. Lengths are ems; `top` and `bottom` are from the first baseline."""

    lines: tuple[Line, ...]
    pitch: float

    @property
    def top(self) -> float:
        return min(line.top + row * self.pitch for row, line in enumerate(self.lines)) - SLACK

    @property
    def bottom(self) -> float:
        return max(line.bottom + row * self.pitch for row, line in enumerate(self.lines)) + SLACK

    @property
    def width(self) -> float:
        return max(line.right - line.left for line in self.lines) + 2 * SLACK

    @property
    def height(self) -> float:
        # A full em even with no descenders, so that boxes of one height give one size.
        return max(self.bottom - self.top, (len(self.lines) - 1) * self.pitch + 1 + 2 * SLACK)


@dataclass(frozen=True, eq=False)
class Measured:
    text: str
    typeface: Typeface
    rtl: bool
    length: float  # ems, were it all on one line
    wraps: tuple[Wrap, ...]  # each narrower and taller than the one before
    shapes: tuple[tuple[float, float], ...]  # their widths and heights

    def largest_size(
        self, widths: Float[np.ndarray, "*#boxes"] | float, heights: Float[np.ndarray, "*#boxes"] | float
    ) -> Float[np.ndarray, "*boxes"]:
        """The largest font size at which the wrapped ink stays inside each box."""
        return np.max([np.minimum(np.divide(widths, w), np.divide(heights, h)) for w, h in self.shapes], 0)

    def fit(self, width: float, height: float, size: float | None = None) -> tuple[Wrap, float]:
        """The largest size that fits, up to `size`, and the wrap with the fewest lines that reaches it."""
        fits = [min(width / w, height / h) for w, h in self.shapes]
        best = max(fits) if size is None else min(max(fits), size)
        return next(w for w, fit in zip(self.wraps, fits, strict=True) if fit >= best - 1e-9), float(best)

    def extent(self, width: float, height: float, size: float | None = None) -> tuple[float, float]:
        """The smallest box that sets the text as `fit` does."""
        wrap, size = self.fit(width, height, size)
        return wrap.width * size, wrap.height * size


def measure(text: str, font: Path | None, bold: bool) -> Measured:
    return _measure(text, load_typeface(font, bold), HEADLINE_PITCH if bold else PITCH)


@lru_cache(maxsize=256)
def _measure(text: str, typeface: Typeface, pitch: float) -> Measured:
    text = tidy(text)
    if len(text) > MAX_CHARACTERS or text.count("\n") >= MAX_LINES:
        raise InputError(f"a text may have at most {MAX_CHARACTERS} characters and {MAX_LINES} lines")
    one_line = text.replace("\n", " ")
    rtl = bool(text) and get_base_level(one_line) == 1
    whole = shape(one_line, typeface, rtl)
    if whole.right == whole.left:
        raise InputError(f"the text {text!r} shows nothing in {typeface.path.name}")
    advances = np.zeros(len(text))
    for glyph in whole.glyphs:
        advances[glyph.start] += 0 if text[glyph.start] == "\n" else glyph.advance

    wraps: list[Wrap] = []
    for rows in balanced_wraps(text, advances, MAX_LINES):
        lines = tuple(shape(row, typeface, rtl) for row in rows)
        wrap = Wrap(lines, max(pitch, _clearance(lines)))
        if not wraps or (wrap.width < wraps[-1].width - 1e-6 and wrap.height > wraps[-1].height):
            wraps.append(wrap)
    shapes = tuple((wrap.width, wrap.height) for wrap in wraps)
    return Measured(text, typeface, rtl, whole.right - whole.left + 2 * SLACK, tuple(wraps), shapes)


def _clearance(lines: Sequence[Line]) -> float:
    """The pitch that keeps tall scripts and stacked accents clear of the line above."""
    return max((above.bottom - below.top + 0.06 for above, below in pairwise(lines)), default=0.0)
