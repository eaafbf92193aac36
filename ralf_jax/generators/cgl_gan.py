"""CGL-GAN (Zhou et al., 2022): a Transformer turns random slots into a layout in one pass."""

from dataclasses import replace

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from ralf_jax.generators.adversarial import Adversarial, Heads, SlotEmbedding, SoftSlots, assignment
from ralf_jax.generators.slots import each_candidate, reordered
from ralf_jax.layout.conditions import UNKNOWN, Condition
from ralf_jax.layout.layouts import Layout
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.decoder import SetDecoder
from ralf_jax.models.fusion import CanvasReader
from ralf_jax.models.image_encoder import ImageEncoder
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layers import LayerNorm, Linear, with_positions


class CglNetwork(CanvasReader):
    label_count: int

    @nn.compact
    def __call__(self, inputs: Inputs, start: SoftSlots, train: bool = False) -> SoftSlots:
        (memory, present), decoder = self.read_canvas(inputs, train), SetDecoder(self.config)
        x = with_positions(SlotEmbedding(self.config.width)(start))
        return Heads(self.label_count)(decoder(x, decoder.read(memory), present, train))


class CglCritic(nn.Module):
    config: ModelConfig

    @nn.compact
    def __call__(self, inputs: Inputs, slots: SoftSlots, train: bool = False) -> Float[Array, " layouts"]:
        depths = {name: getattr(self.config, name) * 2 // 3 for name in ("image_layers", "decoder_layers")}
        config = replace(self.config, **depths)
        memory, decoder = ImageEncoder(config, name="image_encoder")(inputs.images, train), SetDecoder(config)
        x = with_positions(SlotEmbedding(config.width)(slots))
        x = decoder(x, decoder.read(memory), jnp.ones(memory.shape[:2], bool), train)
        return jnp.tanh(Linear(1)(LayerNorm()(x.reshape(len(x), -1)))[:, 0].astype(jnp.float32))


class CglGan(Adversarial):
    tasks = "unconstrained", "labels", "sizes", "completion", "refinement"
    generator_class, critic_class, loss_weights = CglNetwork, CglCritic, (2, 5, 2)

    def warm_up(self, progress: Float[Array, ""]) -> Float[Array, ""]:
        return ((6 * progress - 1) / 5).clip(0, 1)

    def arrange(self, target: Layout, key: Array) -> Layout:
        # Empty slots are shuffled too, or their places alone would give real layouts away.
        return reordered(target, jax.random.uniform(key, target.labels.shape))

    def start(self, inputs: Inputs, keys: Array) -> SoftSlots:
        """What is known overwrites the random slots, which are then shuffled."""
        random, (classes, boxes, known) = super().start(inputs, keys), self._told(inputs.condition, keys)
        slots = SoftSlots(
            jnp.where(classes.any(-1, keepdims=True), classes, random.classes),
            jnp.where(known, boxes, random.boxes),
        )
        ranks = jax.vmap(lambda key: jax.random.uniform(jax.random.fold_in(key, 2), (self.config.slots,)))
        return reordered(slots, ranks(keys.ravel()))

    def finish(self, made: SoftSlots, inputs: Inputs, keys: Array) -> SoftSlots:
        """The output is a set, so each given element's slot gets the element that answers it best."""
        classes, boxes, known = self._told(inputs.condition, keys)
        costs = (abs(made.boxes[:, :, None] - boxes[:, None]) * known[:, None]).sum(-1)
        costs -= 10 * nn.one_hot(made.classes.argmax(-1), classes.shape[-1]) @ classes.swapaxes(1, 2)
        return reordered(made, jax.vmap(assignment)(costs))

    def _told(self, condition: Condition, keys: Array) -> tuple[Array, Array, Array]:
        """For each candidate: one-hot classes, or zeros if free; boxes; and which of their fields count."""
        empty = jnp.where(condition.add_more, UNKNOWN, len(self.labels))[:, None]
        classes = jnp.where(condition.labels == UNKNOWN, empty, condition.labels)
        exact = condition.exact
        boxes = jnp.where(exact, condition.boxes, condition.rough)
        told = nn.one_hot(classes, len(self.labels) + 1), boxes, exact | condition.has_rough[..., None]
        return jax.tree.map(lambda x: each_candidate(x, keys), told)
