"""RALF as a generator. With no neighbours it is the Autoreg baseline."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Bool, Float

from ralf_jax.decoding.rules import Rules
from ralf_jax.decoding.sampler import Samples, Sampling, decode
from ralf_jax.generators.interface import Batch, Scalars, Weights
from ralf_jax.generators.learner import Learned, Learner
from ralf_jax.generators.recipe import Recipe
from ralf_jax.layout.conditions import PAPER_TASKS, TASKS, UNKNOWN, Condition
from ralf_jax.layout.layouts import Layout
from ralf_jax.layout.serialisation import draw_wording
from ralf_jax.layout.tokens import ATTRIBUTES, BINS, BOX_ORDER, Vocabulary
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.precision import precision
from ralf_jax.models.ralf import Ralf


class RalfGenerator:
    def __init__(self, config: ModelConfig, labels: Sequence[str], recipe: Recipe) -> None:
        self.tasks = PAPER_TASKS if config.constraints == "sequence" else TASKS
        self.network = Ralf(config, Vocabulary(len(labels)))
        self._labels, self._recipe, self._learner = tuple(labels), recipe, Learner(self.network, recipe)

    def init(self, key: Array, batch: Batch, layouts: Layout) -> Learned:
        return self._learner.init(key, *batch)

    def update(self, state: Learned, batch: Batch, key: Array) -> tuple[Learned, Scalars]:
        if self.network.config.constraints == "sequence":
            key, lots = jax.random.split(key)
            batch = batch._replace(
                inputs=batch.inputs._replace(wording=draw_wording(lots, batch.inputs.condition))
            )
        return self._learner.step(state, lambda ralf: (self.loss(ralf(*batch, True), batch), None), key)[:2]

    def weights(self, state: Learned) -> Weights:
        return state.variables

    def sample(
        self, weights: Weights, inputs: Inputs, rules: Rules, keys: Array, sampling: Sampling
    ) -> Samples:
        with precision(self.network.config.precision):
            context: Any = self.network.apply(weights, inputs, method=Ralf.encode)
            return decode(self.network, weights, self._labels, context, rules, keys, sampling)

    def loss(self, logits: Float[Array, "batch n vocabulary"], batch: Batch) -> Float[Array, ""]:
        recipe, vocabulary, target = self._recipe, self.network.vocabulary, batch.target
        tokens = vocabulary.encode(target.labels, target.boxes)[:, 1:]
        wanted = jax.nn.one_hot(tokens, vocabulary.size)
        if recipe.bin_smoothing:
            spread = _spread(target, vocabulary, recipe.bin_smoothing)
            is_bin = (tokens >= vocabulary.label_count) & (tokens < vocabulary.pad)
            wanted = jnp.where(is_bin[..., None], spread, wanted)
        counted = tokens != vocabulary.pad
        if not recipe.learn_given:
            counted &= ~_given(batch.inputs.condition)[:, : tokens.shape[1]]
        losses = optax.softmax_cross_entropy(logits, optax.smooth_labels(wanted, recipe.label_smoothing))
        return (losses * counted).sum() / counted.sum().clip(1)


def _spread(target: Layout, vocabulary: Vocabulary, sigma: float) -> Float[Array, "batch n vocabulary"]:
    """A bell around each exact value, over its own field's bins. Rows of label tokens mean nothing."""
    bells = jax.nn.softmax(
        -0.5 * jnp.square((target.boxes[..., None] * BINS - 0.5 - jnp.arange(BINS)) / sigma)
    )
    rows = []
    for field in (0, *BOX_ORDER):
        first = vocabulary.first_id(field)
        rows.append(jnp.pad(bells[:, :, field], ((0, 0), (0, 0), (first, vocabulary.size - first - BINS))))
    return jnp.stack(rows, 2).reshape(len(bells), -1, vocabulary.size)


def _given(condition: Condition) -> Bool[Array, "batch n"]:
    label = (condition.labels != UNKNOWN) | ~condition.add_more[:, None]
    given = jnp.stack([label, *[condition.has_size] * 2, *[condition.has_box] * 2], -1)
    return given.reshape(len(given), given.shape[1] * ATTRIBUTES)
