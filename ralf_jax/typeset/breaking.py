"""Where a text may break, and what is wrong with each break."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import budoux
import icu
import pyphen
import regex

from ralf_jax.typeset.language import amounts, is_address, leading_words, locale_of

SOFT_HYPHEN = "\xad"

# Flaws are counted in thirds, so that the search for wraps can index by them.
THIRDS = 3
_AT_HYPHEN, _AT_JOINT, _FLAW, _DOUBTFUL, _INSIDE_WORD = 1, 2, 3, 5, 6
# What a reader would rather not have. It only decides between wraps that are nearly as well balanced.
_MID_CLAUSE, _AFTER_LEADING_WORD = 1.0, 2.0

_LONG_WORD, _LONG_KOREAN_WORD, SHORTEST_PART = 12, 7, 4  # letters
_UNPRINTABLE = regex.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_MARKER = regex.compile(r"^(?:(?=[\p{S}\p{Pd}\p{No}*•·‣\u2043])\X|\d\d?[.)]) ?(?=\S)", regex.MULTILINE)
_IDEOGRAPHIC = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]")
# Between a loanword and a native one, Japanese surely has the end of a word.
_CHANGE_OF_SCRIPT = regex.compile(r"(?<=[\p{Katakana}ー]{3})\p{Han}{2}|(?<=\p{Han}{2})[\p{Katakana}ー]{3}")
_JAPANESE_SUFFIXES = {"付き", "付", "入り", "向け", "止め", "編み", "用", "式", "製", "型", "柄", "風"}
_SHORT_WORD = regex.compile(r"\W*(?:[^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]{0,3}|\w)\W*")


class Break(NamedTuple):
    at: int
    flaws: int = 0  # in thirds
    awkward: float = 0
    hyphen: bool = False  # one is added to the line that ends here


def tidy(text: str) -> str:
    """Keeps line breaks as "\\n", collapses spaces and tabs, and drops control characters."""
    lines = (regex.sub(r"[ \t]+", " ", _UNPRINTABLE.sub("", line)).strip() for line in text.splitlines())
    return "\n".join(lines).strip()


def find_breaks(typed: str, lang: str | None) -> list[Break]:
    """In order, with both ends of the text. Offsets are into the text without its soft hyphens."""
    text = typed.replace(SOFT_HYPHEN, "")
    soft = set(accumulate(map(len, typed.split(SOFT_HYPHEN)[:-1])))
    breaks = {found.at: found for found in _hyphenation(text, soft, lang)}
    for at in soft:
        if regex.fullmatch(r"\w\w", text[max(at - 1, 0) : at + 1]):
            breaks[at] = Break(at, _AT_HYPHEN, _MID_CLAUSE, True)
    breaks |= {found.at: found for found in _unhyphenated(text, lang)}

    markers = list(_MARKER.finditer(text))
    for start, stop in [*amounts(text, lang), *((m.start(), m.end() + 1) for m in markers)]:
        for at in range(start + 1, stop):
            breaks.pop(at, None)
    items = {text.count("\n", 0, marker.start()) for marker in markers} if len(markers) > 1 else set()
    for at, found in breaks.items():
        if text.count("\n", 0, at) in items:
            breaks[at] = found._replace(flaws=found.flaws + _FLAW)
    typed_breaks = [0, *(match.end() for match in regex.finditer("\n", text)), len(text)]
    return sorted((breaks | {at: Break(at) for at in typed_breaks}).values())


def line_flaws(line: str) -> int:
    """In thirds, for a line that is only a part of what was typed as one."""
    return (
        _FLAW if _SHORT_WORD.fullmatch(line) and not regex.search(r"\d[%\p{Sc}]|\p{Sc}\d|\d .", line) else 0
    )


def _unhyphenated(text: str, lang: str | None) -> Iterator[Break]:
    """Unicode's opportunities, less those that a typesetter would not take."""
    phrases, joints = _phrases(text, lang)
    leading = leading_words(lang)
    for at in _boundaries(icu.BreakIterator.createLineInstance, "und@lb=strict", text) - {0, len(text)}:
        before, after = text[:at].rsplit("\n", 1)[-1], text[at:]
        if not before.strip() or regex.match(r"[\p{Pd}|•·/]\s", after):
            continue
        word, rest = before.split()[-1], regex.split(r"\s", after, maxsplit=1)[0]
        flaws, awkward = 0, _MID_CLAUSE
        if regex.search(r"[\p{Terminal_Punctuation}\p{Pd}|•·…][\p{Pe}\p{Pf}]?$", word):
            awkward = 0
        if before[-1].isspace() or before[-1] == "\u200b":
            if word.lower() in leading or word.isdigit():
                awkward = _AFTER_LEADING_WORD
            elif regex.match(r"\p{Thai}", word) or _IDEOGRAPHIC.match(word[-1]):  # their spaces end clauses
                awkward = 0
        elif word[-1] in "-\u2010\u2013/":
            # "T-shirt", "30-day" and "COVID-19" stay whole.
            if not (regex.search(r"\p{L}{2}\W+$", word) and regex.match(r"\p{L}{3}", rest)):
                continue
            flaws, awkward = _AT_HYPHEN, _MID_CLAUSE
        elif regex.search(r"\p{Hangul}", word[-1] + rest[:1]):
            if len(word + rest) < _LONG_KOREAN_WORD:
                continue
            flaws = _INSIDE_WORD
        elif awkward and _IDEOGRAPHIC.search(word[-1] + rest[:1]) and at not in phrases:
            if at not in joints and _DOUBTFUL in (joints.get(at - 1), joints.get(at + 1)):
                continue  # one letter away is a likelier end of a word
            flaws = joints.get(at, _INSIDE_WORD)
        yield Break(at, flaws, awkward)


def _phrases(text: str, lang: str | None) -> tuple[set[int], dict[int, int]]:
    """The ends of the phrases, and the flaws of other words' ends. Chinese may break after any word."""
    if not _IDEOGRAPHIC.search(text):
        return set(), {}
    words = _boundaries(icu.BreakIterator.createWordInstance, "und", text)
    if locale_of(lang).getLanguage() == "ja" or regex.search(r"[\p{Hiragana}\p{Katakana}]", text):
        phrases = set(accumulate(map(len, _japanese().parse(text))))
        # The dictionary chops a loanword that it lacks into short pieces, so the shorter the less sure.
        loanwords = {
            at: _FLAW if end - at > 3 else _DOUBTFUL
            for at, end in pairwise(sorted(words))
            if end - at >= 3 and regex.fullmatch(r"[\p{Katakana}ー]{6}", text[at - 3 : at + 3])
        }
        suffixes = {at: end for at, end in pairwise(sorted(words)) if text[at:end] in _JAPANESE_SUFFIXES}
        ends = _boundaries(icu.BreakIterator.createLineInstance, "ja@lw=phrase", text)
        joints = {at: _AT_HYPHEN if _CHANGE_OF_SCRIPT.match(text, at) else _FLAW for at in ends} | loanwords
        # A suffix stays with its word, and before a noun it ends a phrase.
        phrases |= {end for end in suffixes.values() if regex.match(r"[\p{Han}\p{Katakana}]", text[end:])}
        return phrases - suffixes.keys(), {at: joints[at] for at in joints.keys() - suffixes.keys()}
    return words, dict.fromkeys(range(len(text)), _FLAW)


@cache
def _japanese() -> budoux.Parser:
    return budoux.load_default_japanese_parser()


def _boundaries(create: Callable[[icu.Locale], icu.BreakIterator], locale: str, text: str) -> set[int]:
    units, iterator = icu.UnicodeString(text), create(icu.Locale(locale))
    iterator.setText(units)
    # ICU counts in UTF-16 units.
    return set(accumulate(len(str(units[start:stop])) for start, stop in pairwise([0, *iterator])))


def _hyphenation(text: str, soft: set[int], lang: str | None) -> Iterator[Break]:
    """Inside long words, unless they are addresses or the writer has put soft hyphens in them."""
    locale = locale_of(lang)
    dictionary = pyphen.language_fallback(f"{locale.getLanguage()}_{locale.getCountry()}")
    if dictionary is None:
        return
    for token in regex.finditer(r"\S+", text):
        for word in regex.finditer(rf"\p{{L}}{{{_LONG_WORD},}}", text, pos=token.start(), endpos=token.end()):
            if is_address(token[0]) or soft & set(range(*word.span())):
                continue
            letters = word[0].replace("İ", "i")  # Python's lower case of it is two characters
            joints = _german_joints().positions(letters) if locale.getLanguage() == "de" else []
            elsewhere = _INSIDE_WORD if joints else _FLAW
            for at in pyphen.Pyphen(lang=dictionary, left=SHORTEST_PART, right=SHORTEST_PART).positions(
                letters
            ):
                if not at.data:  # such a break also changes the spelling, as in Hungarian
                    yield Break(
                        word.start() + at, _AT_JOINT if at in joints else elsewhere, _MID_CLAUSE, True
                    )


@cache
def _german_joints() -> pyphen.Pyphen:
    """Finds where a compound's parts meet. Those patterns come first in the file; Pyphen mixes them in."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "joints.dic")
        file.write_bytes(pyphen.LANGUAGES["de_DE"].read_bytes().partition(b"NEXTLEVEL")[0])
        return pyphen.Pyphen(file, left=SHORTEST_PART, right=SHORTEST_PART)
