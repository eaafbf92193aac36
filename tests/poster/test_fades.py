"""A photo that fades into its panel, judged from the pixels."""

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

from ralf_jax.poster.framing.ground import ground_scene
from ralf_jax.poster.template import load_template
from ralf_jax.poster.template.adjusting import adjust
from ralf_jax.poster.template.choosing import choose_template
from ralf_jax.poster.template.pouring import pour
from ralf_jax.render.raster import to_image
from tests.contrast import wcag, worst_contrasts
from tests.poster.test_framing import RED, WORDS, offers

TURNS = {"left": 0, "top": 1, "right": 2, "bottom": 3}  # that bring this side of a picture to the left


def thicket(dark, light, subject=(520, 200, 720, 400)):
    """A red ball among tufts, which no words could lie on, and its mask."""
    tufts = np.random.default_rng(0).integers(dark, light, (60, 90), dtype=np.uint8)
    photo = Image.fromarray(tufts).resize((900, 600), Image.Resampling.NEAREST).convert("RGB")
    mask = Image.new("L", photo.size)
    ImageDraw.Draw(mask).ellipse(subject, 255)
    photo.paste(RED, mask=mask)
    return photo, mask


def ground_of(design):
    return np.asarray(to_image(ground_scene(design.view.image, design.placement, design.view.size))).astype(
        int
    )


@pytest.mark.parametrize("side", TURNS)
def test_it_has_no_seam_and_leaves_the_words_a_plain_ground(lay_out, starter, side):
    view = starter.look(Image.new("RGB", (800, 800), "#c8c8c8"))
    (design,) = lay_out(
        {"elements": WORDS, "fit": {"mode": "fade", "side": side, "color": "black"}}, view=view
    )
    ground = ground_of(design)[..., 0]
    for left, top, right, bottom in (map(int, each.box.edges) for each in design.elements):
        assert not ground[top:bottom, left:right].any()
    across = np.rot90(ground, TURNS[side])
    steps = np.diff(across)
    assert (across == across[0]).all() and across[0, -1] == 200
    assert steps.min() >= 0 and steps.max() <= 4


@pytest.mark.parametrize(("tones", "is_pale"), [((10, 90), False), ((170, 255), True)])
def test_the_panel_takes_the_tone_of_the_photo(lay_out, starter, tones, is_pale):
    (design,) = lay_out({"elements": WORDS, "fit": "fade"}, "900x500", starter.look(thicket(*tones)[0]))
    tone = np.mean(ImageColor.getrgb(design.placement.color))
    assert tone > 200 if is_pale else tone < 60
    assert all(ratio >= 4.5 for _, ratio in worst_contrasts(design.poster))


def test_a_dark_logo_gets_a_pale_panel_whatever_the_photo(lay_out, starter, logos):
    elements = [{"role": "logo", "image": logos["on_light"]}, *WORDS]
    (design,) = lay_out({"elements": elements, "fit": "fade"}, "900x500", starter.look(thicket(10, 90)[0]))
    assert wcag((16, 16, 16), np.array([ImageColor.getrgb(design.placement.color)])).min() > 7


@pytest.mark.parametrize(
    ("tones", "logo", "mode"),
    [((10, 90), "on_dark", "fade"), ((170, 255), "on_light", "fade"), ((10, 90), "on_light", "panel")],
)
def test_it_goes_before_a_seam_unless_it_would_be_fog(logos, tones, logo, mode):
    words = [{"role": "logo", "image": logos[logo]}, *WORDS]
    found = offers(*thicket(*tones), (900, 500), words=words, labels=["text", "logo"])
    assert next(each.placement.mode for each in found if each.placement.has_panel) == mode


def test_a_subject_that_fills_its_photo_is_not_faded():
    found = offers(*thicket(10, 90, subject=(160, 10, 740, 590)), (600, 700))
    assert next(each.placement.mode for each in found if each.placement.has_panel) == "panel"


def test_its_layout_draws_it_again(lay_out, assert_redraws, retail):
    (design,) = lay_out({"elements": retail, "fit": "fade"}, "900x500")
    assert design.to_dict()["fit"]["fade"] > 0
    assert_redraws(design)


def test_a_template_keeps_it_for_every_photo_and_direction(starter, tmp_path):
    flat = starter.look(Image.new("RGB", (700, 700), "#c8c8c8"))
    brief = {"elements": WORDS, "fit": {"mode": "fade", "side": "left", "color": "black"}}
    chosen = choose_template(starter, [(thicket(10, 90)[0], brief)], ["900x500"], candidates=8)
    (tmp_path / "template.json").write_text(chosen.to_json())
    template = load_template(tmp_path / "template.json")
    design = pour(starter, template, flat, WORDS, "900x500")
    leftward = {"elements": WORDS, "direction": "rtl"}
    for each, words, way in [
        (template, WORDS, 1),
        (template, leftward, -1),
        (adjust(starter, None, flat, WORDS, design.to_dict()), WORDS, 1),
    ]:
        row = ground_of(pour(starter, each, flat, words, "900x500"))[250, ::way, 0]
        assert row[0] == 0 and row[-1] == 200 and abs(np.diff(row)).max() <= 4
