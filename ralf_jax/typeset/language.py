"""What a text's language decides: its direction, its capitals, and the words that belong to a number."""

import unicodedata
from functools import cache, lru_cache

import icu
import regex
from fontTools.unicodedata import script_horizontal_direction

from ralf_jax.errors import InputError
from ralf_jax.layout.element import Case, Direction

# Symbols whose case is their meaning. "in" and "t" are left out, being more often words.
_SYMBOLS = (
    r"[mcdkµμn]?m[²³]?|[mkµμ]?g|[mcd]?[lL]|[kMG]?Wh?|m?Ah|[kKMGT]B|[kMG]?Hz|[kMG]bps|[kMG]bit/s|k?cal|kJ|V|dB"
    r"|km/h|mph|fl\.? oz|oz|lbs?|ft|m?s|min|h|°[CF]?|kr|zł|Kč|Ft|lei"
)
_CURRENCIES = (
    r"\p{Lu}{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|AED|SAR|BRL|MXN|ZAR"
    r"|Rs\.?|Rp|RM|kr\.?|Fr\.|TL|руб\.?|грн|лв\.?|ر\.س|د\.إ|ج\.م|ريال|درهم|جنيه|ש[\"״]ח|บาท|रु\.?|đ"  # noqa: RUF001
)
_NAMED_UNITS = (
    "second minute hour day week month year percent gram kilogram ounce pound milliliter liter "
    "millimeter centimeter meter kilometer inch foot mile watt gigabyte"
)
# Articles, and the shortest prepositions and conjunctions.
_LEADING_WORDS = {
    "en": "a an the to of in on at by for and or with from &",
    "de": "der die das den dem des ein eine einen einem einer zu zum zur im am ab für und mit von &",
    "fr": "le la les un une des de du au aux à en et pour &",
    "es": "el la los las un una de del al a en y con para &",
    "it": "il lo la i gli le un una di del della a in e con per &",
    "pt": "o a os as um uma de do da em no na e com para &",
    "nl": "de het een van in op en met voor &",
}
_QUANTITY = regex.compile(rf"(?<=\d\s?)(?:{_SYMBOLS})(?![\p{{Cased}}\d'\u2019-])|µ\w*")
_ADDRESS = regex.compile(r"\S+@\S+|\S*\w\.\p{L}{2,}\S*")


@lru_cache(maxsize=64)
def locale_of(lang: str | None) -> icu.Locale:
    """With its likely script and region filled in. No language gives the root locale."""
    if not lang:
        return icu.Locale.getRoot()
    refusal = InputError(f"{lang!r} is not a language tag, such as 'en', 'pt-BR' or 'zh-Hant'")
    if not regex.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*", lang):
        raise refusal
    try:
        locale = icu.Locale.forLanguageTag(lang.replace("_", "-"))
    except icu.ICUError:
        raise refusal from None
    if locale.getLanguage():
        locale.addLikelySubtags()
    return locale


def is_rtl(text: str, lang: str | None = None, direction: Direction | None = None) -> bool:
    """By `direction`, else by `lang`, else by most of the words, and on a tie by the first."""
    if direction:
        return direction == "rtl"
    if script := locale_of(lang).getScript():
        return script_horizontal_direction(script, "LTR") == "RTL"
    words = word_directions(text)
    leftward, rightward = words.count("rtl"), words.count("ltr")
    return leftward > rightward or (leftward == rightward and words[:1] == ["rtl"])


def word_directions(text: str) -> list[Direction]:
    initials = regex.findall(r"(\p{L})[\p{L}\p{M}]*", text)
    return ["rtl" if unicodedata.bidirectional(char) in ("R", "AL") else "ltr" for char in initials]


def recase(text: str, case: Case, lang: str | None) -> str:
    """Units keep their case: 5 mW is not 5 MW. So does Georgian, whose capitals few fonts have."""
    if case == "none":
        return text
    locale = locale_of(lang)
    if case == "title":
        return _title(text, lang)
    if regex.search(r"\p{Greek}{2}", text):  # its capitals drop their accents, whatever `lang` says
        locale = locale_of("el")
    change = icu.CaseMap.toUpper if case == "upper" else icu.CaseMap.toLower
    pieces = regex.split(rf"({_QUANTITY.pattern}|\p{{Georgian}}+)", text)
    return "".join(piece if at % 2 or not piece else change(locale, piece) for at, piece in enumerate(pieces))


def _title(text: str, lang: str | None) -> str:
    kept = [match.span() for pattern in (_QUANTITY, _ADDRESS) for match in pattern.finditer(text)]

    def capitalise(match: regex.Match[str]) -> str:
        word, at = match[0], match.start()
        opens = not regex.search(r"[\w,] $", text[max(at - 2, 0) : at])
        minor = word in leading_words(lang) and not opens and match.end() < len(text)
        if minor or not word.islower() or word[0].isdigit() or any(a <= at < b for a, b in kept):
            return word
        return icu.CaseMap.toTitle(locale_of(lang), word)

    return regex.sub(r"\w[\w'\u2019\xad]*", capitalise, text)


def is_address(word: str) -> bool:
    """A web or mail address."""
    return bool(_ADDRESS.fullmatch(word))


def leading_words(lang: str | None) -> list[str]:
    """Words that lean on the next one. English when no language is given."""
    return _LEADING_WORDS.get(locale_of(lang).getLanguage() or "en", "&").split()


def amounts(text: str, lang: str | None) -> list[tuple[int, int]]:
    """The spans of the numbers, each with its digit groups and its currency, unit or month."""
    if not regex.search(r"\d", text):
        return []
    return [match.span() for match in _amount(locale_of(lang).getLanguage() or "en").finditer(text)]


@cache
def _amount(language: str) -> regex.Pattern[str]:
    locale = icu.Locale(language)
    dates = icu.DateFormatSymbols(locale)
    months = {month.rstrip(".") for month in (*dates.getMonths(), *dates.getShortMonths())}
    units = {"Uhr", "am", "pm", "a.m.", "p.m.", "euro", "euros", "dollars", "pcs"}
    for name in _NAMED_UNITS.split():
        unit = icu.NumberFormatter.withLocale(locale).unit(icu.MeasureUnit.forIdentifier(name))
        spelled = unit.unitWidth(icu.UNumberUnitWidth.FULL_NAME)
        # These counts reach each plural form.
        units |= {regex.sub(r"\d", "", spelled.formatInt(count)).strip() for count in (1, 2, 5, 11)}
    gap, month = r"[^\S\n]?", r"(?i:\L<months>)"
    number = rf"(?:\d{{1,3}}(?:[^\S\n]\d{{3}})+(?!\d)|\d+)(?:(?:[.,:/]|{gap}[-\u2013]{gap})\d+)*"
    number = rf"{number}(?: (?i:for|für|pour|por|per|of|in|x|×) \d\d?(?!\d))?"  # noqa: RUF001
    before = rf"(?<!\w)(?:(?i:{_CURRENCIES}|[#№]){gap}|{month}\.? (?=\d\d?(?!\d)))"
    # A unit's name may take an ending, as in "30 Tagen".
    named = r"(?i:\L<units>)\p{L}{0,2}"
    unit = rf"{gap}(?:[%‰٪]|\p{{Sc}}|(?:(?i:{_CURRENCIES})|{_SYMBOLS}|{named})(?!\w))"
    counter = r"[万千億만천]?(?:[ヶか]月|[\p{Han}\p{Hangul}]間?)"
    after = rf"{unit}|(?i:\.|st|nd|rd|th|er)? (?i:de |of )?{month}(?!\w)|{counter}"
    return regex.compile(rf"(?:{before})?{number}(?:{after})?", months=months, units=units - {""})
