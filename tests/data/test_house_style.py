"""What a library learns from posters that the tests draw."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from ralf_jax.data import house_style
from ralf_jax.data.house_style import find_traits, house_palette
from ralf_jax.layout.boxes import to_edges
from ralf_jax.poster.campaign.stamps import designer_digest
from ralf_jax.poster.designer import Designer
from ralf_jax.render.color import rgb
from ralf_jax.retrieval.library import Library
from ralf_jax.sources.poster import Poster
from tests.data.test_archives import library

NAVY, GOLD, WHITE = "#14284b", "#ffc24b", "#ffffff"
PHOTOS = "coffee", "rocket", "astronaut"


@pytest.fixture
def draw(examples):
    """Gives a poster and the edges of its three lines and its button's words."""

    def draw(photo, panel=NAVY, button=GOLD, size=(480, 720), window=(0, 330, 480, 720)):
        photo = Image.open(examples / f"{photo}.jpg") if isinstance(photo, str) else photo
        left, top, right, bottom = window if panel else (0, 0, *size)
        image = Image.new("RGB", size, panel)
        image.paste(photo.resize((right - left, bottom - top)), (left, top))
        pen, edges = ImageDraw.Draw(image), []
        pen.rectangle((30, 240, 190, 290), button)
        lines = (
            ("SUMMER", 30, 30, 56, WHITE),
            ("SALE NOW", 30, 88, 56, WHITE),
            ("all week long", 30, 152, 30, WHITE),
        )
        for words, x, y, height, ink in (*lines, ("Shop now", 52, 250, 26, "black")):
            font = ImageFont.load_default(height)
            pen.text((x, y), words, ink, font, stroke_width=1)
            edges.append(pen.textbbox((x, y), words, font, stroke_width=1))
        return image, np.array(edges) / np.tile(size, 2)

    return draw


def traits(image, edges):
    return find_traits(image, Poster("a", None, image.size, ["text"] * len(edges), edges), True)


def assert_colors(found, wanted):
    np.testing.assert_allclose([rgb(c) for c in found], np.array([rgb(c) for c in wanted], int), atol=12)


@pytest.mark.parametrize("photo", PHOTOS)
def test_a_panel_is_told_from_a_full_bleed_photo(draw, photo):
    assert traits(*draw(photo)).is_panel is True
    assert traits(*draw(photo, "#f4efe6", window=(60, 330, 420, 680))).is_panel is True
    assert traits(*draw(photo, size=(720, 400), window=(360, 0, 720, 400))).is_panel is True
    assert traits(*draw(photo, size=(2400, 300), window=(2100, 0, 2400, 300))).is_panel is True
    assert traits(*draw(photo, None)).is_panel is False


def test_a_plain_studio_wall_is_no_panel_and_type_alone_has_no_framing(draw):
    wall = Image.new("RGB", (480, 720), "#8a9bb0")
    assert traits(*draw(wall, None)).is_panel is None
    ImageDraw.Draw(wall).ellipse((60, 340, 420, 700), "firebrick")
    assert traits(*draw(wall, None))[:2] == (False, None)


def test_only_colours_that_the_posters_keep_to_are_a_palette(draw):
    def palette(*looks):
        return house_palette([traits(*draw(PHOTOS[at % 3], *look)) for at, look in enumerate(looks)])

    assert_colors(palette(*[(NAVY, GOLD)] * 4)[:2], [NAVY, GOLD])
    assert_colors(palette(*[(None, GOLD)] * 4)[:1], [GOLD])
    assert not palette(*[(NAVY, GOLD)] * 2)
    hues = [f"hsl({hue},70%,35%)" for hue in range(0, 360, 60)]
    assert not palette(*((hue, GOLD) for hue in hues))
    # One orange photo throughout, under white type and white buttons.
    assert not house_palette([traits(*draw("coffee", None, WHITE))] * 4)


def test_a_library_has_blocks_lines_framings_and_a_palette(draw, tmp_path, tiny_model, monkeypatch):
    (folder := tmp_path / "posters").mkdir()
    for photo in PHOTOS:
        image, edges = draw(photo)
        image.save(folder / f"{photo}.jpg", quality=90)
    draw("rocket", None, size=(720, 400))[0].save(folder / "wide.png")
    out = tmp_path / "library"
    assert library(folder, out, tiny_model) == 0
    found = Library.load(out)
    np.testing.assert_allclose(found.framings, [[2 / 3, 1]] * 3 + [[1.8, 0]], atol=1e-6)
    assert_colors(found.palette[:2], [NAVY, GOLD])
    coffee = found.ids.index("coffee.jpg")
    assert (found.layouts.present[coffee].sum(), found.lines.present[coffee].sum()) == (2, 4)
    block = [*edges[:3, :2].min(0), *edges[:3, 2:].max(0)]
    np.testing.assert_allclose(to_edges(found.layouts.boxes[coffee, 0]), block, atol=0.03)
    boxes = json.loads((out / "boxes.json").read_text())["annotations"]
    assert sum(box["image_id"] == coffee + 1 for box in boxes) == 4

    with monkeypatch.context() as patch:
        patch.setattr(house_style, "find_traits", lambda *_: pytest.fail("looked again"))
        assert library(folder, out, tiny_model) == 0
    assert library(out / "boxes.json", out, tiny_model) == 0
    again = Library.load(out)
    np.testing.assert_array_equal(again.framings, found.framings)
    np.testing.assert_allclose(again.layouts.boxes, found.layouts.boxes, atol=1e-3)

    model = Designer.load(tiny_model).model
    changes = {}, {"palette": [GOLD]}, {"framings": None}, {"lines": None}
    assert len({designer_digest(Designer(model, replace(found, **each))) for each in changes}) == 4
