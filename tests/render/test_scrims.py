"""Scrims, judged from the pixels that they change."""

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

from ralf_jax.layout.element import Box, Content, Element
from ralf_jax.render.compose import compose
from ralf_jax.render.raster import to_image
from tests.contrast import wcag, worst_contrasts

COLUMN = {"headline": (30, 150, 220, 60), "price": (30, 300, 120, 40), "legal": (30, 450, 200, 16)}


def texts(boxes):
    return [Element(role, "text", Box(*box), Content("Sale now", role=role)) for role, box in boxes.items()]


def logo(folder, ink):
    image = Image.new("RGBA", (200, 40))
    ImageDraw.Draw(image).rectangle((0, 0, 199, 39), outline=ink, width=8)
    image.save(folder / "logo.png")
    return Element("logo", "logo", Box(30, 30, 200, 40), Content(image=folder / "logo.png"))


def checks(dark, light):
    cells = np.where(np.indices((50, 80)).sum(0) % 2, dark, light).astype(np.uint8)
    return Image.fromarray(cells).resize((800, 500), Image.Resampling.NEAREST).convert("RGB")


def change(photo, poster):
    return np.asarray(to_image(poster)).astype(int) - np.asarray(photo)


def test_a_column_shares_one_scrim_which_leaves_the_far_side_alone():
    photo = checks(40, 220)
    poster = compose(photo, texts(COLUMN))
    assert [layer.name for layer in poster.layers].count("scrim") == 1
    assert not change(photo, poster)[:, 500:].any()
    assert all(ratio >= 4.5 for _, ratio in worst_contrasts(poster))


def test_words_at_both_ends_leave_the_middle_alone():
    photo = checks(40, 220).resize((500, 1400))
    poster = compose(photo, texts({"headline": (30, 30, 440, 80), "legal": (30, 1350, 440, 20)}))
    changed = change(photo, poster).any((1, 2))
    assert changed[0] and changed[-1] and not changed[450:950].any()


@pytest.mark.parametrize(("ink", "rgb"), [("white", (255, 255, 255)), ("black", (0, 0, 0))])
@pytest.mark.parametrize("tones", [(40, 220), (130, 220), (30, 110)])
def test_the_scrim_suits_the_logo_too(tmp_path, ink, rgb, tones):
    poster = compose(checks(*tones), [logo(tmp_path, ink), *texts(COLUMN)])
    (marks,) = (layer.marks for layer in poster.layers if layer.name == "logo")
    inside = np.asarray(to_image(poster))[42:58, 45:215].reshape(-1, 3)
    assert len(marks) == 1 and wcag(rgb, inside).min() > 2.5  # no plate
    assert all(ratio >= 3 for _, ratio in worst_contrasts(poster))


def test_a_clear_logo_and_clear_words_leave_the_photo_alone(tmp_path):
    photo = checks(225, 245)
    assert not change(photo, compose(photo, [logo(tmp_path, "black"), *texts(COLUMN)]))[:, 260:].any()


@pytest.mark.parametrize("grey", [120, 135])
def test_no_dark_words_lie_on_a_murky_ground(grey):
    """Black reaches 4.5:1 on these greys, and is still hard to read."""
    poster = compose(Image.new("RGB", (800, 500), (grey,) * 3), texts(COLUMN))
    ink, ground = poster.layers[-1].marks[-1].color, np.asarray(to_image(poster))[250, 100, 0]
    assert ground < 118 if min(ImageColor.getrgb(ink)) > 200 else ground > 145
