"""One line of text as positioned glyphs."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

import uharfbuzz as hb
from bidi import get_display
from fontTools.unicodedata import script

from ralf_jax.errors import InputError
from ralf_jax.typeset.typeface import Typeface

_SHARED_SCRIPTS = {"Zyyy", "Zinh", "Zzzz"}  # digits, punctuation and marks join their neighbours


class Glyph(NamedTuple):
    id: int
    x: float
    y: float
    advance: float
    start: int  # the offset of its first character in the line


class Line(NamedTuple):
    """Lengths are ems from the left end of the baseline, with y pointing down. The edges are the ink's."""

    text: str
    glyphs: tuple[Glyph, ...]
    advance: float
    left: float
    top: float
    right: float
    bottom: float


def shape(text: str, typeface: Typeface, rtl: bool) -> Line:
    em, pen = typeface.em, 0.0
    glyphs, corners = [], []
    for start, stop, level, tag in _runs(text, rtl):
        buffer = hb.Buffer()
        buffer.cluster_level = hb.BufferClusterLevel.CHARACTERS
        buffer.add_codepoints(list(map(ord, text)), start, stop - start)
        buffer.direction, buffer.script, buffer.language = "rtl" if level % 2 else "ltr", tag, "und"
        hb.shape(typeface.font, buffer)
        for info, at in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            if info.codepoint == 0:
                raise _missing(text[info.cluster], typeface)
            x, y = pen + at.x_offset / em, -at.y_offset / em
            glyphs.append(Glyph(info.codepoint, x, y, at.x_advance / em, info.cluster))
            pen += at.x_advance / em
            ink = typeface.font.get_glyph_extents(info.codepoint)
            if ink and ink.width:
                left, top = x + ink.x_bearing / em, y - ink.y_bearing / em
                corners += [(left, top), (left + ink.width / em, top - ink.height / em)]
    xs, ys = zip(*(corners or [(0.0, 0.0)]), strict=True)
    return Line(text, tuple(glyphs), pen, min(xs), min(ys), max(xs), max(ys))


def _runs(text: str, rtl: bool) -> Iterator[tuple[int, int, int, str]]:
    """Stretches of one direction and script as (start, stop, bidi level, script), from left to right."""
    if not text:
        return
    runs, start = [], 0
    for (level, tag), group in groupby(zip(_levels(text, rtl), _scripts(text), strict=True)):
        stop = start + len(list(group))
        runs.append((start, stop, level, tag))
        start = stop
    for depth in range(max(run[2] for run in runs), 0, -1):  # rule L2 of the bidirectional algorithm
        groups = [(deep, list(group)) for deep, group in groupby(runs, lambda run: run[2] >= depth)]  # noqa: B023
        runs = [run for deep, group in groups for run in (group[::-1] if deep else group)]
    yield from runs


def _levels(text: str, rtl: bool) -> list[int]:
    # python-bidi gives the levels only in its debug listing, one for each UTF-8 byte.
    listing = str(get_display(text, base_dir="R" if rtl else "L", debug=True))
    levels = re.findall(r"Level\(\n\s*(\d+)", listing)
    offsets = accumulate((len(char.encode()) for char in text[:-1]), initial=0)
    return [int(levels[offset]) for offset in offsets]


def _scripts(text: str) -> list[str]:
    tags = [script(char) for char in text]
    first = next((tag for tag in tags if tag not in _SHARED_SCRIPTS), "Latn")
    return list(accumulate(tags, lambda last, tag: last if tag in _SHARED_SCRIPTS else tag, initial=first))[
        1:
    ]


def _missing(char: str, typeface: Typeface) -> InputError:
    name = f"U+{ord(char):04X} {unicodedata.name(char, '')}".strip()
    return InputError(f"{typeface.path.name} has no glyph for {char!r} ({name}); set a font that has it")
