"""What CGL-GAN and DS-GAN share: the random start, the matching loss, and the game with a critic."""

import abc
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from ralf_jax.decoding.rules import Rules
from ralf_jax.decoding.sampler import Samples, Sampling
from ralf_jax.generators.interface import Batch, Scalars, Weights
from ralf_jax.generators.learner import Learned, Learner
from ralf_jax.generators.recipe import Recipe
from ralf_jax.generators.slots import classes_of, to_samples
from ralf_jax.layout.boxes import from_edges, to_edges
from ralf_jax.layout.layouts import Layout
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layers import UNIFORM, Linear
from ralf_jax.vision.resnet import RESNET_18

_MATCHING = 2, 5, 2  # class, L1, GIoU
_CRITIC_SPEED = 10


class SoftSlots(NamedTuple):
    classes: Float[Array, "... slots labels+1"]  # logits or one-hot; the last class is "empty"
    boxes: Float[Array, "... slots 4"]


class SlotEmbedding(nn.Module):
    width: int

    @nn.compact
    def __call__(self, slots: SoftSlots) -> Float[Array, "batch slots width"]:
        x = nn.relu(nn.Conv(self.width, (3,), kernel_init=UNIFORM)(jnp.concatenate(slots, -1)))
        return nn.max_pool(x, (3,), padding="SAME")


class Heads(nn.Module):
    label_count: int

    @nn.compact
    def __call__(self, x: Float[Array, "batch slots width"]) -> SoftSlots:
        logits, boxes = (Linear(size)(x).astype(jnp.float32) for size in (self.label_count + 1, 4))
        return SoftSlots(logits, nn.sigmoid(boxes))


def generalised_iou(a: Float[Array, "... 4"], b: Float[Array, "... 4"]) -> Float[Array, "..."]:
    first, second = to_edges(a), to_edges(b)
    low, high = jnp.minimum(first, second), jnp.maximum(first, second)
    shared = (low[..., 2:] - high[..., :2]).clip(0).prod(-1)
    union = a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - shared
    hull = (high[..., 2:] - low[..., :2]).prod(-1)
    return shared / union.clip(1e-9) - (hull - union) / hull.clip(1e-9)


def assignment(costs: Float[Array, "n n"]) -> Int[Array, " n"]:
    """The column of each row."""
    rows, columns = optax.assignment.hungarian_algorithm(jnp.nan_to_num(costs))  # or it would never end
    return columns[jnp.argsort(rows)]


def matching_losses(
    made: SoftSlots, wanted: SoftSlots, class_weights: Float[np.ndarray, " classes"]
) -> Float[Array, "3"]:
    """The class, L1 and GIoU losses, once every slot is matched with one target, empty ones included."""
    pairs = made.boxes[:, :, None], wanted.boxes[:, None]
    chances = nn.softmax(made.classes) @ wanted.classes.swapaxes(1, 2)
    terms = -chances, abs(pairs[0] - pairs[1]).sum(-1), -generalised_iou(*pairs)
    costs = jax.lax.stop_gradient(jnp.stack(terms, -1) @ np.array(_MATCHING, np.float32))
    partners = jax.vmap(assignment)(costs)[..., None]
    classes, boxes = (jnp.take_along_axis(x, partners, 1) for x in wanted)
    entropy = jnp.average(optax.softmax_cross_entropy(made.classes, classes), weights=classes @ class_weights)
    overlap = generalised_iou(made.boxes, boxes)
    return jnp.stack([entropy, abs(made.boxes - boxes).sum(-1).mean(), 1 - overlap.mean()])


def critic_loss(real: Float[Array, " batch"], fake: Float[Array, " batch"]) -> Float[Array, ""]:
    """A score says how fake a layout looks, from -1 to 1."""
    return real.mean() + nn.relu(1 - fake).mean()


def _hardened(made: SoftSlots) -> SoftSlots:
    """One-hot classes, which pass the gradient straight through to the probabilities."""
    soft = nn.softmax(made.classes)
    hard = nn.one_hot(soft.argmax(-1), soft.shape[-1])
    return made._replace(classes=hard + soft - jax.lax.stop_gradient(soft))


class GameState(NamedTuple):
    generator: Learned
    critic: Learned
    step: Int[Array, ""]


class Adversarial(abc.ABC):
    """Both networks are called with (inputs, slots, train), and take several sets of slots for a canvas."""

    tasks: Sequence[str]
    generator_class: Any
    critic_class: Any
    loss_weights: tuple[float, float, float]

    def __init__(self, config: ModelConfig, labels: Sequence[str], recipe: Recipe) -> None:
        self.config, self.labels, self._steps = config, tuple(labels), recipe.steps
        self._generator = Learner(self.generator_class(config, len(labels)), recipe)
        plain = replace(config, resnet=RESNET_18, neighbours=0)
        # Muon would keep growing the critic's weights, until its tanh saturates and teaches nothing.
        faster = replace(recipe, rate=_CRITIC_SPEED * recipe.rate, muon_rate=0.0, stairs=2 * recipe.stairs)
        self._critic = Learner(self.critic_class(plain), faster)

    @property
    def class_weights(self) -> Float[np.ndarray, " classes"]:
        """Of the loss, and also the chances of the random start."""
        return np.ones(len(self.labels) + 1, np.float32)

    @abc.abstractmethod
    def warm_up(self, progress: Float[Array, ""]) -> Float[Array, ""]:
        """How much the critic counts."""

    @abc.abstractmethod
    def arrange(self, target: Layout, key: Array) -> Layout:
        """Real layouts in the order that the critic sees."""

    def start(self, inputs: Inputs, keys: Array) -> SoftSlots:
        """Random slots for each of `keys`, which is [canvases, candidates]."""

        def draw(key: Array) -> SoftSlots:
            first, second = jax.random.split(key)
            classes = jax.random.categorical(first, np.log(self.class_weights), shape=(self.config.slots,))
            corners = jnp.sort(0.5 + 0.15 * jax.random.normal(second, (self.config.slots, 2, 2)), 1)
            boxes = from_edges(corners.reshape(-1, 4))
            return SoftSlots(nn.one_hot(classes, len(self.class_weights)), jnp.asarray(boxes))

        return jax.vmap(draw)(keys.ravel())

    def finish(self, made: SoftSlots, inputs: Inputs, keys: Array) -> SoftSlots:
        """The slots in the order that they are returned."""
        return made

    def init(self, key: Array, batch: Batch, layouts: Layout) -> GameState:
        first, second = jax.random.split(key)
        start = jax.jit(self.start)(batch.inputs, jax.random.split(key, (len(batch.target.labels), 1)))
        generator = self._generator.init(first, batch.inputs, start)
        return GameState(generator, self._critic.init(second, batch.inputs, start), jnp.int32(0))

    def update(self, state: GameState, batch: Batch, key: Array) -> tuple[GameState, Scalars]:
        inputs, keys, share = batch.inputs, jax.random.split(key, 5), self.warm_up(state.step / self._steps)
        target = self.arrange(batch.target.padded(self.config.slots), keys[0])
        classes = nn.one_hot(classes_of(target, len(self.labels)), len(self.labels) + 1)
        real = SoftSlots(classes, jnp.asarray(target.boxes))
        start = self.start(inputs, jax.random.split(keys[1], (len(classes), 1)))

        def fool(generator: Any) -> tuple[Array, tuple[SoftSlots, Array]]:
            made = generator(inputs, start, True)
            matching = matching_losses(made, real, self.class_weights) @ jnp.array(self.loss_weights)
            fake = _hardened(made)
            scores = self._critic.run(state.critic.variables, lambda c: c(inputs, fake, True), keys[2])
            return matching + share * scores.mean(), (fake, matching)

        generator, scalars, (fake, matching) = self._generator.step(state.generator, fool, keys[3])

        def judge(critic: Any) -> tuple[Array, Array]:
            both = jax.tree.map(lambda *x: jnp.stack(x, 1).reshape(-1, *x[0].shape[1:]), real, fake)
            loss = critic_loss(*critic(inputs, both, True).reshape(-1, 2).T)
            return share * loss, loss

        critic, _, loss = self._critic.step(state.critic, judge, keys[4])
        return GameState(generator, critic, state.step + 1), {**scalars, "matching": matching, "critic": loss}

    def weights(self, state: GameState) -> Weights:
        return state.generator.variables

    def sample(
        self, weights: Weights, inputs: Inputs, rules: Rules, keys: Array, sampling: Sampling
    ) -> Samples:
        start = self.start(inputs, keys)
        made = self.finish(self._generator.run(weights, lambda network: network(inputs, start)), inputs, keys)
        return to_samples(made.classes.argmax(-1), made.boxes, len(self.labels), rules)
