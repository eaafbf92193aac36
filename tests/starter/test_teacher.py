from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageDraw

from ralf_jax.layout.boxes import to_edges
from ralf_jax.poster.view import View
from ralf_jax.sources.real_layouts import RealLayout
from ralf_jax.starter.ads import draw_size
from ralf_jax.starter.real import restaged
from ralf_jax.starter.teacher import LABELS, teach
from ralf_jax.vision.perception import Perception


@pytest.fixture(scope="module")
def disc():
    photo, mask = Image.new("RGB", (900, 900), "#dddddd"), Image.new("L", (900, 900))
    ImageDraw.Draw(mask).ellipse((270, 270, 630, 630), 255)
    photo.paste("red", mask=mask)
    return View.of(photo, Perception.choose("pixels", "saliency", ["contrast"])(photo, mask))


def covered(saliency, boxes):
    taken = np.zeros(saliency.shape, bool)
    for left, top, right, bottom in (boxes * np.tile(saliency.shape[::-1], 2)).round().astype(int):
        taken[top:bottom, left:right] = True
    return saliency[taken].sum() / saliency.sum()


@pytest.mark.parametrize("seed", range(8))
def test_taught_layouts_keep_apart_and_off_the_subject_and_fill_their_underlays(disc, seed):
    rng = np.random.default_rng(seed)
    percept, layouts, houses = teach(replace(disc, size=draw_size(rng), is_sized=True), 3, 10, rng)
    assert len(layouts) == len(houses) == 3
    for layout in layouts:
        boxes = to_edges(layout.boxes[layout.present & (layout.labels != LABELS.index("underlay"))])
        assert boxes.min() > -1e-6 and boxes.max() < 1 + 1e-6
        assert covered(percept.saliency, boxes) < 0.15
        for underlay in to_edges(layout.boxes[layout.labels == LABELS.index("underlay")]):
            assert ((boxes - underlay) * [1, 1, -1, -1] > -1e-6).all(-1).any()
        for a, b in combinations(boxes, 2):
            assert (np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).min() < 1e-3


@pytest.mark.parametrize("top", [0.05, 0.6])
def test_a_subject_is_set_where_the_designer_left_room(disc, top):
    lines = np.array([[0.1, top, 0.9, top + 0.2], [0.1, top + 0.21, 0.7, top + 0.35]])
    real = RealLayout("a", "t", 1, lines, np.array([8.0, 12]), np.zeros((0, 4)), np.array([0.0, 0, 1, 1]))
    percept, (blocks, texts), _ = restaged(real, [disc], 10)
    np.testing.assert_allclose(
        to_edges(blocks.boxes[blocks.present]), [[0.1, top, 0.9, top + 0.35]], atol=1e-6
    )
    np.testing.assert_allclose(to_edges(texts.boxes[texts.present]), lines, atol=1e-6)
    assert covered(percept.saliency, lines) < 0.01 and (percept.saliency > 127).mean() > 0.08
