import numpy as np
import pytest
from PIL import Image

from ralf_jax.layout.element import Box, Content, Element
from ralf_jax.poster.design import Design
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.view import View
from ralf_jax.typeset.style import shipped
from ralf_jax.vision.perception import Percept

CANVAS = Box(0, 0, 600, 600)
SQUARE = Size(600, 600)
WHOLE = Placement.whole(600, 600)
HEADLINE = "headline", (30, 30, 400, 70)


def warnings(*texts, placement=WHOLE, photo=600, size=SQUARE, more=(), has_head=False):
    """The subject is the square from 200 to 400, and a head is its top quarter."""
    saliency, heads = np.zeros((600, 600), np.uint8), np.zeros((60, 60), "f4")
    saliency[200:400, 200:400] = 255
    heads[20:25, 20:40] = 1 if has_head else 0
    view = View.of(
        Image.new("RGB", (photo, photo), "white"),
        Percept(None, saliency, None, None, None, heads=heads),
    )
    elements = [
        Element(role, "text", Box(*box), Content("Sale", role=role, font_size=own[0] if own else None))
        for role, box, *own in texts
    ]
    return Design.of(View(**vars(view) | {"size": size}), placement, [*elements, *more], shipped()).warnings


def test_a_sound_poster_has_none():
    assert (
        warnings(HEADLINE, ("price", (30, 450, 150, 60)), ("old_price", (190, 480, 60, 25)), has_head=True)
        == ()
    )


@pytest.mark.parametrize(
    ("texts", "warning"),
    [
        ([("headline", (30, 30, 400, 70), 20)], "'headline' is small, at 20 px"),
        ([HEADLINE, ("body", (30, 120, 100, 20), 8)], "'body' is small, at 8 px"),
        ([(*HEADLINE, 200)], "'headline' fits its box only at"),
        ([(*HEADLINE, 30), ("body", (30, 120, 300, 60), 40)], "'body' is larger than the headline"),
        (
            [("headline", (30, 90, 400, 70)), ("legal", (30, 30, 90, 20))],
            "'legal' is read before the headline",
        ),
        (
            [("price", (30, 30, 90, 30), 20), ("old_price", (125, 30, 90, 30), 24)],
            "'old_price' is as large as",
        ),
        (
            [("price", (30, 90, 90, 30)), ("old_price", (30, 60, 90, 20))],
            "'old_price' is not beside or under",
        ),
        (
            [("price", (30, 90, 90, 30)), ("old_price", (480, 90, 90, 20))],
            "'old_price' is not beside or under",
        ),
        ([HEADLINE, ("legal", (30, 101, 90, 20))], "'headline' and 'legal' are crowded"),
        ([("headline", (100, 160, 400, 90))], "% of the subject is covered"),
        ([("headline", (100, 110, 400, 85))], "'headline' is hard against the subject"),
    ],
)
def test_each_fault_of_the_words_has_its_warning(texts, warning):
    (found,) = warnings(*texts)
    assert warning in found


def test_a_logo_is_too_small_only_under_both_limits(logos):
    def logo(width):
        return [Element("logo", "logo", Box(30, 500, width, 20), Content(image=logos["on_light"]))]

    assert warnings(more=logo(60)) == ()
    assert warnings(more=logo(55)) == ("'logo' is too small to read, at 55x11 px",)


def test_an_empty_box_is_named_only_beside_content():
    box = [Element("note", "text", Box(30, 500, 200, 40))]
    assert (warnings(more=box), warnings(HEADLINE, more=box)) == ((), ("'note' is an empty box",))


def test_a_seam_and_a_cut_subject():
    panel = Placement("panel", CANVAS, Box(0, 0, 600, 450), CANVAS, "#ffffff")
    assert warnings(("headline", (30, 420, 400, 70)), placement=panel) == (
        "'headline' lies across the edge of the photo",
    )
    low = panel._replace(window=Box(0, 250, 600, 350))
    subject, head = warnings(HEADLINE, placement=low, has_head=True)
    assert float(subject.removesuffix("% of the subject is out of frame")) == pytest.approx(25, abs=2)
    assert float(head.removesuffix("% of a head is out of frame")) > 90


def test_a_small_photo_and_a_void():
    size = Size(200, 800)
    strip = Placement("panel", Box(0, 660, 200, 200), Box(0, 690, 200, 110), Box(0, 0, 200, 690), "#ffffff")
    high, spread = (
        [("headline", (20, 20, 160, 60))],
        [("headline", (20, 180, 160, 60)), ("body", (20, 430, 160, 60))],
    )
    assert warnings(*high, placement=strip, size=size) == (
        "the photo is small",
        "much of the canvas is empty",
    )
    assert warnings(*spread, placement=strip, size=size) == ("the photo is small",)


def test_a_low_inset_and_a_subject_pressed_by_the_crop():
    inset = Placement("panel", Box(240, 130, 340, 340), Box(240, 20, 340, 560), CANVAS, "#ffffff")
    level, tall = ([("headline", (20, top, 200, 70)), ("body", (20, 410, 200, 50))] for top in (130, 30))
    assert warnings(*level, placement=inset) == ()
    assert warnings(*tall, placement=inset) == ("the photo is inset, and lower than the words beside it",)
    pressed = Placement("panel", CANVAS, Box(0, 198, 600, 402), CANVAS, "#ffffff")
    assert warnings(HEADLINE, placement=pressed) == ("the subject is hard against the edge of the photo",)


def test_a_small_subject_on_an_extended_ground():
    far = Placement("extend", Box(150, 150, 300, 300), CANVAS, CANVAS, feather=(9, 9, 9, 9))
    assert "the subject is small" in warnings(HEADLINE, placement=far)
    assert (
        warnings(HEADLINE, placement=far._replace(photo=Box(-75, 20, 750, 750), feather=(9, 0, 0, 0))) == ()
    )


def test_a_logo_that_is_faint_but_not_lost(tmp_path):
    def on_a_panel(color):
        logo = [Element("logo", "logo", Box(30, 500, 200, 50), Content(image=tmp_path / "logo.png"))]
        return warnings(more=logo, placement=Placement("panel", CANVAS, Box(0, 0, 600, 450), CANVAS, color))

    Image.new("RGB", (200, 50), "#8c8c8c").save(tmp_path / "logo.png")
    assert on_a_panel("#ffffff") == ()
    assert on_a_panel("#cacaca") == ("'logo' is faint; give a version for this ground",)


def test_a_low_resolution_on_screen_and_on_paper():
    assert warnings(HEADLINE, photo=300) == warnings(HEADLINE, photo=300, size=Size(600, 600, dpi=300)) == ()
    assert warnings(HEADLINE, photo=150) == ("the photo has a low resolution: it is enlarged 4.0 times",)
    assert "75 dpi" in warnings(HEADLINE, photo=150, size=Size(600, 600, dpi=300))[0]
