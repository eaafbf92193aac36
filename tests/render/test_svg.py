import base64
import io
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageFilter

from ralf_jax.layout.element import Box, Content, Element
from ralf_jax.render.compose import compose
from ralf_jax.render.raster import to_image
from ralf_jax.render.svg import to_svg

SVG = "{http://www.w3.org/2000/svg}"
PHOTO = Image.new("RGB", (600, 800), "#e8e0d0")


def column(texts, font=None):
    aligns = ["left", "center", "right"]
    return [
        Element(
            f"t{i}", "text", Box(30, 20 + 110 * i, 540, 100), Content(text, font=font, align=aligns[i % 3])
        )
        for i, text in enumerate(texts)
    ]


def test_markup_in_a_text_stays_text():
    lines = ["<script>alert(1)</script>", "\"Tom\" & 'Jerry' ]]> &amp;"]
    root = ElementTree.fromstring(to_svg(compose(PHOTO, column(["\n".join(lines) + "\x00\x1b"]))))
    assert [span.text for span in root.find(f"{SVG}g/{SVG}text")] == lines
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
    poster = compose(Image.open(tmp_path / "a.jpg").convert("RGB"), [*column(["One", "Two"]), logo])
    svg = to_svg(poster)
    links = re.findall(r'(?:href="|url\()([^")]*)', svg)
    assert len(links) == 4 and all(link.startswith("data:") for link in links)
    files = [base64.b64decode(link.partition(",")[2]) for link in links]
    assert not any(b"SECRET" in file for file in files) and str(tmp_path) not in svg
    assert len(files[0]) < 60_000 and Image.open(io.BytesIO(files[2])).size == PHOTO.size
    assert to_image(poster).info == {}


@pytest.fixture
def assert_chromium_agrees(tmp_path):
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium on PATH")

    def check(poster):
        # An installed copy of the font must not stand in for a broken embedded one.
        svg = re.sub(r", '[^']*', sans-serif", ", monospace", to_svg(poster))
        (tmp_path / "poster.svg").write_text(svg, encoding="utf-8")
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
        flags += ["--disable-background-networking", "--disable-component-update"]
        flags += ["--hide-scrollbars", "--disable-lcd-text", "--window-size=700,1000"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        flags += [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={tmp_path / 'shot.png'}"]
        command = [chromium, *flags, (tmp_path / "poster.svg").as_uri()]
        subprocess.run(command, check=True, capture_output=True, timeout=120)
        ours = to_image(poster)
        ours.save(tmp_path / "ours.png")
        theirs = Image.open(tmp_path / "shot.png").convert("RGB").crop((0, 0, *ours.size))
        # The blur forgives antialiasing; a wrong or shifted glyph still differs by 100 levels or more.
        a, b = (np.asarray(image.filter(ImageFilter.GaussianBlur(1.5)), float) for image in (ours, theirs))
        assert np.abs(a - b).max() < 40 and np.abs(a - b).mean() < 1.5

    return check


def test_chromium_draws_a_whole_poster_alike(assert_chromium_agrees, blotches, tmp_path):
    Image.new("RGBA", (90, 30), (200, 30, 30, 200)).save(tmp_path / "a.png")
    (tmp_path / "b.svg").write_text(
        '<svg viewBox="0 0 20 10"><circle cx="9" cy="5" r="5" fill="gold"/></svg>'
    )
    texts = [
        "AVATAR office Été",
        "<b>Tom & Jerry</b>\n\nΩμέγα (Жёлтый) 3x4",
        "From $29 -> 1/2 price, while stocks last",
    ]
    elements = [
        Element("panel", "underlay", Box(20, 235, 560, 110)),
        *column(texts),
        Element("empty", "text", Box(30, 400, 300, 60)),
        *(
            Element(name, "logo", Box(30 + 180 * i, 600, 160, 90), Content(image=tmp_path / name))
            for i, name in enumerate(["a.png", "b.svg"])
        ),
    ]
    assert_chromium_agrees(compose(blotches(0, PHOTO.size, 6), elements))


def test_chromium_draws_arabic_and_hebrew_alike(assert_chromium_agrees, rtl_font):
    texts = [
        "تخفيضات الصيف",
        "خصم 50% على كل شيء (لفترة محدودة) لا تفوّت الفرصة ١٢٣",
        "מבצע 1+1 עד 31.12!\n20% הנחה על iPhone 15\nPro (חדש)",
        "Say שלום 2024 to (עולם) now",
        "שָׁלוֹם",
        "10 ש״ח\nSale!",
    ]
    assert_chromium_agrees(compose(PHOTO, column(texts, rtl_font)))


def test_chromium_draws_cjk_alike(assert_chromium_agrees, cjk_font):
    texts = [
        "夏季大促销",
        "全场5折起，「限时」（三天）。Summer新品上市，欢迎选购！",
        "ちょっと待って、セール。",
        "여름 세일 50%",
    ]
    assert_chromium_agrees(compose(PHOTO, column(texts, cjk_font)))
