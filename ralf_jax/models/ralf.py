"""The RALF network (Sec. 3.2 and Figure 2 of Horita et al., CVPR 2024).

f_I     = E(I, S)                  image_encoder.py
f_L     = F(retrieved layouts)     layout_encoder.py; it is frozen, so its features are an input here
f_R     = [f_I, f_C, f_L]          fusion.py (Eq. 2)
f_const = the encoded constraints  constraint_encoder.py
Z       ~ decoder(f_R, f_const)    decoder.py (Eq. 1)
"""

from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import Layout
from ralf_jax.layout.tokens import ATTRIBUTES, BINS, Vocabulary
from ralf_jax.models.constraint_encoder import ConstraintEncoder, SequenceEncoder
from ralf_jax.models.cues import field_cues, sequence_cues
from ralf_jax.models.decoder import Decoder
from ralf_jax.models.fusion import CanvasReader
from ralf_jax.models.image_encoder import visible
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layers import NORMAL, KeyValues, Linear


class Context(NamedTuple):
    """All that decoding needs and that no token changes. It is made once for a canvas."""

    memory: list[KeyValues]  # for each decoder layer
    present: Bool[Array, "batch m"]
    slots: Float[Array, "batch slots width"]  # for the cues; zero for a sequence, which has no token for each
    condition: Condition  # as the network is told it
    enforced: Condition  # as the masks hold it
    maps: Float[Array, "batch 32 32 maps"]  # for the cues; empty without them
    embedding: Float[Array, "vocabulary width"]
    output: Float[Array, "vocabulary width"]


class Ralf(CanvasReader):
    vocabulary: Vocabulary

    def setup(self) -> None:
        super().setup()
        width = self.config.decoder_width or self.config.width
        self.widen = Linear(width) if width != self.config.width else lambda x: x  # Table G
        encoder = SequenceEncoder if self.config.constraints == "sequence" else ConstraintEncoder
        self.constraint_encoder = encoder(self.config, self.vocabulary)
        self.decoder = Decoder(replace(self.config, width=width), self.vocabulary)
        self.cues = field_cues(self.vocabulary.label_count)
        self.offsets = self.param("offsets", NORMAL, (2,))  # they tell f_R from f_const

    def __call__(
        self, inputs: Inputs, target: Layout, train: bool = False
    ) -> Float[Array, "batch n vocabulary"]:
        """The logits of P(Z_t | Z_<t, I, S) in Eq. 1, for each token. The target may have fewer slots."""
        context = self.encode(inputs, train)
        tokens = self.vocabulary.encode(target.labels, target.boxes)[:, :-1]
        hidden, _ = self.advance(context, tokens, 0, None, train)
        logits = hidden @ context.output.T
        if self.config.cues:
            logits += sequence_cues(
                self.cues, self.vocabulary, hidden, target, context.condition, context.maps
            )
        return logits

    def encode(self, inputs: Inputs, train: bool = False) -> Context:
        """The decoder's memory is f_R with f_const after it."""
        augmented, present = self.read_canvas(inputs, train)
        constraints, listed = self.constraint_encoder(inputs, train)
        memory = jnp.concatenate([augmented + self.offsets[0], constraints + self.offsets[1]], 1)
        return Context(
            memory=self.decoder.read(self.widen(memory)),
            present=jnp.concatenate([present, listed], 1),
            slots=self.widen(constraints[:, 1:]) * (1 if self.config.constraints == "slots" else 0),
            condition=jax.tree.map(jnp.asarray, inputs.condition),
            enforced=jax.tree.map(jnp.asarray, inputs.enforced),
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
        """The decoder's states for `tokens`, which begin at position `start` of Z, and its new caches."""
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
