"""LayoutDM (Inoue et al., 2023), reading a canvas: discrete diffusion that masks and replaces tokens.

A token is one attribute of one slot: label, cx, cy, w or h. Its classes are PAD (0), then labels or bins,
and last MASK. The model learns without conditions, and serves each task by clamping what is known.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from ralf_jax.decoding.rules import Rules
from ralf_jax.decoding.sampler import Samples, Sampling
from ralf_jax.generators.interface import Batch, Scalars, Weights
from ralf_jax.generators.learner import Learned, Learner
from ralf_jax.generators.recipe import Recipe
from ralf_jax.generators.slots import each_candidate, shuffled, to_samples
from ralf_jax.layout.conditions import UNKNOWN, Condition
from ralf_jax.layout.layouts import Layout
from ralf_jax.layout.tokens import ATTRIBUTES
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.decoder import DecoderLayer, SetDecoder
from ralf_jax.models.fusion import CanvasReader
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layers import NORMAL, UNIFORM, KeyValues, Linear

STEPS, BINS, PAD = 50, 32, 0
_SEEN_ENOUGH = 10  # losses at every step, before steps are drawn by their importance

TokenIds = Int[Array, "n slots 5"]
Chances = Float[Array, "n slots 5 classes"]


class Diffusion:
    """The corruption, which stays within each attribute's own classes. Step 0 is the clean layout."""

    def __init__(self, label_count: int) -> None:
        self.mask, counts = max(label_count, BINS) + 1, np.array([label_count, *[BINS] * 4]) + 1
        self.own = np.arange(self.mask + 1) < counts[:, None]
        keep, masked = np.r_[1, np.linspace(0.999, 1e-4, STEPS)], np.r_[0, np.linspace(1e-4, 0.9, STEPS)]
        once = np.r_[1, keep[1:] / keep[:-1]], np.r_[0, 1 - (1 - masked[1:]) / (1 - masked[:-1])]
        self._so_far, self._once = (
            np.stack(np.broadcast_arrays(a[:, None], (1 - a - g)[:, None] / counts, g[:, None])).astype("f4")
            for a, g in ((keep, masked), once)
        )

    def corrupt(self, clean: Chances, t: Int[Array, " n"]) -> Chances:
        """q(x_t | x_0), which is linear in `clean`."""
        keep, replace, masked = jnp.asarray(self._so_far)[:, t, None, :, None]
        return keep * clean + (replace * self.own + masked * self._is_mask) * clean.sum(-1, keepdims=True)

    def posterior(self, clean: Chances, tokens: TokenIds, t: Int[Array, " n"]) -> Chances:
        """q(x_{t-1} | x_t, x_0), averaged over the chances of x_0."""
        earlier = self.corrupt(clean / self._likelihood(self._so_far, tokens, t).clip(1e-30), t - 1)
        return earlier * self._likelihood(self._once, tokens, t)

    def _likelihood(self, table: np.ndarray, tokens: TokenIds, t: Int[Array, " n"]) -> Chances:
        """The chance of `tokens`, coming from each class."""
        keep, replace, masked = jnp.asarray(table)[:, t, None, :, None]
        unmasked = (keep * nn.one_hot(tokens, self.mask + 1) + replace) * self.own
        return jnp.where((tokens == self.mask)[..., None], masked * self.own + self._is_mask, unmasked)

    @property
    def _is_mask(self) -> Bool[np.ndarray, " classes"]:
        return np.arange(self.mask + 1) == self.mask


class TimedLayer(DecoderLayer):
    """The step scales and shifts the norm before each attention."""

    @nn.compact
    def normed(self, index: int, x: Float[Array, "n tokens width"], extra: Any) -> Array:
        if index == 2:
            return self.norms[index](x)
        time = nn.Embed(STEPS, x.shape[-1], name=f"time_{index}")(extra - 1)
        scale, shift = jnp.split(Linear(2 * x.shape[-1], name=f"modulation_{index}")(nn.silu(time)), 2, -1)
        return nn.standardize(x, epsilon=1e-5) * (1 + scale[:, None]) + shift[:, None]


class Denoiser(CanvasReader):
    classes: int

    def setup(self) -> None:
        super().setup()
        width = self.config.width
        self.table = self.param("embedding", NORMAL, (ATTRIBUTES, self.classes, width))
        self.places = self.param("places", NORMAL, (self.config.slots, 1, width // 2))
        self.attributes = self.param("attributes", NORMAL, (1, ATTRIBUTES, width // 2))
        self.decoder = SetDecoder(self.config, TimedLayer)
        self.output = self.param("output", UNIFORM, (width, ATTRIBUTES * self.classes))

    def __call__(self, inputs: Inputs, tokens: TokenIds, t: Int[Array, " n"], train: bool = False) -> Chances:
        return self.logits(*self.encode(inputs, train), tokens, t, train)

    def encode(self, inputs: Inputs, train: bool) -> tuple[list[KeyValues], Bool[Array, "batch m"]]:
        memory, present = self.read_canvas(inputs, train)
        return self.decoder.read(memory), present

    def logits(
        self, memory: list[KeyValues], present: Array, tokens: TokenIds, t: Int[Array, " n"], train: bool
    ) -> Chances:
        """Of the clean tokens."""
        width = self.config.width
        positions = jnp.concatenate(jnp.broadcast_arrays(self.places, self.attributes), -1)
        x = (self.table[jnp.arange(ATTRIBUTES), tokens] + positions) * width**0.5
        x = self.decoder(x.reshape(len(x), -1, width), memory, present, train, t).reshape(x.shape)
        return jnp.einsum("nsaw,wac->nsac", x, self.output.reshape(width, ATTRIBUTES, -1))


def fit_bins(layouts: Layout) -> Float[np.ndarray, "4 bins"]:
    """Each attribute's k-means centres, rising. With too few distinct values, the last is repeated."""
    from scipy.cluster.vq import kmeans  # slow to import, and only training needs it

    rows = []
    for values in layouts.boxes[layouts.present].astype(float).T:
        centres = np.unique(
            kmeans(values, np.quantile(values, (np.arange(BINS) + 0.5) / BINS), thresh=1e-7)[0]
        )
        rows.append(np.pad(centres, (0, BINS - len(centres)), "edge"))
    return np.array(rows, np.float32)


def step_chances(squares: Float[Array, " steps"], seen: Float[Array, " steps"]) -> Float[Array, " steps"]:
    importance = jnp.where(seen.min() > _SEEN_ENOUGH, jnp.sqrt(squares) + 1e-4, 1)
    importance = importance.at[0].set(importance[1])  # the first step's term is of another kind
    return importance / importance.sum()


class DiffusionState(NamedTuple):
    learned: Learned
    bins: Float[Array, "4 bins"]
    squares: Float[Array, " steps"]  # a running mean of each step's squared variational term
    seen: Float[Array, " steps"]


class LayoutDm:
    tasks = "unconstrained", "labels", "sizes", "completion", "refinement"

    def __init__(self, config: ModelConfig, labels: Sequence[str], recipe: Recipe) -> None:
        self._slots, self._label_count, self.diffusion = config.slots, len(labels), Diffusion(len(labels))
        self._learner = Learner(Denoiser(config, self.diffusion.mask + 1), recipe)

    def init(self, key: Array, batch: Batch, layouts: Layout) -> DiffusionState:
        tokens = np.zeros((len(batch.target.labels), self._slots, ATTRIBUTES), np.int32)
        learned = self._learner.init(key, batch.inputs, tokens, tokens[:, 0, 0] + 1)
        return DiffusionState(learned, jnp.asarray(fit_bins(layouts)), jnp.zeros(STEPS), jnp.zeros(STEPS))

    def update(self, state: DiffusionState, batch: Batch, key: Array) -> tuple[DiffusionState, Scalars]:
        keys, chances = jax.random.split(key, 4), step_chances(state.squares, state.seen)
        target = shuffled(batch.target.padded(self._slots), keys[0])
        tokens = _tokens(target.labels, target.boxes, state.bins) * target.present[..., None]
        clean = nn.one_hot(tokens, self.diffusion.mask + 1)
        t = 1 + jax.random.choice(keys[1], STEPS, (len(tokens),), p=chances)
        noisy = _draw(self.diffusion.corrupt(clean, t), jax.random.uniform(keys[2], tokens.shape))

        def objective(network: Denoiser) -> tuple[Array, Array]:
            variational, auxiliary = self.terms(network(batch.inputs, noisy, t, True), clean, noisy, t)
            return ((variational + auxiliary) / (STEPS * chances[t - 1])).mean(), variational

        learned, scalars, variational = self._learner.step(state.learned, objective, keys[3])
        drawn = nn.one_hot(t - 1, STEPS)
        counts = drawn.sum(0)
        recent = jnp.square(variational) @ drawn / counts.clip(1)
        squares = state.squares + (1 - 0.9**counts) * (recent - state.squares)
        return DiffusionState(learned, state.bins, squares, state.seen + counts), scalars

    def terms(
        self, logits: Chances, clean: Chances, noisy: TokenIds, t: Int[Array, " n"]
    ) -> tuple[Float[Array, " n"], Float[Array, " n"]]:
        """The variational term, and the weighted cross-entropy of the clean tokens; each a mean by token."""
        logs = nn.log_softmax(jnp.where(self.diffusion.own, logits, -1e9))
        true, guessed = (self.diffusion.posterior(each, noisy, t) for each in (clean, jnp.exp(logs)))
        divergence = (true * (_log(true) - _log(guessed))).sum(-1).mean((1, 2))
        return divergence, -0.1 * (2 - t / STEPS) * (clean * logs).sum(-1).mean((1, 2))

    def weights(self, state: DiffusionState) -> Weights:
        return {"network": state.learned.variables, "bins": state.bins}

    def sample(
        self, weights: Weights, inputs: Inputs, rules: Rules, keys: Array, sampling: Sampling
    ) -> Samples:
        """It draws from the whole distribution, so of `sampling` only the temperature counts."""
        run, bins = partial(self._learner.run, weights["network"]), jnp.asarray(weights["bins"])
        memory = run(lambda network: network.encode(inputs, False))
        condition = jax.tree.map(lambda x: each_candidate(x, keys), inputs.enforced)
        given, known, favour = self._guidance(condition, bins)

        def denoise(index: Int[Array, ""], tokens: TokenIds) -> TokenIds:
            t = jnp.full(keys.size, STEPS - index)
            logits = run(lambda network: network.logits(*memory, tokens, t, False)) / sampling.temperature
            clean = nn.softmax(jnp.where(self.diffusion.own, logits, -1e9))
            luck = jax.vmap(lambda key: jax.random.uniform(jax.random.fold_in(key, index), given.shape[1:]))
            drawn = _draw(self.diffusion.posterior(clean, tokens, t) * favour, luck(keys.ravel()))
            return jnp.where(known, given, drawn)

        tokens = jax.lax.fori_loop(0, STEPS, denoise, jnp.where(known, given, self.diffusion.mask))
        classes = jnp.where((tokens != PAD).all(-1), tokens[..., 0] - 1, self._label_count)
        boxes = jnp.where(condition.exact, condition.boxes, bins[jnp.arange(4), tokens[..., 1:] - 1])
        return to_samples(classes, boxes, self._label_count, rules, STEPS)

    def _guidance(
        self, condition: Condition, bins: Array
    ) -> tuple[TokenIds, Bool[Array, "n slots 5"], Chances]:
        """The tokens that are given, which those are, and a factor on the chance of each class."""
        listed = (condition.labels != UNKNOWN)[..., None]
        given = _tokens(condition.labels, condition.boxes, bins) * listed
        known = jnp.concatenate([listed, condition.exact], -1) | (
            ~listed & ~condition.add_more[:, None, None]
        )
        near = (abs(condition.rough[..., None] - bins) < 0.1) & condition.has_rough[..., None, None]
        near = jnp.pad(near, ((0, 0), (0, 0), (1, 0), (1, self.diffusion.mask - BINS)))
        return given, known, jnp.exp(3.0 * near).at[..., PAD].multiply(~listed)


def _tokens(labels: Any, boxes: Any, bins: Float[Array, "4 bins"]) -> TokenIds:
    return 1 + jnp.concatenate([labels[..., None], abs(boxes[..., None] - bins).argmin(-1)], -1)


def _draw(chances: Chances, luck: Float[Array, "n slots 5"]) -> TokenIds:
    """One uniform number for each token, which is far cheaper than a Gumbel for each class."""
    sums = chances.cumsum(-1)
    return ((sums >= luck[..., None] * sums[..., -1:]) & (chances > 0)).argmax(-1)


def _log(chances: Chances) -> Chances:
    return jnp.log(chances.clip(1e-30))
