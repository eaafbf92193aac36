"""A line of text as runs of positioned glyphs."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

import icu
import uharfbuzz as hb

from ralf_jax.errors import InputError
from ralf_jax.typeset.fallback import ALPHABETS, CJK, scripts_of
from ralf_jax.typeset.typeface import LINING_FIGURES, Typeface

_SPACED_SCRIPTS = {*ALPHABETS, "Armn", "Geor", "Hebr"}  # others join, or hang from one headline
_NO_LIGATURES = {"liga": False, "clig": False}  # as in CSS, when letters are spaced


class Glyph(NamedTuple):
    id: int
    x: float  # from the line's origin
    y: float
    advance: float  # with the tracking
    start: int  # the offset of its first character in the line's text


class Run(NamedTuple):
    """A stretch of one typeface, direction and script. Its glyphs go from left to right."""

    typeface: Typeface
    text: str  # in logical order
    rtl: bool
    x: float  # its left end
    advance: float
    tracking: float  # after each cluster, the last included; any but 0 turns optional ligatures off
    glyphs: tuple[Glyph, ...]
    lang: str  # that it was shaped in
    start: int  # the offset of `text` in the line's


class Line(NamedTuple):
    """Lengths are ems from the left end of the baseline, with y pointing down. The edges are the ink's."""

    text: str
    runs: tuple[Run, ...]  # from left to right
    advance: float
    left: float
    top: float
    right: float
    bottom: float


class Setting(NamedTuple):
    """How one character is set."""

    typeface: Typeface
    script: str
    level: int  # of the bidirectional algorithm: odd is right to left


def settings_of(text: str, typefaces: Sequence[Typeface], rtl: bool) -> list[Setting]:
    bidi = icu.Bidi()
    bidi.setPara(icu.UnicodeString(text), 1 if rtl else 0)
    levels = bidi.getLevels()  # one for each UTF-16 unit
    offsets = accumulate((len(char.encode("utf-16-le")) // 2 for char in text[:-1]), initial=0)
    return list(map(Setting, typefaces, scripts_of(text), (levels[offset] for offset in offsets)))


def shape(text: str, settings: Sequence[Setting], tracking: float, lang: str | None) -> Line:
    stretches, start = [], 0
    for setting, group in groupby(settings):
        stop = start + len(list(group))
        stretches.append((start, stop, setting))
        start = stop
    levels = tuple(setting.level for _, _, setting in stretches)

    runs, pen = [], 0.0
    for at in _left_to_right(levels):
        runs.append(_run(text, *stretches[at], pen, tracking, lang))
        pen += runs[-1].advance
    inks = [
        (glyph.x + ink.left, glyph.y + ink.top, glyph.x + ink.right, glyph.y + ink.bottom)
        for run in runs
        for glyph in run.glyphs
        if (ink := run.typeface.ink(glyph.id))
    ]
    lefts, tops, rights, bottoms = zip(*(inks or [(0.0,) * 4]), strict=True)
    return Line(text, tuple(runs), pen, min(lefts), min(tops), max(rights), max(bottoms))


def _left_to_right(levels: Sequence[int]) -> list[int]:
    """Rule L2 of the bidirectional algorithm. PyICU's `reorderVisual` misreads its levels."""
    order = list(range(len(levels)))
    for depth in range(max(levels, default=0), 0, -1):
        groups = groupby(order, [level >= depth for level in levels].__getitem__)
        order = [at for deep, group in groups for at in (list(group)[::-1] if deep else group)]
    return order


def _run(
    text: str, start: int, stop: int, setting: Setting, x: float, tracking: float, lang: str | None
) -> Run:
    typeface, script, level = setting
    if script not in _SPACED_SCRIPTS:
        tracking = max(tracking, 0.0) if script in CJK else 0.0
    rtl = level % 2 == 1
    lang = lang or ("ko" if script == "Hang" else "und")  # otherwise shapers differ on its spaces
    buffer = hb.Buffer()
    buffer.add_codepoints(list(map(ord, text)), start, stop - start)
    buffer.direction, buffer.script, buffer.language = "rtl" if rtl else "ltr", script, lang
    hb.shape(typeface.font, buffer, {LINING_FIGURES: True, **(_NO_LIGATURES if tracking else {})})

    glyphs, pen, em = [], x, typeface.em
    infos = buffer.glyph_infos
    clusters = [*(info.cluster for info in infos), -1]
    opened = pen  # where the cluster began: an invisible character takes no tracking
    for index, (info, at) in enumerate(zip(infos, buffer.glyph_positions, strict=True)):
        if info.codepoint == 0:  # stray marks can undo in a run what worked for a cluster alone
            raise InputError(f"{typeface.family} cannot set {text[start:stop]!a}; remove its stray marks")
        advance, closes = at.x_advance / em, clusters[index] != clusters[index + 1]
        if closes and pen + advance > opened:
            advance += tracking
        glyphs.append(
            Glyph(info.codepoint, pen + at.x_offset / em, -at.y_offset / em, advance, clusters[index])
        )
        pen += advance
        if closes:
            opened = pen
    return Run(typeface, text[start:stop], rtl, x, pen - x, tracking, tuple(glyphs), lang, start)
