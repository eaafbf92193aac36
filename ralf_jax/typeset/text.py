"""Measuring a text: the few shapes that it can take, and how large each fits a box."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from jaxtyping import Float

from ralf_jax.errors import InputError
from ralf_jax.typeset.balance import balanced
from ralf_jax.typeset.breaking import SOFT_HYPHEN, THIRDS, find_breaks, tidy
from ralf_jax.typeset.catalog import load_family, load_font
from ralf_jax.typeset.fallback import typefaces_of
from ralf_jax.typeset.language import Case, Direction, is_rtl, recase, word_directions
from ralf_jax.typeset.shaping import Line, Run, Setting, settings_of, shape
from ralf_jax.typeset.typeface import Typeface

__all__ = ["Case", "Direction", "Lettering", "Line", "Measured", "Run", "Wrap", "is_rtl", "measure"]

MAX_CHARACTERS = 2000
MAX_LINES = 40
SLACK = 0.02  # ems kept clear on each side of the ink, for antialiasing
FLAW_COST = 0.2  # a wrap is worth its size times exp(-FLAW_COST * flaws)

_LINE_GAP = 0.06  # the least ems between the ink of two lines
_LEAST_LEADING = {"Hani": 1.25, "Hang": 1.25, "Arab": 1.22, "Deva": 1.35, "Thai": 1.35}
# Letters whose ink has its middle where the eye finds the middle of a line.
_BODY_LETTERS = {"Hani": "国", "Hang": "한", "Arab": "ار", "Hebr": "ה", "Deva": "क", "Thai": "ก"}
_ROUNDING = 1e-9


def min_size(canvas_width: float, canvas_height: float) -> float:
    """The smallest legible font size, in pixels."""
    return max(8.0, 0.016 * min(canvas_width, canvas_height))


@dataclass(frozen=True)
class Lettering:
    """How one text is set, apart from its size."""

    fonts: tuple[str | Path, ...] = ()  # files or families, in order; then Inter and the fallbacks
    weight: int = 400  # the nearest face of a family, or a variable font's axis
    italic: bool = False  # only if the family has one
    case: Case = "none"
    tracking: float = 0  # ems; not applied to joining or Indic scripts, nor negative on CJK
    leading: float = 1.2  # ems between baselines; more where the script needs it or lines would collide
    lang: str | None = None
    direction: Direction | None = None  # by default from `lang`, or else from the text


@dataclass(frozen=True)
class Wrap:
    """One way to break a text into lines. Lengths are ems; `top` and `bottom` are from the first baseline."""

    lines: tuple[Line, ...]
    pitch: float
    flaws: float

    @cached_property
    def top(self) -> float:
        return min(line.top + row * self.pitch for row, line in enumerate(self.lines)) - SLACK

    @cached_property
    def bottom(self) -> float:
        return max(line.bottom + row * self.pitch for row, line in enumerate(self.lines)) + SLACK

    @cached_property
    def width(self) -> float:
        return max(line.right - line.left for line in self.lines) + 2 * SLACK

    @property
    def height(self) -> float:
        return self.bottom - self.top


@dataclass(frozen=True, eq=False)
class Measured:
    text: str  # tidied, as typed
    lettering: Lettering
    rtl: bool
    length: float  # ems, were it all on one line
    cap_height: float  # ems; half of it above the baseline is the middle of a line, in any script
    wraps: tuple[Wrap, ...]  # by lines, then by flaws
    typefaces: tuple[Typeface, ...]  # the most used first

    def largest_size(
        self, widths: Float[np.ndarray, "*#boxes"] | float, heights: Float[np.ndarray, "*#boxes"] | float
    ) -> Float[np.ndarray, "*boxes"]:
        """The largest font size at which some wrap stays inside each box, whatever its flaws."""
        sizes = [np.minimum(np.divide(widths, w.width), np.divide(heights, w.height)) for w in self.wraps]
        return np.max(sizes, 0)

    def fit(self, width: float, height: float, size: float | None = None) -> tuple[Wrap, float]:
        """The cleanest wrap that fits at `size`. With no size or no such wrap, the best for its flaws."""
        fits = [(wrap, float(min(width / wrap.width, height / wrap.height))) for wrap in self.wraps]
        if size is not None and (roomy := [wrap for wrap, fit in fits if fit >= size * (1 - _ROUNDING)]):
            return min(roomy, key=lambda wrap: (wrap.flaws, len(wrap.lines))), float(size)
        return max(fits, key=lambda fit: fit[1] * math.exp(-FLAW_COST * fit[0].flaws))


def measure(text: str, lettering: Lettering) -> Measured:
    fonts = tuple(load_font(font, lettering.weight, lettering.italic) for font in lettering.fonts)
    # The typefaces are in the cache's key so that a changed file is noticed.
    return _measure(text, lettering, fonts or (load_family("Inter", lettering.weight),))


@lru_cache(maxsize=1024)
def _measure(typed: str, lettering: Lettering, fonts: tuple[Typeface, ...]) -> Measured:
    typed, lang = tidy(typed), lettering.lang
    if len(typed) > MAX_CHARACTERS or typed.count("\n") >= MAX_LINES:
        raise InputError(f"a text may have at most {MAX_CHARACTERS} characters and {MAX_LINES} lines")
    cased = recase(typed, lettering.case, lang)
    text, blank = cased.replace(SOFT_HYPHEN, ""), InputError(f"the text {typed!r} shows nothing")
    if not text:
        raise blank
    # An English slogan on an Arabic poster keeps its "!" on the right.
    foreign = not lettering.direction and set(word_directions(text)) == {"ltr"}
    rtl = is_rtl(text, lang, lettering.direction) and not foreign
    settings = settings_of(text, typefaces_of(text, fonts, lang), rtl)
    whole = shape(text.replace("\n", " "), settings, lettering.tracking, lang)
    if whole.right == whole.left:
        raise blank

    advances = np.zeros(len(text))
    for glyph in (glyph for run in whole.runs for glyph in run.glyphs):
        advances[glyph.start] += 0 if text[glyph.start] == "\n" else glyph.advance

    @cache
    def line(start: int, stop: int, hyphen: bool) -> Line:
        words = text[start:stop].rstrip()
        own = settings[start : start + len(words)]
        if hyphen:
            face = (
                own[-1].typeface if own[-1].typeface.covers("-") else load_family("Inter", lettering.weight)
            )
            words, own = f"{words}-", [*own, own[-1]._replace(typeface=face)]
        return shape(words, own, lettering.tracking, lang)

    leading = max(lettering.leading, *(_LEAST_LEADING.get(setting.script, 0) for setting in settings))
    wraps = []
    for breaks, flaws in balanced(text, find_breaks(cased, lang), advances, MAX_LINES):
        lines = tuple(line(start.at, stop.at, stop.hyphen) for start, stop in pairwise(breaks))
        clear = (above.bottom - below.top + _LINE_GAP for above, below in pairwise(lines))
        wraps.append(Wrap(lines, max([leading, *clear]), flaws / THIRDS))
    wraps = _useful(wraps)

    runs = [run for wrap in wraps for line in wrap.lines for run in line.runs]
    used = Counter(run.typeface for run in runs for _ in run.text)
    length, typefaces = whole.right - whole.left + 2 * SLACK, tuple(face for face, _ in used.most_common())
    return Measured(typed, lettering, rtl, length, _cap_height(text, settings), tuple(wraps), typefaces)


def _useful(wraps: Sequence[Wrap]) -> list[Wrap]:
    """Without those that need no less room than a wrap that is as clean."""
    kept: list[Wrap] = []
    for wrap in sorted(wraps, key=lambda wrap: (wrap.flaws, len(wrap.lines), wrap.width)):
        if not any(o.width <= wrap.width + 1e-6 and o.height <= wrap.height + 1e-6 for o in kept):
            kept.append(wrap)
    return sorted(kept, key=lambda wrap: (len(wrap.lines), wrap.flaws))


def _cap_height(text: str, settings: Sequence[Setting]) -> float:
    """Of the typeface and script that most of the letters are in."""
    letters = [setting for char, setting in zip(text, settings, strict=True) if char.isalpha()]
    ((typeface, script, _), _), *_ = Counter(letters or settings).most_common(1)
    glyphs = [typeface.font.get_nominal_glyph(ord(char)) for char in _BODY_LETTERS.get(script, "H")]
    inks = [ink for glyph in glyphs if glyph and (ink := typeface.ink(glyph))]
    return -min(ink.top for ink in inks) - max(ink.bottom for ink in inks) if inks else typeface.cap_height
