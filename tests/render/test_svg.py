import base64
import io
import os
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from PIL import Image

from ralf_jax.layout.element import Box, Content, Element
from ralf_jax.render.compose import compose
from ralf_jax.render.raster import to_image
from ralf_jax.render.svg import to_svg

SVG = "{http://www.w3.org/2000/svg}"
PHOTO = Image.new("RGB", (600, 800), "#e8e0d0")


def texts_of(texts):
    aligns = ["left", "center", "right"]
    return [
        Element(f"t{i}", "text", Box(30, 20 + 110 * i, 540, 100), Content(text, align=aligns[i % 3]))
        for i, text in enumerate(texts)
    ]


def test_markup_in_a_text_stays_text():
    lines = ["<script>alert(1)</script>", "\"Tom\" & 'Jerry' ]]> &amp;"]
    root = ElementTree.fromstring(to_svg(compose(PHOTO, texts_of(["\n".join(lines) + "\x00\x1b"]))))
    assert [span.text for span in root.find(f".//{SVG}text")] == lines
    assert root.find(f".//{SVG}script") is None


def test_each_element_has_a_named_group_whatever_its_id():
    names = ["headline", "photo", 'a"><b', "a___b", "bell\x07\ud800", "价格"]
    elements = [Element(name, "x\x01<", Box(10, 50 * i, 200, 40)) for i, name in enumerate(names)]
    root = ElementTree.fromstring(to_svg(compose(PHOTO, elements)).encode())
    groups = root.findall(f"{SVG}g")
    assert [g.get("data-name") for g in groups] == [*names[:4], "bell\ufffd\ufffd", "价格"]
    assert [g.get("id") for g in groups[:2]] == ["headline", "photo"]
    assert len({node.get("id") for node in root if node.get("id")}) == len(names) + 1


def test_outputs_are_self_contained_and_carry_no_metadata(tmp_path):
    exif = Image.Exif()
    exif[0x013B] = "SECRET"
    PHOTO.save(tmp_path / "a.jpg", exif=exif, comment="SECRET", xmp=b"SECRET", icc_profile=b"SECRET")
    Image.new("RGB", (6, 8)).save(tmp_path / "b.jpg", exif=exif, comment="SECRET")
    logo = Element("logo", "logo", Box(30, 600, 60, 80), Content(image=tmp_path / "b.jpg"))
    poster = compose(Image.open(tmp_path / "a.jpg").convert("RGB"), [*texts_of(["One", "Two"]), logo])
    svg = to_svg(poster)
    links = re.findall(r'(?:href="|url\((?!#))([^")]*)', svg)
    assert len(links) == 4 and all(link.startswith("data:") for link in links)
    files = [base64.b64decode(link.partition(",")[2]) for link in links]
    assert not any(b"SECRET" in file for file in files) and str(tmp_path) not in svg
    assert len(files[0]) < 60_000 and Image.open(io.BytesIO(files[2])).size == PHOTO.size
    assert to_image(poster).info == {}


@pytest.fixture
def chromium(tmp_path):
    program = shutil.which("chromium")
    if not program:
        pytest.skip("needs chromium on PATH")

    def draw(poster):
        # An installed copy of the font must not stand in for a broken embedded one.
        svg = re.sub(r", '[^']*', sans-serif", ", monospace", to_svg(poster))
        (tmp_path / "poster.svg").write_text(svg, encoding="utf-8")
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
        flags += ["--disable-background-networking", "--disable-component-update"]
        flags += ["--hide-scrollbars", "--disable-lcd-text", "--window-size=700,1000"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        flags += [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={tmp_path / 'shot.png'}"]
        command = [program, *flags, (tmp_path / "poster.svg").as_uri()]
        subprocess.run(command, check=True, capture_output=True, timeout=120)
        return Image.open(tmp_path / "shot.png").crop((0, 0, *poster.page[2:]))

    return draw


@pytest.mark.parametrize("printing", [{}, {"dpi": 96, "bleed": 20}])
def test_chromium_draws_every_kind_of_mark_alike(chromium, assert_alike, scene, printing):
    scene = replace(scene, **printing)
    assert_alike(to_image(scene), chromium(scene))


def test_chromium_draws_every_script_alike(chromium, assert_alike, lettered):
    assert_alike(to_image(lettered), chromium(lettered))


def test_chromium_orders_a_line_as_its_paragraph_does(chromium, assert_alike, column):
    scene = column(["הנחה על iPhone 15 or 16 ועוד מבצע"])
    (words,) = scene.layers[1].marks
    # Alone, a line that starts with this number would put it on the right of "or".
    wrap = next(w for w in words.measured.wraps if any(line.text.startswith("15 or") for line in w.lines))
    words = replace(words, wrap=wrap, size=40, box=Box(30, 30, 540, 400))
    scene = replace(scene, layers=(scene.layers[0], replace(scene.layers[1], marks=(words,))))
    assert_alike(to_image(scene), chromium(scene))


def test_layers_and_groups_are_named_and_the_photo_is_whole(scene):
    root = ElementTree.fromstring(to_svg(replace(scene, dpi=254, bleed=30)))
    assert (root.get("width"), root.get("height"), root.get("viewBox")) == ("66mm", "86mm", "-30 -30 660 860")
    ids = [node.get("id") for node in root if node.get("id")]
    assert ids[:7] == ["panel", "ground", "photo", "scrim", "scrim_", "message", "offer"]
    assert [node.get("data-name") for node in root.find("*[@data-group='offer']")] == ["price", "old", "buy"]
    photo = root.find(f"{SVG}image[@id='photo']")
    assert (photo.get("x"), photo.get("width")) == ("-100", "600") and photo.get("mask")
    link = photo.get("{http://www.w3.org/1999/xlink}href")
    assert (
        Image.open(io.BytesIO(base64.b64decode(link.partition(",")[2]))).width == 1200
    )  # twice the canvas's


def test_a_line_in_several_fonts_is_one_flowing_text(column):
    root = ElementTree.fromstring(to_svg(column(["Say שלום 2024 to עולם"])))
    (line,) = root.find(f".//{SVG}text")
    assert "".join(line.itertext()) == "Say שלום 2024 to עולם"
    assert len(line) > 1 and not any(run.get("x") for run in line)
