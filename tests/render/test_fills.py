import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

from ralf_jax.layout.element import Content
from ralf_jax.render.fills import panel_color
from ralf_jax.render.palette import brand_palette, palette_of
from ralf_jax.typeset.style import shipped
from tests.contrast import wcag

NAVY = "#0b3d91"
RIM = np.full((8, 3), 128, np.uint8)


def wordmark(file, ink, emblem):
    """Bars stand in for letters, beside a disc with a white middle."""
    image = Image.new("RGBA", (400, 100))
    draw = ImageDraw.Draw(image)
    draw.ellipse((0, 0, 99, 99), "white", emblem, 20)
    for left in range(130, 400, 30):
        draw.rectangle((left, 30, left + 9, 70), ink)
    image.save(file)
    return file


def panel(palette, style, **files):
    return ImageColor.getrgb(panel_color(palette, shipped(style), [Content(role="logo", **files)], RIM))


def test_a_bright_emblem_does_not_excuse_a_name_that_is_lost(tmp_path):
    file = wordmark(tmp_path / "logo.png", "#24509c", "#24509c")
    color = panel(brand_palette([NAVY, "#ffffff"]), "modern", image=file)
    assert wcag((0x24, 0x50, 0x9C), np.array([color])) > 4.5


def test_a_tile_shows_on_a_panel_of_its_own_colour(tmp_path):
    tile = Image.new("RGB", (100, 100), NAVY)
    ImageDraw.Draw(tile).ellipse((25, 25, 75, 75), "white")
    tile.save(tmp_path / "tile.png")
    color = panel(brand_palette([NAVY, "#ffffff"]), "modern", image=tmp_path / "tile.png")
    assert color == ImageColor.getrgb(NAVY)


@pytest.mark.parametrize("style", ["retail", "luxury", "technical"])
def test_a_dark_style_stays_dark_for_a_logo_with_a_version_for_that(examples, style):
    files = {"image": examples / "wordmark-on-light.svg", "image_on_dark": examples / "wordmark-on-dark.svg"}
    assert max(panel(palette_of(Image.open(examples / "coffee.jpg")), style, **files)) < 70
