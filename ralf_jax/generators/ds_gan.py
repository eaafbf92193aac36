"""DS-GAN (Hsu et al., 2023): an LSTM, started from the canvas, runs over a "design sequence" of slots."""

from dataclasses import replace

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from ralf_jax.generators.adversarial import Adversarial, Heads, SlotEmbedding, SoftSlots
from ralf_jax.generators.slots import reordered
from ralf_jax.layout.element import LOGO, TEXT, UNDERLAY
from ralf_jax.layout.layouts import Layout
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.image_encoder import ImageEncoder
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layers import Linear

_CHANNELS = 32


class DsNetwork(nn.Module):
    config: ModelConfig
    label_count: int = 0

    @nn.compact
    def __call__(self, inputs: Inputs, start: SoftSlots, train: bool = False) -> SoftSlots:
        return Heads(self.label_count)(self.run(inputs, start, self.config.decoder_layers, train))

    @nn.nowrap
    def run(
        self, inputs: Inputs, slots: SoftSlots, depth: int, train: bool
    ) -> Float[Array, "n slots 2*width"]:
        """A bidirectional LSTM. A linear map of the canvas's cells gives each of its first cell states."""
        width = self.config.width
        grid = ImageEncoder(replace(self.config, image_layers=0), name="image_encoder").grid(
            inputs.images, train
        )
        states = Linear(2 * depth)(grid.reshape(len(grid), -1, width).swapaxes(1, 2)).astype(jnp.float32)
        x = SlotEmbedding(_CHANNELS)(slots).astype(jnp.float32)
        states = states.repeat(len(x) // len(grid), 0)
        for layer in range(depth):
            both = nn.Bidirectional(nn.RNN(nn.OptimizedLSTMCell(width)), nn.RNN(nn.OptimizedLSTMCell(width)))
            carries = [(states[..., 2 * layer + way], jnp.zeros((len(x), width))) for way in range(2)]
            x = both(x, initial_carry=carries)  # type: ignore[assignment]
        return x


class DsCritic(DsNetwork):
    @nn.compact
    def __call__(self, inputs: Inputs, slots: SoftSlots, train: bool = False) -> Float[Array, " layouts"]:  # type: ignore[override]
        x = self.run(inputs, slots, max(1, self.config.decoder_layers // 2), train)
        return jnp.tanh(Linear(1)(x[:, -1])[:, 0].astype(jnp.float32))


class DsGan(Adversarial):
    tasks = ("unconstrained",)
    generator_class, critic_class, loss_weights = DsNetwork, DsCritic, (1, 1, 1)

    @property
    def class_weights(self) -> Float[np.ndarray, " classes"]:
        return np.array([*(1 if name in (TEXT, UNDERLAY) else 0.8 for name in self.labels), 0.1], np.float32)

    def warm_up(self, progress: Float[Array, ""]) -> Float[Array, ""]:
        return (3 * progress).clip(0, 1)

    def arrange(self, target: Layout, key: Array) -> Layout:
        """Logos, texts by falling area, then the rest; an underlay follows the last element that it meets."""
        kinds = [{LOGO: 0, TEXT: 1, UNDERLAY: 3}.get(name, 2) for name in self.labels]
        kind, boxes = jnp.array([*kinds, 4])[target.labels], jnp.asarray(target.boxes)
        ranks = (kind - boxes[..., 2:].prod(-1) / 2).argsort(-1).argsort(-1)
        a, b = boxes[:, :, None], boxes[:, None]
        meets = (2 * abs(a - b)[..., :2] < (a + b)[..., 2:]).all(-1) & (kind < 3)[:, None]
        last = jnp.where(meets, ranks[:, None], -1).max(-1)
        return reordered(target, jnp.where((kind == 3) & (last >= 0), last + 0.5, ranks))
