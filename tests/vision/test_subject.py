import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from ralf_jax.data.dataset import Split
from ralf_jax.sources.photos import read_photo
from ralf_jax.vision.perception import BACKBONES, CANVAS_SIZE, Perception

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"


def iou(found, truth):
    return (found & truth).sum() / (found | truth).sum()


def test_a_whole_head_is_found_and_is_subject(examples):
    percept = Perception()(Image.open(examples / "astronaut.jpg"))
    # Read off the photo: hair and chin span x 150 to 300 and y 20 to 185, of 512.
    rows, columns = np.nonzero(percept.heads > 0.5)
    edges = 16 * np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    np.testing.assert_allclose(edges, [150, 20, 300, 185], atol=20)
    assert (percept.saliency[22:120, 95:120] > 200).all()


def test_no_head_is_found_in_a_still_life_or_without_the_backbone(examples):
    assert Perception()(Image.open(examples / "coffee.jpg")).heads.max() < 0.1
    heads = BACKBONES["pixels"](Image.open(examples / "astronaut.jpg")).heads
    assert heads.shape == (32, 32) and not heads.any()


@pytest.mark.parametrize("colour", ["white", "black", "#d8c8b0", "#2050c0"])
def test_a_plain_ground_has_no_subject(colour):
    plain = Image.new("RGB", (400, 400), colour)
    shaded = Image.blend(plain, Image.linear_gradient("L").resize(plain.size).convert("RGB"), 0.2)
    assert max(Perception()(ground).saliency.max() for ground in (plain, shaded)) < 64


def test_a_mug_has_its_handle_and_not_its_shadow():
    mask, shadow = Image.new("L", (480, 480)), Image.new("L", (480, 480))
    ImageDraw.Draw(mask).rounded_rectangle((120, 140, 290, 360), 24, fill=255)
    ImageDraw.Draw(mask).ellipse((250, 185, 370, 315), outline=255, width=22)
    ImageDraw.Draw(shadow).ellipse((130, 335, 450, 390), fill=110)
    image = Image.new("RGB", mask.size, "#e8e4dc")
    image.paste("black", mask=shadow.filter(ImageFilter.GaussianBlur(10)))
    image.paste("#b03028", mask=mask)
    found = Perception()(image).saliency > 127
    assert iou(found, np.asarray(mask.resize(CANVAS_SIZE)) > 127) > 0.85
    assert found[182, 180] and not found[265, 190]


def test_patches_and_key_are_those_that_released_models_were_given(examples):
    """The figures are from 0.1.0."""
    percept = Perception()(Image.open(examples / "coffee.jpg"))
    np.testing.assert_allclose(
        percept.patches[3, 4, :6], [-0.2322, 0.1966, -0.2512, -0.4004, 0.4906, 1.6543], atol=2e-3
    )
    np.testing.assert_allclose(
        percept.key[:6], [0.13799, -0.00874, 0.0656, -0.07454, -0.06146, -0.07163], atol=2e-4
    )


def test_a_released_data_set_opens_with_the_new_source():
    assert json.loads((RELEASED / "dataset/dataset.json").read_text())["saliency"] == "dinov2-head-1"
    split = Split(RELEASED / "dataset", "val")
    assert split.perception == Perception() and not split.percept(0).heads.any()


@pytest.mark.parametrize(("folder", "step"), [("ecssd", 5), ("canvases", 2)])
def test_the_subject_matches_the_development_sets_masks(test_data, folder, step):
    scores = []
    for file in sorted((test_data / folder / "images").iterdir())[::step]:
        mask = Image.open(test_data / folder / "masks" / f"{file.stem}.png").convert("L").resize(CANVAS_SIZE)
        scores.append(iou(Perception()(read_photo(file).image).saliency > 127, np.asarray(mask) > 127))
    assert np.mean(scores) > 0.74
