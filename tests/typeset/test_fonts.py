import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables.TupleVariation import TupleVariation

from ralf_jax.errors import InputError
from ralf_jax.typeset import catalog
from ralf_jax.typeset.catalog import find_family, load_font, shipped_families
from ralf_jax.typeset.text import Lettering, measure
from ralf_jax.typeset.typeface import BOLD, REGULAR, SHIPPED


def fonts_of(text, *fonts, **how):
    """Each run's text and font, from left to right."""
    line = measure(text, Lettering(fonts, **how)).wraps[0].lines[0]
    return [(run.text.strip(), run.typeface.postscript_name) for run in line.runs if run.text.strip()]


def box_font(char):
    """Draws `char` as two rectangles, "low" under "high"."""

    def rectangles(*spans):
        pen = TTGlyphPen(None)
        for bottom, top in spans:
            pen.moveTo((0, bottom))
            for point in [(0, top), (500, top), (500, bottom)]:
                pen.lineTo(point)
            pen.closePath()
        return pen.glyph()

    spans = {".notdef": [], "both": [(0, 400), (400, 800)], "low": [(0, 400)], "high": [(400, 800)]}
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(spans))
    builder.setupCharacterMap({ord(char): "both"})
    builder.setupGlyf({name: rectangles(*each) for name, each in spans.items()})
    builder.setupHorizontalMetrics(dict.fromkeys(spans, (600, 0)))
    builder.setupHorizontalHeader()
    builder.setupNameTable({"familyName": "Boxes", "styleName": "Regular", "psName": "Boxes-Regular"})
    builder.setupOS2()
    builder.setupPost()
    return builder


def test_shipped_fonts_are_small_and_each_has_its_licence():
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*")) < 6_000_000
    licences = {file.stem: file.read_text("utf-8") for file in (SHIPPED / "licenses").iterdir()}
    assert set(licences) == {family.replace(" ", "") for family in shipped_families()}
    assert all("SIL Open Font License" in text for text in licences.values())


@pytest.mark.parametrize(
    ("family", "weight", "italic", "expected"),
    [
        ("Inter", 500, False, "Inter-Regular"),
        ("inter", 650, True, "Inter-Bold"),
        ("Inter", 900, False, "Inter-ExtraBold"),
        ("playfair-display", 400, False, "PlayfairDisplay-Bold"),
        ("Playfair Display", 400, True, "PlayfairDisplay-Italic"),
        (REGULAR, 700, False, "Inter-Regular"),
        (str(BOLD), 400, False, "Inter-Bold"),
    ],
)
def test_the_nearest_face_is_taken(family, weight, italic, expected):
    assert load_font(family, weight, italic).postscript_name == expected


def test_find_family_gives_its_spelling_or_a_hint(install):
    assert find_family(" dm sans") == "DM Sans"
    with pytest.raises(InputError, match="did you mean 'Playfair Display'"):
        find_family("Playfare Display")


def test_installed_fonts_are_indexed_once_and_again_when_they_change(
    install, rtl_font, tmp_path, monkeypatch
):
    (tmp_path / "broken.ttf").write_bytes(b"not a font")
    (tmp_path / "empty.ttf").touch()
    install(tmp_path / "broken.ttf", tmp_path / "empty.ttf", tmp_path / "gone.ttf")
    with pytest.raises(InputError):
        find_family("DejaVu Sans")
    install(*rtl_font.parent.glob("DejaVuSans*"))
    assert load_font("DejaVu Sans", 700).postscript_name == "DejaVuSans-Bold"
    install()
    monkeypatch.delattr(catalog, "_scan")
    assert load_font("DejaVu Sans").postscript_name == "DejaVuSans"


def test_a_variable_font_takes_the_weight(install, tmp_path):
    builder = box_font("A")
    builder.setupFvar([("wght", 400, 400, 800, "Weight")], [])
    wider = [(0, 0), (0, 0), (200, 0), (200, 0)] * 2 + [(0, 0)] * 4
    builder.setupGvar({"both": [TupleVariation({"wght": (0, 1, 1)}, wider)]})
    builder.save(tmp_path / "boxes.ttf")
    install(tmp_path / "boxes.ttf")
    for weight, width in [(100, 0.5), (600, 0.6), (900, 0.7)]:
        measured = measure("A", Lettering(("Boxes",), weight))
        assert measured.wraps[0].lines[0].right == pytest.approx(width)
        assert TTFont(io.BytesIO(measured.typefaces[0].subset("A")))["glyf"]["A"].xMax == round(1000 * width)


@pytest.mark.parametrize(
    ("text", "family"), [("مرحبا", "Arabic"), ("שלום", "Hebrew"), ("नमस्ते", "Devanagari"), ("สวัสดี", "Thai")]
)
def test_shipped_scripts_match_the_weight_that_the_first_font_shows(install, text, family):
    assert (
        fonts_of(text, "Jost")
        == fonts_of(text, "Cormorant Garamond")
        == [(text, f"NotoSans{family}-Regular")]
    )
    assert fonts_of(text, "Anton") == fonts_of(text, weight=700) == [(text, f"NotoSans{family}-Bold")]


def test_every_character_of_the_cases_is_drawn_with_no_font_installed(install, texts_of):
    sheet = (Path(__file__).parents[1] / "cases/text/emoji.csv").read_text("utf-8")
    titles = [row["title"] for row in csv.DictReader(sheet.splitlines()) if row["name"] != "cjk"]
    for text in [*texts_of("tick"), *titles, "Ærøskøbing Łódź Việt Ωμέγα Жёлтый €£¥₹₽₩₺ ☎ ➜ ♻ ① 🡪"]:
        line = measure(text, Lettering(("Fredoka",), tracking=0.01)).wraps[0].lines[0]
        inked = {g.start for run in line.runs for g in run.glyphs if g.id and run.typeface.ink(g.id)}
        assert inked >= {at for at, char in enumerate(text) if char not in " \ufe0f"}


def test_a_word_stays_in_one_font_and_so_does_a_language():
    assert fonts_of("Come and visit our Việt kitchen", "DM Sans") == [
        ("Come and visit our", "DMSans-Regular"),
        ("Việt", "Inter-Regular"),
        ("kitchen", "DMSans-Regular"),
    ]
    assert fonts_of("Việt Nam đẹp 100%", "DM Sans") == [("Việt Nam đẹp 100%", "Inter-Regular")]
    assert fonts_of("Only 5 µm", "Playfair Display")[0] == ("Only 5", "PlayfairDisplay-Bold")


def test_listed_fonts_come_first_and_figures_stay_in_the_first(rtl_font):
    assert fonts_of("שלום 30%", "Anton", rtl_font) == [("30%", "Anton-Regular"), ("שלום", "DejaVuSans")]


@pytest.mark.parametrize(
    ("text", "font", "lang", "expected"),
    [
        ("直す", "Inter", None, "NotoSansCJKjp-Regular"),
        ("直", "Anton", "ja", "NotoSansCJKjp-Bold"),
        ("直", "Inter", None, "NotoSansCJKsc-Regular"),
        ("直", "Playfair Display", "zh-TW", "NotoSerifCJKtc-Bold"),
        ("直", "Libre Baskerville", "zh-HK", "NotoSerifCJKhk-Regular"),
        ("세일", "Nunito", None, "NotoSansCJKkr-Bold"),
    ],
)
def test_cjk_follows_the_region_the_weight_and_the_serifs(noto_cjk, text, font, lang, expected):
    assert fonts_of(text, font, lang=lang) == [(text, expected)]


def test_any_installed_font_is_tried_before_a_refusal_names_one(install, cjk_font, rtl_font):
    with pytest.raises(InputError, match=r"夏.*U\+590F.*install Noto Sans CJK"):
        measure("Sale 夏", Lettering())
    with pytest.raises(InputError, match="install Noto Sans Armenian"):
        measure("Բարեւ", Lettering())
    install(cjk_font, rtl_font)
    assert [name for _, name in fonts_of("夏 Բարեւ")] == ["WenQuanYiMicroHei", "DejaVuSans"]


@pytest.mark.parametrize("lang", ["en", "ar"])
@pytest.mark.parametrize("emoji", ["🔥", "❤️", "👨‍👩‍👧", "🇩🇪", "1️⃣", "👍🏽"])
def test_an_emoji_is_one_colour_picture(color_emoji, emoji, lang):
    (run,) = measure(emoji, Lettering(lang=lang)).wraps[0].lines[0].runs
    ((image, ink),) = filter(None, (run.typeface.picture(glyph.id) for glyph in run.glyphs))
    assert image.width / image.height == pytest.approx((ink.right - ink.left) / (ink.bottom - ink.top), 0.02)
    assert len(np.unique(np.asarray(image).reshape(-1, 4), axis=0)) > 20


def test_signs_and_listed_emoji_fonts_take_the_ink(color_emoji):
    assert not any(face.color for face in measure("✔ ★ © 1 #", Lettering()).typefaces)
    assert fonts_of("5🔥", "Noto Emoji") == [("5", "Inter-Regular"), ("🔥", "NotoEmoji-Regular")]


def test_an_emoji_of_coloured_outlines_is_painted_upright(tmp_path):
    builder = box_font("🔥")
    builder.setupCOLR({"both": [("low", 0), ("high", 1)]})
    builder.setupCPAL([[(0, 0, 1, 1), (1, 0, 0, 1)]])
    builder.save(tmp_path / "colr.ttf")
    image, ink = load_font(tmp_path / "colr.ttf").picture(1)
    assert ink == pytest.approx((0, -0.8, 0.5, 0))
    assert image.getpixel((50, 20)) == (255, 0, 0, 255)
    assert image.getpixel((50, image.height - 20)) == (0, 0, 255, 255)


@pytest.mark.parametrize(
    "data", [None, b"", b"not a font", b"wOF2 broken", REGULAR.read_bytes()[:3000]], ids=range(5)
)
def test_a_bad_font_is_named(tmp_path, data):
    if data is not None:
        (tmp_path / "brand.ttf").write_bytes(data)
    with pytest.raises(InputError, match=r"brand\.ttf"):
        measure("Sale", Lettering((tmp_path / "brand.ttf",)))


@pytest.mark.parametrize("flavor", [None, "woff", "woff2"])
def test_subsets_and_web_fonts_measure_as_their_source(tmp_path, flavor):
    source = measure("Sale 1379", Lettering(("Cormorant Garamond",)))
    font = TTFont(io.BytesIO(source.typefaces[0].subset("Sale")))
    font.flavor = flavor
    font.save(tmp_path / "web")
    assert measure("Sale 1379", Lettering((tmp_path / "web",))).length == source.length


def test_a_changed_font_is_read_again(tmp_path):
    lettering = Lettering((shutil.copy(REGULAR, tmp_path / "a.otf"),))
    before = measure("Sale", lettering).length
    shutil.copy(BOLD, tmp_path / "a.otf")
    assert measure("Sale", lettering).length > before
