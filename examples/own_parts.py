"""A fusion module and a generator of one's own. Neither needs a change to the package.

ralf train --config examples/own_parts.py --workdir runs/gated
ralf train --config examples/own_parts.py --config.generator=Regressor --workdir runs/regressor
"""

from collections.abc import Sequence

import flax.linen as nn
import jax.numpy as jnp
import optax
from jaxtyping import Array
from ml_collections import ConfigDict
from ralf_jax.configs import tiny

from ralf_jax.decoding.rules import Rules
from ralf_jax.decoding.sampler import Samples, Sampling
from ralf_jax.generators.interface import Batch, Scalars, Weights
from ralf_jax.generators.learner import Learned, Learner
from ralf_jax.generators.recipe import Recipe
from ralf_jax.generators.slots import classes_of, each_candidate, to_samples
from ralf_jax.layout.layouts import Layout
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.fusion import CanvasReader, Tokens
from ralf_jax.models.inputs import Inputs


class GatedFusion(nn.Module):
    """Each cell takes as much as it likes of its neighbours' mean."""

    config: ModelConfig

    @nn.compact
    def __call__(self, image: Array, neighbours: Array, present: Array, train: bool) -> Tokens:
        mean = (neighbours * present[..., None]).sum(1) / present.sum(1, keepdims=True).clip(1)
        gate = nn.sigmoid(nn.Dense(self.config.width)(image))
        return image + gate * nn.Dense(self.config.width)(mean)[:, None], jnp.ones(image.shape[:2], bool)


class Network(CanvasReader):
    label_count: int

    @nn.compact
    def __call__(self, inputs: Inputs, train: bool = False) -> tuple[Array, Array]:
        tokens, present = self.read_canvas(inputs, train)
        summary = nn.relu(nn.Dense(64)(tokens)).mean(1, where=present[..., None])
        slots = nn.DenseGeneral((self.config.slots, self.label_count + 5))(summary)
        return slots[..., 4:], nn.sigmoid(slots[..., :4])


class Regressor:
    """Predicts every slot's class and box outright, so its candidates are all alike."""

    tasks = ("unconstrained",)

    def __init__(self, config: ModelConfig, labels: Sequence[str], recipe: Recipe) -> None:
        self.slots, self.label_count = config.slots, len(labels)
        self.learner = Learner(Network(config, len(labels)), recipe)

    def init(self, key: Array, batch: Batch, layouts: Layout) -> Learned:
        return self.learner.init(key, batch.inputs)

    def update(self, state: Learned, batch: Batch, key: Array) -> tuple[Learned, Scalars]:
        target = batch.target.padded(self.slots)

        def objective(network: Network) -> tuple[Array, None]:
            logits, boxes = network(batch.inputs, True)
            classes = classes_of(target, self.label_count)
            errors = optax.softmax_cross_entropy_with_integer_labels(logits, classes)
            return (errors + abs(boxes - target.boxes).sum(-1) * target.present).mean(), None

        return self.learner.step(state, objective, key)[:2]

    def weights(self, state: Learned) -> Weights:
        return state.variables

    def sample(
        self, weights: Weights, inputs: Inputs, rules: Rules, keys: Array, sampling: Sampling
    ) -> Samples:
        logits, boxes = (each_candidate(x, keys) for x in self.learner.run(weights, lambda net: net(inputs)))
        return to_samples(logits.argmax(-1), boxes, self.label_count, rules)


def get_config() -> ConfigDict:
    config = tiny.get_config()
    config.model.fusion = "GatedFusion"
    return config
