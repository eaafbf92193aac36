import io
import re
import shutil
import subprocess
import unicodedata
from dataclasses import replace

import pikepdf
import pytest
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.render.logos import load_logo
from ralf_jax.render.pdf import to_pdf
from ralf_jax.render.pdf_logos import logo_pdf
from ralf_jax.render.raster import to_image
from ralf_jax.render.scene import Bitmap, Picture, Scene, SceneLayer


@pytest.fixture
def poppler(tmp_path):
    if not shutil.which("pdftoppm"):
        pytest.skip("needs Debian's poppler-utils")

    def run(poster, *command, to=()):
        (tmp_path / "poster.pdf").write_bytes(to_pdf(poster))
        done = subprocess.run([*command, tmp_path / "poster.pdf", *to], check=True, capture_output=True)
        assert done.stderr == b""
        return done.stdout

    return run


def drawn(poppler, poster):
    # Poppler snaps glyphs and edges to its pixels, so it draws larger.
    image = Image.open(io.BytesIO(poppler(poster, "pdftoppm", "-r", str(3 * (poster.dpi or 96)))))
    return image.crop((0, 0, 3 * poster.page.width, 3 * poster.page.height)).reduce(3)


@pytest.mark.parametrize("printing", [{}, {"dpi": 300, "bleed": 36}])
def test_poppler_draws_every_kind_of_mark_alike(poppler, assert_alike, scene, printing):
    scene = replace(scene, **printing)
    assert_alike(to_image(scene), drawn(poppler, scene))


def test_poppler_draws_every_script_alike(poppler, assert_alike, lettered):
    assert_alike(to_image(lettered), drawn(poppler, lettered))


def test_the_words_can_be_found(poppler, lettered):
    found = unicodedata.normalize("NFKC", poppler(lettered, "pdftotext", to="-").decode())
    for layer in lettered.layers[1:]:
        for line in layer.marks[0].wrap.lines:
            for word in re.findall(r"[^\s\d!%(),]+", unicodedata.normalize("NFKC", line.text)):
                assert word in found


def test_fonts_are_embedded_subsets_and_only_what_must_be_is_pixels(poppler, scene):
    fonts = [row.split() for row in poppler(scene, "pdffonts").decode().splitlines()[2:]]
    assert sorted(row[0][6:] for row in fonts) == ["+Inter-Bold", "+Inter-Regular"]
    assert all(row[-5:-2] == ["yes"] * 3 for row in fonts)  # embedded, subset, and mapped to Unicode
    rows = [
        row.split()
        for row in poppler(replace(scene, dpi=300), "pdfimages", "-list").decode().splitlines()[2:]
    ]
    sizes = [(int(row[3]), int(row[4])) for row in rows if row[2] == "image" and row[5] == "rgb"]
    assert sizes == [
        (60, 50),
        (1200, 900),
        (120, 120),
        (90, 30),
    ]  # ground, whole photo, blurred and PNG logos


def test_the_page_has_trim_and_bleed_boxes_and_named_layers(scene):
    data = to_pdf(replace(scene, dpi=144, bleed=18))
    with pikepdf.open(io.BytesIO(data)) as pdf:
        (page,) = pdf.pages
        assert list(page.MediaBox) == list(page.BleedBox) == [0, 0, 318, 418]
        assert list(page.TrimBox) == [9, 9, 309, 409]
        assert pdf.check_pdf_syntax() == []
        order = pdf.Root.OCProperties.D.Order
        names = [
            [str(x.Name) for x in item] if isinstance(item, pikepdf.Array) else str(item.Name)
            for item in order
        ]
    assert names[-9:] == [
        *("offer", ["buy", "old", "price"], "message", ["rule", "headline"]),
        *("scrim", "scrim", "photo", "ground", "panel"),
    ]
    assert data == to_pdf(replace(scene, dpi=144, bleed=18))


def test_a_billboard_has_larger_units_and_no_file_has_the_photos_metadata(tmp_path):
    exif = Image.Exif()
    exif[0x013B] = "SECRET"
    Image.new("RGB", (60, 20)).save(tmp_path / "a.jpg", exif=exif, comment="SECRET", xmp=b"SECRET")
    box = Box(0, 0, 6000, 2000)
    layer = SceneLayer("(a\\ \ud800", (Bitmap(Image.open(tmp_path / "a.jpg").convert("RGB"), box, box),))
    data = to_pdf(Scene((6000, 2000), (layer,), dpi=20))
    with pikepdf.open(io.BytesIO(data)) as pdf:
        assert (list(pdf.pages[0].MediaBox), pdf.pages[0].UserUnit) == ([0, 0, 10800, 3600], 2)
        assert str(pdf.Root.OCProperties.OCGs[0].Name) == "(a\\ ?"
    assert b"SECRET" not in data and b"JFIF" in data


@pytest.mark.parametrize(
    ("attributes", "is_vector"),
    [('id="coffee-filter"', True), ('filter="none"', True), ('style="filter:blur(1px)"', False)],
)
def test_only_a_filter_in_use_turns_a_logo_into_pixels(tmp_path, attributes, is_vector):
    (file := tmp_path / "logo.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 30 30">'
        f'<circle cx="15" cy="15" r="9" {attributes}/></svg>'
    )
    assert bool(logo_pdf(Picture(box=Box(0, 0, 60, 60), logo=load_logo(file)))) == is_vector
