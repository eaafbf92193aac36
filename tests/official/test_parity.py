"""Imported models against the official code's outputs, on synthetic weights."""

from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest
from flax.traverse_util import flatten_dict
from PIL import Image

from ralf_jax.decoding.rules import rules_of
from ralf_jax.decoding.sampler import Sampling
from ralf_jax.evaluation.fid_network import FidNetwork
from ralf_jax.evaluation.sampling import to_layouts
from ralf_jax.generators.interface import Batch
from ralf_jax.generators.model import Model
from ralf_jax.generators.released import TASK_NAMES
from ralf_jax.layout.conditions import PAPER_TASKS
from ralf_jax.layout.layouts import stack
from ralf_jax.layout.tokens import Vocabulary
from ralf_jax.models.inputs import Inputs
from tests.official_cases import CASES, GOLDEN, INPUTS, LABELS, case, layout, posed

LOGITS, FEATURES = np.load(GOLDEN / "logits.npz"), np.load(GOLDEN / "features.npz")
PYRAMID = "image_encoder/pyramid/"
OUR_NAMES = {
    **{
        f"encoder.extractor.body.{name}": f"{PYRAMID}backbone/{name}"
        for name in ("conv1", "bn1", "layer1", "layer2", "layer3", "layer4")
    },
    **{
        f"encoder.extractor.{name}": f"{PYRAMID}Conv_{at}"
        for at, name in enumerate(("fpn_conv11_4", "fpn_conv11_5", "proj", "fpn_conv33"))
    },
    "transformer_encoder": "image_encoder/transformer",
    "layout_adapter": "fusion/neighbour_mlp",
    "attn": ("fusion/Attention", "fusion/LayerNorm"),
    "head": "fusion/output_mlp",
    "user_const_encoder.emb": "constraint_encoder/embedding",
    "user_const_encoder.encoder": "constraint_encoder/transformer",
    "task_emb": "offsets",
    "decoder.emb": "decoder/embedding",
    "decoder.transformer": "decoder/layers",
    "decoder.head": ("decoder/norm", "decoder/output"),
    "all": "",
}


@pytest.fixture(scope="module")
def ralf(imported):
    """The synthetic weights are the same for every task, so one model and its programs serve all."""
    model = Model.load(imported / "models/ralf_uncond_pku10")
    return replace(model, trained_on=replace(model.trained_on, tasks=PAPER_TASKS))


def batch_of(model, task, names):
    conditions, wording, targets = stack([posed(task, name) for name in names])
    pixels = [
        np.dstack([Image.open(GOLDEN / INPUTS[name][kind]) for kind in ("canvas", "saliency")])
        for name in names
    ]
    k = model.config.neighbours
    features, rows = np.zeros((len(names), 0, 256), "f4"), np.arange(len(names) * k).reshape(len(names), k)
    if k:
        features = model.neighbours(
            stack([layout(each) for n in names for each in INPUTS[n]["neighbours"]]), rows
        )
    return Batch(
        Inputs({"pixels": np.stack(pixels)}, features, rows >= 0, conditions, wording=wording), targets
    )


def padded(batch):
    wording = batch.inputs.wording
    longest = np.full_like(wording.length, wording.length.max())
    return batch._replace(inputs=batch.inputs._replace(wording=wording._replace(length=longest)))


@partial(jax.jit, static_argnums=0)
def forward(generator, weights, batch):
    return generator.network.apply(weights, *batch)


@partial(jax.jit, static_argnums=0)
def backward(generator, weights, batch):
    def loss(params):
        return generator.loss(generator.network.apply({**weights, "params": params}, *batch), batch)

    return jax.value_and_grad(loss)(weights["params"])


def assert_logits(found, wanted):
    """Past the end token, `b` has no targets."""
    for own, theirs, rows in zip(found, wanted, (50, 21), strict=True):
        np.testing.assert_allclose(own[:rows], theirs[:rows], rtol=0, atol=3e-4)


@pytest.mark.parametrize("task", PAPER_TASKS)
def test_logits_alone_and_in_a_padded_batch(ralf, task):
    batch, name = batch_of(ralf, task, "ab"), f"ralf_{TASK_NAMES[task]}"
    assert_logits(forward(ralf.generator, ralf.weights, batch), LOGITS[name])
    together = forward(ralf.generator, ralf.weights, padded(batch))
    assert_logits(together, [LOGITS[name][0], LOGITS.get(f"{name}_b_padded", LOGITS[name][1])])
    assert ralf.generator.loss(together, batch) == pytest.approx(case(task, "batch")["loss"], abs=1e-4)


def test_autoregs_logits(imported):
    model = Model.load(imported / "models/autoreg_uncond_pku10")
    batch = batch_of(model, "unconstrained", "ab")
    logits = forward(model.generator, model.weights, batch)
    assert_logits(logits, LOGITS["autoreg_uncond"])
    wanted = CASES["autoreg"]["uncond"]["batch"]["loss"]
    assert model.generator.loss(logits, batch) == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("task", PAPER_TASKS)
def test_gradient_norms(ralf, task):
    names, key = ("ab", "batch") if task == "unconstrained" else ("aa", "a")
    loss, gradients = jax.device_get(backward(ralf.generator, ralf.weights, batch_of(ralf, task, names)))
    squares = {
        name: np.square(each).sum(dtype=float) for name, each in flatten_dict(gradients, sep="/").items()
    }
    norms = {
        theirs: np.sqrt(sum(square for name, square in squares.items() if name.startswith(ours)))
        for theirs, ours in OUR_NAMES.items()
    }
    assert loss == pytest.approx(case(task, key)["loss"], abs=1e-4)
    # The norm of the two scalars is as small as 0.1, and is a sum that nearly cancels.
    assert norms == pytest.approx(case(task, key)["gradient_norms"], rel=1e-3, abs=3e-4)


@pytest.mark.parametrize("task", PAPER_TASKS[:-1])
def test_greedy_tokens(ralf, task):
    inputs = batch_of(ralf, task, "ab").inputs
    rules, keys = (
        stack([rules_of(posed(task, name)[0]) for name in "ab"]),
        jax.random.split(jax.random.key(0), (2, 1)),
    )
    samples = ralf.sample(inputs, rules, keys, Sampling(top_k=1))
    found = to_layouts(samples.labels[:, 0], samples.boxes[:, 0])
    for tokens, name in zip(Vocabulary(3).encode(found.labels, found.boxes).tolist(), "ab", strict=True):
        greedy = case(task, name)["greedy"]
        end = 5 * len(greedy["labels"]) + 1
        assert tokens[1:][:end] == greedy["tokens"][:end]


def test_fid_and_neighbour_features(imported, ralf):
    network = FidNetwork.load(imported / "fid/pku10.safetensors", LABELS)
    found = network.features(stack(list(map(layout, INPUTS["fid_layouts"]))))
    np.testing.assert_allclose(found, FEATURES["fid_features"], rtol=0, atol=1e-4)
    neighbours = batch_of(ralf, "unconstrained", "ab").inputs.neighbours
    np.testing.assert_allclose(neighbours, FEATURES["neighbour_features"], rtol=0, atol=1e-4)
