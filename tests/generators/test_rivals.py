"""Every generator, through the one interface."""

from dataclasses import replace

import jax
import numpy as np
import pytest

from ralf_jax.decoding.rules import rules_of
from ralf_jax.decoding.sampler import Sampling
from ralf_jax.evaluation.sampling import to_layouts
from ralf_jax.generators.interface import Batch
from ralf_jax.generators.model import make_generator
from ralf_jax.generators.recipe import Recipe
from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.models.config import SMALL
from ralf_jax.models.inputs import Inputs
from ralf_jax.training.config import load_config

LABELS = ("logo", "text", "underlay")
KEY = jax.random.key(0)
TOY = replace(
    SMALL, slots=2, width=32, heads=2, hidden=32, image_layers=0, decoder_layers=1, neighbours=0, cues=False
)
TOY = replace(TOY, constraint_layers=0)


def size(tree):
    return sum(leaf.size for leaf in jax.tree.leaves(tree)) / 1e6


def at_paper_size(*overrides):
    """The generator, a batch, and the shapes of its state."""
    config = load_config("paper", [*overrides, ("recipe.pretrained", "false")])
    k, pixels = config.model.neighbours, {"pixels": np.zeros((1, 350, 240, 4), np.uint8)}
    inputs = Inputs(pixels, np.zeros((1, k, 256)), np.ones((1, k), bool), stack([Condition.blank(10, 1)]))
    batch = Batch(inputs, stack([Layout.of([1], [0.5] * 4, slots=10)]))
    generator = make_generator(config.generator, config.model, LABELS, config.recipe)
    return generator, batch, jax.eval_shape(lambda: generator.init(KEY, batch, batch.target))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cgl_gan", "ds_gan", "icvt", "layout_dm"])
def test_in_bfloat16_a_step_keeps_the_types_of_its_state_and_sampling_traces(name):
    shallow = ("model.image_layers", "1"), ("model.decoder_layers", "2"), ("model.precision", "bfloat16")
    generator, batch, state = at_paper_size(("generator", name), *shallow)
    after = jax.eval_shape(generator.update, state, batch, KEY)[0]
    assert [(x.shape, x.dtype) for x in jax.tree.leaves(after)] == [
        (x.shape, x.dtype) for x in jax.tree.leaves(state)
    ]
    given = batch.inputs, stack([rules_of(Condition.blank(10, 1))]), jax.random.split(KEY, (1, 3)), Sampling()
    assert jax.eval_shape(generator.sample, generator.weights(state), *given).boxes.shape == (1, 3, 10, 4)


@pytest.mark.parametrize(
    ("name", "published"),
    [("cgl_gan", [41, 22.88]), ("ds_gan", [30, 14.27]), ("icvt", [50]), ("layout_dm", [43])],
)
def test_at_paper_size_each_has_the_parameters_of_table_1(name, published):
    networks = at_paper_size(("generator", name))[2][: len(published)]
    assert [size(each.variables["params"]) for each in networks] == pytest.approx(published, rel=0.05)


@pytest.mark.parametrize(("width", "published"), [(128, 2.55), (768, 38.82)])
def test_the_decoder_has_the_parameters_of_table_g(width, published):
    params = at_paper_size(("model.decoder_width", str(width)))[2].variables["params"]
    assert size([params["decoder"], params["widen"]]) == pytest.approx(published, rel=0.02)


def toy(subject_on_top, condition=None):
    """The subject fills one half of the canvas, and a text goes in the other."""
    count = len(subject_on_top)
    maps = np.zeros((count, 32, 32, 2), "f4")
    maps[..., 0] = ((np.arange(32) < 16) == subject_on_top[:, None])[..., None]
    images = {"patches": np.zeros((count, 8, 8, 16), "f4"), "maps": maps}
    conditions = stack([condition or Condition.blank(2, 1)] * count)
    layouts = [Layout.of([1], [0.5, 0.8 if top else 0.2, 0.6, 0.2], slots=2) for top in subject_on_top]
    inputs = Inputs(images, np.zeros((count, 0, 64), "f4"), np.zeros((count, 0), bool), conditions)
    return Batch(inputs, stack(layouts))


def trained(name, steps):
    recipe = Recipe(steps, rate=3e-3, clip=1.0, schedule="linear", label_smoothing=0.0)
    generator, batch = make_generator(name, TOY, LABELS, recipe), toy(np.arange(16) % 2 == 0)
    state, update = generator.init(KEY, batch, batch.target), jax.jit(generator.update)
    for step in range(steps):
        state, _ = update(state, batch, jax.random.key(step))
    sampler = jax.jit(generator.sample)

    def sample(condition):
        inputs, rules = toy(np.array([True, False]), condition).inputs, stack([rules_of(condition)] * 2)
        found = sampler(generator.weights(state), inputs, rules, jax.random.split(KEY, (2, 16)), Sampling())
        return to_layouts(*jax.device_get((found.labels, found.boxes)))

    return sample


@pytest.mark.parametrize("name", ["autoreg", "cgl_gan", "ds_gan", "icvt", "layout_dm"])
@pytest.mark.slow
def test_each_learns_to_put_the_text_where_the_subject_is_not(name):
    sample = trained(name, 300)
    layouts = sample(Condition.blank(2, 1))
    wanted = np.array([[0.5, 0.8, 0.6, 0.2], [0.5, 0.2, 0.6, 0.2]])[:, None]
    right = (layouts.labels == [1, -1]).all(-1) & (abs(layouts.boxes[:, :, 0] - wanted).max(-1) < 0.08)
    assert right.mean(1).min() >= 0.8

    if name == "layout_dm":  # it has seen no condition, and no logo
        condition = Condition.blank(2, 1, add_more=False)
        condition.labels[0], condition.has_size[0], condition.boxes[0, 2:] = 0, True, (0.3, 0.1)
        clamped = sample(condition)
        assert (clamped.labels == [0, -1]).all()
        np.testing.assert_allclose(clamped.boxes[:, :, 0, 2:], np.full((2, 16, 2), (0.3, 0.1)), atol=1e-6)
