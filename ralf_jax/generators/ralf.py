"""RALF as a generator. With no neighbours it is the Autoreg baseline."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Array, Bool, Float

from ralf_jax.decoding.rules import Rules
from ralf_jax.decoding.sampler import Samples, Sampling, decode
from ralf_jax.generators.interface import Batch, Weights
from ralf_jax.generators.recipe import Recipe, optimizer
from ralf_jax.layout.conditions import UNKNOWN, Condition
from ralf_jax.layout.layouts import Layout
from ralf_jax.layout.tokens import ATTRIBUTES, BINS, BOX_ORDER, Vocabulary
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.precision import precision
from ralf_jax.models.ralf import Ralf
from ralf_jax.vision.resnet import pretrained_variables


class State(NamedTuple):
    variables: Weights
    optimizer: optax.OptState


class RalfGenerator:
    def __init__(self, config: ModelConfig, labels: Sequence[str], recipe: Recipe) -> None:
        self.network = Ralf(config, Vocabulary(len(labels)))
        self._labels, self._recipe, self._optimizer = tuple(labels), recipe, optimizer(recipe)

    def init(self, key: Array, batch: Batch) -> State:
        variables = jax.jit(self.network.init)(key, *batch)
        if self._recipe.torch_defaults:
            variables["params"] = _as_torch_starts(variables["params"])
        if self.network.config.image == "resnet" and self._recipe.pretrained:
            for collection, values in pretrained_variables(4).items():
                variables[collection]["image_encoder"]["pyramid"]["backbone"] = values
        return State(variables, jax.jit(self._optimizer.init)(variables["params"]))

    def update(self, state: State, batch: Batch, key: Array) -> tuple[State, dict[str, Float[Array, ""]]]:
        def objective(params: Any) -> tuple[Array, Any]:
            logits, changed = self.network.apply(
                {**state.variables, "params": params}, *batch, True, rngs=key, mutable="batch_stats"
            )
            return self.loss(logits, batch), changed

        params = state.variables["params"]
        with precision(self.network.config.precision):
            (loss, changed), gradients = jax.value_and_grad(objective, has_aux=True)(params)
        updates, moments = self._optimizer.update(gradients, state.optimizer, params)
        variables = {**changed, "params": optax.apply_updates(params, updates)}
        return State(variables, moments), {"loss": loss, "gradient_norm": optax.tree.norm(gradients)}

    def weights(self, state: State) -> Weights:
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


def _as_torch_starts(params: Weights) -> Weights:
    """A stock Transformer stack starts as copies of one layer, and a stock embedding with unit variance."""
    flat = flatten_dict(params, sep="/")

    def start(name: str) -> Array:
        first = re.sub(r"(layers|transformer/Attention|transformer/FeedForward)_\d+", r"\1_0", name)
        is_embedding = name.endswith("/embedding") and "/output/" not in name
        return flat[first] * (50 if is_embedding else 1)

    return unflatten_dict({name: start(name) for name in flat}, sep="/")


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
