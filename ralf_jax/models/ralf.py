"""The RALF network: Figure 2 of the paper."""

from dataclasses import replace
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import Layout
from ralf_jax.layout.tokens import ATTRIBUTES, BINS, BOX_ORDER, Vocabulary, from_bins, to_bins
from ralf_jax.models.constraint_encoder import ConstraintEncoder
from ralf_jax.models.cues import Cues
from ralf_jax.models.decoder import Decoder
from ralf_jax.models.fusion import CanvasReader
from ralf_jax.models.image_encoder import visible
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layers import NORMAL, KeyValues, Linear

_SHARED = {"variable_axes": {"params": None}, "split_rngs": {"params": False}}
_EachElement = nn.vmap(Cues, in_axes=(0, 0, 0, None, None), **_SHARED)  # type: ignore[arg-type]
_EachCanvas = nn.vmap(_EachElement, **_SHARED)  # type: ignore[arg-type]


class Context(NamedTuple):
    """All that decoding needs and that no token changes. It is made once for a canvas."""

    memory: list[KeyValues]  # for each decoder layer
    present: Bool[Array, "batch m"]
    slots: Float[Array, "batch slots width"]
    condition: Condition
    maps: Float[Array, "batch 32 32 2"]  # for the cues; empty without them
    embedding: Float[Array, "vocabulary width"]
    output: Float[Array, "vocabulary width"]


class Ralf(CanvasReader):
    vocabulary: Vocabulary

    def setup(self) -> None:
        super().setup()
        width = self.config.decoder_width or self.config.width
        self.widen = Linear(width) if width != self.config.width else lambda x: x
        self.constraint_encoder = ConstraintEncoder(self.config, self.vocabulary)
        self.decoder = Decoder(replace(self.config, width=width), self.vocabulary)
        self.cues = [_EachCanvas(field, self.vocabulary.label_count) for field in range(4)]
        self.offsets = self.param("offsets", NORMAL, (2,))

    def __call__(
        self, inputs: Inputs, target: Layout, train: bool = False
    ) -> Float[Array, "batch n vocabulary"]:
        """The logits of each of the target's tokens, given those before it. It may have fewer slots."""
        context, (batch, slots) = self.encode(inputs, train), target.labels.shape
        tokens = self.vocabulary.encode(target.labels, target.boxes)[:, :-1]
        hidden, _ = self.advance(context, tokens, 0, None, train)
        logits = hidden @ context.output.T
        if not self.config.cues:
            return logits
        hidden, logits = (x.reshape(batch, slots, ATTRIBUTES, -1) for x in (hidden, logits))
        places = jnp.broadcast_to(jnp.arange(slots), (batch, slots))
        seen = target._replace(boxes=from_bins(to_bins(target.boxes)))  # type: ignore[arg-type]
        seen = jax.tree.map(lambda x: jnp.repeat(x[:, None], slots, 1), seen)
        rows = [logits[:, :, 0]]
        for attribute, field in enumerate(BOX_ORDER, 1):
            terms = self.cues[field](hidden[:, :, attribute], places, seen, context.condition, context.maps)
            first = self.vocabulary.first_id(field)
            padding = ((0, 0), (0, 0), (first, self.vocabulary.size - first - BINS))
            rows.append(logits[:, :, attribute] + jnp.pad(terms, padding))
        return jnp.stack(rows, 2).reshape(batch, slots * ATTRIBUTES, -1)

    def encode(self, inputs: Inputs, train: bool = False) -> Context:
        tokens, present = self.read_canvas(inputs, train)
        constraints, listed = self.constraint_encoder(inputs.condition, train)
        memory = jnp.concatenate([tokens + self.offsets[0], constraints + self.offsets[1]], 1)
        return Context(
            memory=self.decoder.read(self.widen(memory)),
            present=jnp.concatenate([present, listed], 1),
            slots=self.widen(constraints[:, 1:]),
            condition=jax.tree.map(jnp.asarray, inputs.condition),
            maps=jnp.asarray(visible(inputs.images, self.config)["maps"] if self.config.cues else []),
            embedding=self.decoder.embedding() * self.decoder.config.width**0.5,
            output=self.decoder.output(),
        )

    def advance(
        self,
        context: Context,
        tokens: Int[Array, "sequences n"],
        start: Int[Array, ""] | int,
        caches: list[KeyValues] | None,
        train: bool = False,
    ) -> tuple[Float[Array, "sequences n width"], list[KeyValues]]:
        x = context.embedding[tokens]
        if self.config.cues:  # each step is also handed what is known of its own slot
            own = context.slots[:, (start + jnp.arange(tokens.shape[1])) // ATTRIBUTES]
            x += own.repeat(len(x) // len(own), 0)
        return self.decoder(x, start, caches, context.memory, context.present, train)

    def bin_logits(
        self,
        context: Context,
        hidden: Float[Array, "batch candidates width"],
        field: int,
        slot: Int[Array, ""],
        seen: Layout,
    ) -> Float[Array, "batch candidates bins"]:
        """One field's share of the logits. `seen` holds each candidate's tokens so far, as values."""
        first = self.vocabulary.first_id(field)
        logits = hidden @ context.output[first : first + BINS].T
        if self.config.cues:
            places = jnp.full(hidden.shape[:2], slot)
            logits += self.cues[field](hidden, places, seen, context.condition, context.maps)
        return logits
