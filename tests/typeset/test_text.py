import math
import random
from itertools import pairwise

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import ImageFont

from ralf_jax.errors import InputError
from ralf_jax.typeset.text import SLACK, Lettering, is_rtl, measure, min_size
from ralf_jax.typeset.typeface import BOLD, REGULAR

SENTENCE = "Everyday things, made well-rounded and priced to keep for years"


def one_line(text, *fonts, **how):
    return measure(text, Lettering(fonts, **how)).wraps[0].lines[0]


def glyphs(line):
    return [glyph for run in line.runs for glyph in run.glyphs]


@pytest.mark.parametrize(("weight", "file"), [(400, REGULAR), (700, BOLD)])
@pytest.mark.parametrize("text", ["Minimum ink", "ocean arm", "Typography"])
def test_the_ink_agrees_with_freetype(weight, file, text):
    left, top, right, bottom = ImageFont.truetype(file, 400).getmask(text).getbbox()
    measured = measure(text, Lettering(weight=weight))
    assert measured.length - 2 * SLACK == pytest.approx((right - left) / 400, rel=0.02)
    assert measured.wraps[0].height - 2 * SLACK == pytest.approx((bottom - top) / 400, abs=0.015)


def test_fit_weighs_size_against_flaws():
    measured = measure(SENTENCE, Lettering())
    assert any(wrap.flaws for wrap in measured.wraps)
    for width, height in np.random.default_rng(0).uniform([40, 10], [600, 600], (200, 2)):
        wrap, size = measured.fit(width, height)
        assert wrap.width * size <= width + 1e-6 and wrap.height * size <= height + 1e-6
        for other in measured.wraps:
            reach = min(width / other.width, height / other.height)
            assert reach * math.exp(-0.2 * other.flaws) <= size * math.exp(-0.2 * wrap.flaws) + 1e-9
            assert reach <= measured.largest_size(width, height)


def test_at_a_size_fit_takes_the_fewest_clean_lines_or_shrinks():
    measured = measure("Made for every day", Lettering())
    assert measured.fit(1000, 1000, 20) == (measured.wraps[0], 20)
    assert [line.text for line in measured.fit(120, 1000, 20)[0].lines] == ["Made for", "every day"]
    assert measured.fit(30, 30, 20)[1] < 20


def test_largest_size_broadcasts():
    measured, sides = measure(SENTENCE, Lettering()), np.linspace(1, 500, 16)
    grid = measured.largest_size(sides[:, None], sides[:9])
    assert grid.shape == (16, 9)
    assert grid[5, 7] == measured.largest_size(sides[5], sides[7])


def test_random_texts_keep_their_characters_and_each_wrap_comes_back_from_its_box(color_emoji):
    rng = random.Random(0)
    pieces = "a the Sale Ångström well-known Donau\xaddampf Geschwindigkeiten 1 299 € % (x) – ! \n ✔ 🔥 👍🏽"
    pieces += " \u200f \u2067 \u00a0 \u0301 \u200d \xad שלום مرحبا क्षत्रिय ที่นี่ Скидка"
    for _ in range(150):
        text = "Go " + "".join(rng.choice(pieces.split(" ")) + rng.choice([" ", " ", ""]) for _ in range(9))
        fonts, lang = rng.choice([(), ("Anton",), ("Jost",)]), rng.choice([None, "de", "ar"])
        measured = measure(text, Lettering(fonts, tracking=rng.choice([0, 0.1]), leading=0.8, lang=lang))
        bare = str.maketrans("", "", " \n\u00a0\xad-")
        for wrap in measured.wraps:
            assert "".join(line.text for line in wrap.lines).translate(bare) == text.translate(bare)
            assert measured.fit(wrap.width * 17, wrap.height * 17, 17)[0] is wrap
            assert all(above.bottom < wrap.pitch + below.top for above, below in pairwise(wrap.lines))
            for line in wrap.lines:
                assert sorted("".join(run.text for run in line.runs)) == sorted(line.text)
                assert all(glyph.id for glyph in glyphs(line))
                assert {run.typeface for run in line.runs} <= set(measured.typefaces)


@pytest.mark.parametrize(
    ("text", "how", "expected"),
    [
        ("אב 120 גד!", {}, "!דג 120 בא"),
        ("go אב 12 גד now", {}, "go דג 12 בא now"),
        ("🔥 אב ab (cd) גד", {"lang": "he"}, "דג ab (cd) בא 🔥"),  # brackets pair up
        ("Acme אב גד!", {}, "!דג בא Acme"),
        ("Acme אב גד!", {"direction": "ltr"}, "Acme דג בא!"),
        ("Go now!", {"lang": "ar"}, "Go now!"),
        ("Go now!", {"direction": "rtl"}, "!Go now"),
    ],
)
def test_visual_order(text, how, expected):
    placed = sorted(glyphs(one_line(text, **how)), key=lambda glyph: glyph.x)
    assert "".join(text[glyph.start] for glyph in placed) == expected


def test_direction_comes_from_the_setting_then_the_language_then_the_words(texts_of):
    assert all(is_rtl(text, None, None) for text in texts_of("right-to-left"))
    assert all(is_rtl("30%", lang, None) for lang in ("ar", "he-IL", "fa", "ur", "az-Arab"))
    assert not any(is_rtl("שלום", lang, None) for lang in ("en", "az", "pt_BR"))
    assert not is_rtl("שלום", "he", "ltr")


@pytest.mark.parametrize("lang", ["German", "de DE", "e"])
def test_a_bad_language_is_named(lang):
    with pytest.raises(InputError, match="not a language tag"):
        measure("Sale", Lettering(lang=lang))


def test_arabic_letters_join(rtl_font):
    font = TTFont(rtl_font)
    final, medial, initial = (font.getGlyphID(font.getBestCmap()[code]) for code in (0xFE90, 0xFE92, 0xFE91))
    assert [glyph.id for glyph in glyphs(one_line("ببب", rtl_font))] == [final, medial, initial]


@pytest.mark.parametrize(
    ("text", "case", "lang", "expected"),
    [
        ("straße 600 ml, 5µm, 2 in 1", "upper", "de", "STRASSE 600 ml, 5µm, 2 IN 1"),
        ("new 58mmレンズ", "upper", "ja", "NEW 58mmレンズ"),
        ("iyi indirim", "upper", "tr", "İYİ İNDİRİM"),
        ("έκπτωση", "upper", None, "ΕΚΠΤΩΣΗ"),
        ("Now 5 GB For 3 Months", "lower", None, "now 5 GB for 3 months"),
        ("the men's iPhone for 5 kg at acme.com", "title", None, "The Men's iPhone for 5 kg at acme.com"),
        ("ijs", "title", "nl", "IJs"),
    ],
)
def test_case(text, case, lang, expected):
    measured = measure(text, Lettering(case=case, lang=lang))
    assert (measured.text, measured.wraps[0].lines[0].text) == (text, expected)


@pytest.mark.parametrize(
    ("text", "tracking", "gain"),
    [
        ("HOME", 0.1, 0.4),
        ("HOME", -0.05, -0.2),
        ("مرحبا بك", 0.1, 0),
        ("क्षत्रिय", 0.1, 0),
        ("日本", -0.1, 0),
        ("日本", 0.1, 0.2),
    ],
)
def test_tracking_suits_the_script(noto_cjk, text, tracking, gain):
    assert one_line(text, tracking=tracking).advance - one_line(text).advance == pytest.approx(gain)


def test_tracking_undoes_ligatures():
    assert len(glyphs(one_line("fine", "Playfair Display"))) == 3
    assert len(glyphs(one_line("fine", "Playfair Display", tracking=0.1))) == 4


@pytest.mark.parametrize("family", ["Cormorant Garamond", "Playfair Display"])
def test_figures_are_lining(family):
    assert one_line("3579", family).bottom < 0.04


def test_tall_scripts_get_more_leading():
    assert measure("HOME\nSALE", Lettering(leading=0.9)).wraps[0].pitch == 0.9
    assert measure("مرحبا\nسلام", Lettering(leading=0.9)).wraps[0].pitch >= 1.2


@pytest.mark.parametrize("text", ["HELLO", "今すぐ見る", "지금 구매", "סדרה חדשה", "รายการ"])
def test_half_the_cap_height_is_the_middle_of_the_ink(noto_cjk, text):
    measured = measure(text, Lettering(("Anton",)))
    line = measured.wraps[0].lines[0]
    assert -measured.cap_height / 2 == pytest.approx((line.top + line.bottom) / 2, abs=0.04)


@pytest.mark.parametrize("text", ["", "\u200b", "\xad", "a" * 2001, "a\n" * 41], ids=range(5))
def test_empty_and_huge_texts_are_refused(text):
    with pytest.raises(InputError):
        measure(text, Lettering())


@pytest.mark.parametrize(
    ("canvas", "box"), [((800, 1200), (720, 36)), ((728, 90), (120, 12)), ((300, 250), (120, 12))]
)
def test_small_print_is_legible_on_common_canvases(canvas, box):
    assert measure("While stocks last, today", Lettering()).largest_size(*box) >= min_size(*canvas) >= 8
