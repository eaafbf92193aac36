"""What the training loop, evaluation and the Designer need of any generator."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from jaxtyping import Array, Float

from ralf_jax.decoding.rules import Rules
from ralf_jax.decoding.sampler import Samples, Sampling
from ralf_jax.layout.layouts import Layout
from ralf_jax.models.inputs import Inputs

State = Any  # a pytree that only its generator looks into
Weights = dict[str, Any]  # nested dicts of arrays
Scalars = dict[str, Float[Array, ""]]


class Batch(NamedTuple):
    inputs: Inputs
    target: Layout  # in decoding order; it may be padded to fewer slots than the model has


class Generator(Protocol):
    """Made from (ModelConfig, labels, Recipe). `update` and `sample` are pure, and their callers jit them."""

    @property
    def tasks(self) -> Sequence[str]:
        """Those of `data.tasks` that it can be trained and evaluated on."""

    def init(self, key: Array, batch: Batch, layouts: Layout) -> State:
        """`layouts` is the whole training split, for any tables to be fitted to."""

    def update(self, state: State, batch: Batch, key: Array) -> tuple[State, Scalars]:
        """One step. The scalars, of which one is "loss", are logged."""

    def weights(self, state: State) -> Weights:
        """What `sample` needs, and a model folder keeps."""

    def sample(
        self, weights: Weights, inputs: Inputs, rules: Rules, keys: Array, sampling: Sampling
    ) -> Samples:
        """`keys` is [canvases, candidates], and each candidate depends on its own key alone."""
