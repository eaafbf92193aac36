from dataclasses import replace

import jax
import numpy as np
import pytest

from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.layout.tokens import Vocabulary
from ralf_jax.models.config import PAPER
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layout_encoder import LayoutEncoder
from ralf_jax.models.ralf import Ralf


def count(tree):
    return sum(leaf.size for leaf in jax.tree.leaves(tree))


def parameters(config):
    images = {"pixels": np.zeros((1, 350, 240, 4), np.uint8)}
    inputs = Inputs(images, np.zeros((1, 16, 256)), np.ones((1, 16), bool), stack([Condition.blank(10, 1)]))
    return jax.eval_shape(Ralf(config, Vocabulary(3)).init, jax.random.key(0), inputs, Layout.empty(1, 10))[
        "params"
    ]


def test_the_paper_preset_has_the_published_sizes():
    found = parameters(PAPER)
    published = {
        "image_encoder": 23_511_168 + 1_508_352 + 4_738_560,
        "fusion": 526_080 + 525_056 + 526_080,
        "constraint_encoder": 4_878_848,
        "decoder": 6_586_368,
    }
    for name, size in published.items():
        assert count(found[name]) == size, name
    assert count(found) == 42_800_514
    encoder = jax.eval_shape(LayoutEncoder(3, 256, 4).init, jax.random.key(0), Layout.empty(1, 10))
    assert count(encoder) == 1_454_080


def test_without_retrieval_it_is_the_size_of_autoreg():
    assert count(parameters(replace(PAPER, neighbours=0))) == pytest.approx(41.22e6, rel=0.01)


def test_a_layouts_features_ignore_its_order_and_padding():
    layout = Layout.of([0, 1, 2], np.random.default_rng(0).random((3, 4)))
    encoder = LayoutEncoder(3, 16, 1)
    weights = encoder.init(jax.random.key(0), stack([layout]))
    turned, moved = Layout.of(*layout.take([2, 0, 1]), slots=7), layout._replace(boxes=layout.boxes / 2)
    features = [encoder.apply(weights, stack([each])) for each in (layout, turned, moved)]
    np.testing.assert_allclose(features[0], features[1], atol=1e-5)
    assert abs(features[0] - features[2]).max() > 0.01
