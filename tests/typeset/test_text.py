import itertools
import shutil

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import ImageFont

from ralf_jax.errors import InputError
from ralf_jax.typeset.text import measure, min_size
from ralf_jax.typeset.typeface import BOLD, REGULAR

SENTENCE = "Everyday things made well and priced to keep for years"


def rows(wrap):
    return [line.text for line in wrap.lines]


def visual_order(text, font):
    line = measure(text, font, False).wraps[0].lines[0]
    return "".join(line.text[glyph.start] for glyph in sorted(line.glyphs, key=lambda glyph: glyph.x))


@pytest.mark.parametrize(("bold", "file"), [(False, REGULAR), (True, BOLD)])
def test_length_agrees_with_freetype(bold, file):
    ink = ImageFont.truetype(file, 200).getmask("Minimum ink").getbbox()
    assert measure("Minimum ink", None, bold).length == pytest.approx((ink[2] - ink[0]) / 200, rel=0.02)


def test_extent_gives_back_the_size_and_the_lines():
    rng = np.random.default_rng(0)
    measured = measure(SENTENCE, None, False)
    for width, height, cap in rng.uniform([40, 10, 5], [900, 400, 80], (200, 3)):
        wrap, size = measured.fit(width, height, cap)
        tight = measured.extent(width, height, cap)
        assert size == pytest.approx(min(cap, measured.largest_size(width, height)))
        assert tight[0] <= width + 1e-6 and tight[1] <= height + 1e-6
        assert measured.largest_size(*tight) == pytest.approx(size)
        assert measured.fit(*tight)[0] is wrap


def test_largest_size_broadcasts():
    measured, sides = measure(SENTENCE, None, True), np.linspace(1, 500, 16)
    grid = measured.largest_size(sides[:, None], sides[:9])
    assert grid.shape == (16, 9)
    assert grid[5, 7] == measured.largest_size(sides[5], sides[7])


def test_three_lines_are_as_narrow_as_any_split():
    words = SENTENCE.split()
    narrowest = min(
        max(measure(" ".join(part), None, False).length for part in (words[:i], words[i:j], words[j:]))
        for i, j in itertools.combinations(range(1, len(words)), 2)
    )
    assert measure(SENTENCE, None, False).wraps[2].width == pytest.approx(narrowest, rel=0.02)


def test_words_stay_whole_and_line_breaks_are_kept():
    wraps = measure("Our  T-shirt\r\n\r\nfor 29\u00a0€ only", None, False).wraps
    assert rows(wraps[0]) == ["Our T-shirt", "", "for 29\u00a0€ only"]
    assert len(wraps) > 1
    for wrap in wraps:
        assert " ".join(rows(wrap)) == "Our T-shirt  for 29\u00a0€ only"


def test_japanese_breaks_between_characters_but_obeys_kinsoku(cjk_font):
    wraps = measure("ちょっと待って、「夏のセール」が始まります。", cjk_font, False).wraps
    assert len(wraps) > 4
    for row in (row for wrap in wraps for row in rows(wrap)):
        assert row[0] not in "、。」ょっー" and row[-1] != "「"


def test_korean_breaks_at_spaces(cjk_font):
    assert rows(measure("여름맞이 특별세일", cjk_font, False).wraps[-1]) == ["여름맞이", "특별세일"]


def test_hebrew_runs_leftwards_and_its_digits_rightwards(rtl_font):
    assert visual_order("אב 120 גד!", rtl_font) == "!דג 120 בא"
    assert visual_order("go אב 12 גד now", rtl_font) == "go דג 12 בא now"


def test_arabic_letters_join(rtl_font):
    font = TTFont(rtl_font)
    final, medial, initial = (font.getGlyphID(font.getBestCmap()[code]) for code in (0xFE90, 0xFE92, 0xFE91))
    glyphs = measure("ببب", rtl_font, False).wraps[0].lines[0].glyphs
    assert [glyph.id for glyph in glyphs] == [final, medial, initial]


@pytest.mark.parametrize("bold", [False, True])
def test_shipped_font_covers_europe_and_currencies(bold):
    assert measure("Ærøskøbing Łódź Việt Ωμέγα Жёлтый €£¥₹₽₩₺", None, bold).length > 15


def test_a_missing_glyph_is_named():
    with pytest.raises(InputError, match=r"Inter-Regular.*夏.*U\+590F"):
        measure("Sale 夏", None, False)


@pytest.mark.parametrize("text", ["", "\u200b", "a" * 2001, "a\n" * 41])
def test_empty_and_huge_texts_are_refused(text):
    with pytest.raises(InputError):
        measure(text, None, False)


@pytest.mark.parametrize(
    "data", [None, b"", b"not a font", b"wOF2 broken", REGULAR.read_bytes()[:3000]], ids=range(5)
)
def test_a_bad_font_is_named(tmp_path, data):
    if data is not None:
        (tmp_path / "brand.ttf").write_bytes(data)
    with pytest.raises(InputError, match=r"brand\.ttf"):
        measure("Sale", tmp_path / "brand.ttf", False)


@pytest.mark.parametrize("flavor", ["woff", "woff2"])
def test_web_fonts_measure_as_their_source(tmp_path, flavor):
    source = measure("Sale", None, False)
    (tmp_path / "small.otf").write_bytes(source.typeface.subset("Sale"))
    font = TTFont(tmp_path / "small.otf")
    font.flavor = flavor
    font.save(tmp_path / "web")
    assert measure("Sale", tmp_path / "web", False).length == source.length


def test_a_changed_font_is_read_again(tmp_path):
    before = measure("Sale", shutil.copy(REGULAR, tmp_path / "a.otf"), False).length
    assert measure("Sale", shutil.copy(BOLD, tmp_path / "a.otf"), False).length > before


@pytest.mark.parametrize(
    ("canvas", "box"), [((800, 1200), (720, 36)), ((728, 90), (120, 12)), ((300, 250), (120, 12))]
)
def test_small_print_is_legible_on_common_canvases(canvas, box):
    assert measure("While stocks last, today", None, False).largest_size(*box) >= min_size(*canvas) >= 8
