"""Which typeface draws each character."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, groupby

import numpy as np
import regex
from fontTools.pens.areaPen import AreaPen
from fontTools.pens.pointInsidePen import PointInsidePen
from fontTools.unicodedata import script, script_name

from ralf_jax.errors import InputError
from ralf_jax.typeset.catalog import installed_covering, load_family, load_first
from ralf_jax.typeset.language import locale_of
from ralf_jax.typeset.typeface import Typeface

CJK = {"Hani", "Hang"}
ALPHABETS = {"Latn", "Grek", "Cyrl"}  # they share their figures and punctuation

_SHARED = {"Zyyy", "Zinh", "Zzzz"}
_WITH_HAN = {"Hira", "Kana", "Bopo"}
_EMOJI = regex.compile(r"(?!.\ufe0e)(\p{Emoji_Presentation}|\p{Emoji}[\ufe0f\u20e3\p{Emoji_Modifier}])")
_SHIPPED = ("Symbols 2", "Symbols", "Arabic", "Hebrew", "Devanagari", "Thai")
_COLOR_EMOJI = ("Noto Color Emoji", "Apple Color Emoji", "Segoe UI Emoji", "Twemoji")
# What macOS and Windows come with: sans, then serif.
_SYSTEM_CJK = {
    "JP": (("Hiragino Sans", "Yu Gothic", "Meiryo"), ("Hiragino Mincho ProN", "Yu Mincho")),
    "KR": (("Apple SD Gothic Neo", "Malgun Gothic"), ("AppleMyungjo", "Batang")),
    "SC": (("PingFang SC", "Hiragino Sans GB", "Microsoft YaHei"), ("Songti SC", "SimSun")),
    "TC": (("PingFang TC", "Heiti TC", "Microsoft JhengHei"), ("Songti TC", "PMingLiU")),
    "HK": (("PingFang HK", "Heiti TC", "Microsoft JhengHei"), ("Songti TC", "MingLiU_HKSCS")),
}
_STRAY_WORDS = 0.2  # the share of a script's words that may be in another font, before all of them are
_FILLS, _FILL_WEIGHTS = (0.5, 0.66), (400, 800)  # the share of its bounds that "o" inks, by weight
_LIGHT_FILL = 0.45  # under it a font looks regular, whatever it declares
_SERIF_FOOT = 1.4  # how much wider than its stems the foot of "H" is


def scripts_of(text: str) -> list[str]:
    """An ISO 15924 tag for each character. Digits, punctuation and marks take their neighbour's."""
    tags = ["Hani" if tag in _WITH_HAN else tag for tag in map(script, text)]
    first = next((tag for tag in tags if tag not in _SHARED), "Latn")
    return list(accumulate(tags, lambda last, tag: last if tag in _SHARED else tag, initial=first))[1:]


def typefaces_of(text: str, own: Sequence[Typeface], lang: str | None) -> list[Typeface]:
    """One for each character. `own` are tried first, and the others match the first of them."""
    stack, scripts = _Stack(own, _cjk_region(text, lang)), scripts_of(text)
    own = stack.own
    clusters: list[tuple[int, str]] = []
    for match in regex.finditer(r"\X", text):
        # A mark on a character that it was never meant for has to come from another font.
        whole = len(match[0]) == 1 or stack.covering([match[0]])
        clusters += [(match.start(), match[0])] if whole else enumerate(match[0], match.start())

    words: dict[str, list[list[tuple[int, str]]]] = {}
    for tag, group in groupby(clusters, lambda item: scripts[item[0]] if _is_letter(item[1]) else None):
        if tag:
            words.setdefault(tag, []).append(list(group))
    letters: dict[int, Typeface] = {}
    for of_script in words.values():
        spelled = [[cluster for _, cluster in word] for word in of_script]
        for word, face in zip(of_script, _word_faces(spelled, stack), strict=True):
            letters |= {at: face or stack.for_cluster(cluster) for at, cluster in word}

    figures = {
        at for match in regex.finditer(r"[^\s\p{L}]*\d[^\s\p{L}]*", text) for at in range(*match.span())
    }
    faces: list[Typeface] = []
    neighbour = letters[min(letters)] if letters else own[0]
    for at, cluster in clusters:
        if at in letters:
            face = neighbour = letters[at]
        elif _EMOJI.match(cluster):
            face = stack.for_emoji(cluster)
        else:
            # Spaces and punctuation go with the words. Figures and symbols stay in the chosen font.
            follows = scripts[at] in ALPHABETS or not (at in figures or regex.match(r"\p{S}", cluster))
            face = stack.for_cluster(cluster, [neighbour] if follows else [*own, neighbour])
        faces += [face] * len(cluster)
    return faces


def _is_letter(cluster: str) -> bool:
    # A font that lacks the micro sign can still set "5 µm" and the words around it.
    return cluster[0].isalpha() and cluster != "µ" and not _EMOJI.match(cluster)


def _word_faces(words: Sequence[Sequence[str]], stack: "_Stack") -> list[Typeface | None]:
    """For the words of one script. None where no one typeface has the whole word."""
    faces = [stack.covering(word) for word in words]
    if len(set(faces)) > 1:
        shared = stack.covering(list(chain(*words)))
        if shared and faces.count(shared) > _STRAY_WORDS * len(faces):
            return [shared] * len(faces)
    return faces


class _Stack:
    """The typefaces in the order in which they are tried. Each is opened only when its turn comes."""

    def __init__(self, own: Sequence[Typeface], region: str) -> None:
        # An emoji font has digits too, but only for its keycaps.
        self.own = [face for face in own if not face.emoji] or [load_family("Inter", own[0].weight)]
        self.emoji, self.region = [face for face in own if face.emoji], region

    def covering(self, clusters: Sequence[str], first: Iterable[Typeface] = ()) -> Typeface | None:
        wanted = set(clusters)
        for face in chain(first, self._faces(clusters[0])):
            if all(face.covers(cluster) for cluster in wanted):
                return face
        return None

    def for_cluster(self, cluster: str, first: Iterable[Typeface] = ()) -> Typeface:
        face = self.covering([cluster.replace("\n", " ")], first)
        if face is None:
            raise _missing(cluster, self.own[0])
        return face

    def for_emoji(self, cluster: str) -> Typeface:
        faces = [*self.emoji, load_first(_COLOR_EMOJI, 400), load_family("Noto Emoji", 400)]
        return self.for_cluster(cluster, [face for face in faces if face])

    def _faces(self, cluster: str) -> Iterator[Typeface]:
        yield from self.own
        weight = visual_weight(self.own[0])
        yield load_family("Inter", weight)
        yield from (load_family(f"Noto Sans {name}", weight) for name in _SHIPPED)
        yield load_family("Noto Emoji", weight)
        for region in dict.fromkeys([self.region, *_SYSTEM_CJK]):
            if face := load_first(_cjk_families(region, has_serifs(self.own[0])), weight):
                yield face
        yield from installed_covering(cluster[0], weight)


def _cjk_region(text: str, lang: str | None) -> str:
    """The same Han character is drawn differently in each."""
    locale = locale_of(lang)
    traditional = "HK" if locale.getCountry() in ("HK", "MO") else "TC"
    if region := {"Jpan": "JP", "Kore": "KR", "Hans": "SC", "Hant": traditional}.get(locale.getScript()):
        return region
    if regex.search(r"[\p{Hiragana}\p{Katakana}]", text):
        return "JP"
    return "KR" if regex.search(r"\p{Hangul}", text) else "SC"


def _cjk_families(region: str, serif: bool) -> tuple[str, ...]:
    sans, serifs = (
        (f"Noto {kind} CJK {region}", f"Noto {kind} {region}", f"Source Han {kind} {region}", *system)
        for kind, system in zip(("Sans", "Serif"), _SYSTEM_CJK[region], strict=True)
    )
    return serifs + sans if serif else sans + serifs


@lru_cache(maxsize=64)
def visual_weight(typeface: Typeface) -> int:
    """Display fonts such as Anton declare the weight 400, however black they are."""
    glyph = typeface.font.get_nominal_glyph(ord("o"))
    ink = typeface.ink(glyph) if glyph else None
    if ink is None or ink.top == ink.bottom:
        return typeface.weight
    pen = AreaPen()
    typeface.font.draw_glyph_with_pen(glyph, pen)
    fill = abs(pen.value) / ((ink.right - ink.left) * (ink.bottom - ink.top) * typeface.em**2)
    if fill < _LIGHT_FILL:
        return min(typeface.weight, _FILL_WEIGHTS[0])
    return max(typeface.weight, round(np.interp(fill, _FILLS, _FILL_WEIGHTS)))


@lru_cache(maxsize=64)
def has_serifs(typeface: Typeface) -> bool:
    """From the shape of "H", since few fonts fill in the fields that should tell."""
    glyph = typeface.font.get_nominal_glyph(ord("H"))
    ink = typeface.ink(glyph) if glyph else None
    if ink is None:
        return False

    def inked(height: float) -> int:
        pens = [
            PointInsidePen(None, (x * typeface.em, -ink.top * height * typeface.em))
            for x in np.linspace(ink.left, ink.right, 60)
        ]
        for pen in pens:
            typeface.font.draw_glyph_with_pen(glyph, pen)
        return [pen.getResult() for pen in pens].count(True)

    return inked(0.01) > _SERIF_FOOT * inked(0.25)


def _missing(cluster: str, typeface: Typeface) -> InputError:
    char = next((char for char in cluster if not typeface.covers(char)), cluster[0])
    tag = scripts_of(char)[0]
    if tag in CJK:
        advice = "install Noto Sans CJK (Debian's fonts-noto-cjk)"
    elif regex.match(r"\p{Extended_Pictographic}", char):
        advice = "install a recent Noto Color Emoji (Debian's fonts-noto-color-emoji)"
    elif script(char) == "Zzzz":
        advice = "remove it"
    else:
        family = f"Noto Sans {script_name(tag)}" if tag not in ALPHABETS else "the Noto fonts"
        advice = f"install {family} (Debian's fonts-noto-core)"
    name = f"U+{ord(char):04X} {unicodedata.name(char, '')}".strip()
    return InputError(f"no font here has {char!r} ({name}); {advice}, or set a font that has it")
