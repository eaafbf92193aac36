"""The paper's tokens: five for each element, in the order label, w, h, cx, cy."""

from dataclasses import dataclass

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from ralf_jax.layout.boxes import Tensor
from ralf_jax.layout.layouts import EMPTY

BINS = 128
ATTRIBUTES = 5
BOX_ORDER = (2, 3, 0, 1)  # which of (cx, cy, w, h) each token after the label holds; its own inverse


def to_bins(values: Float[Tensor, "..."]) -> Int[Array, "..."]:
    """Bins are closed on the right."""
    return (jnp.ceil(values * BINS) - 1).clip(0, BINS - 1).astype(jnp.int32)


def from_bins(bins: Int[Tensor, "..."]) -> Float[Array, "..."]:
    return (jnp.asarray(bins) + 0.5) / BINS


@dataclass(frozen=True)
class Vocabulary:
    """Ids run: labels, cx bins, cy bins, w bins, h bins, PAD, BOS, EOS."""

    label_count: int

    @property
    def pad(self) -> int:
        return self.label_count + 4 * BINS

    @property
    def bos(self) -> int:
        return self.pad + 1

    @property
    def eos(self) -> int:
        return self.pad + 2

    @property
    def size(self) -> int:
        return self.pad + 3

    def first_id(self, field: int) -> int:
        """Where the bins of cx, cy, w or h (0 to 3) start."""
        return self.label_count + field * BINS

    def box_ids(self, boxes: Float[Tensor, "... 4"]) -> Int[Array, "... 4"]:
        return to_bins(boxes) + self.label_count + BINS * jnp.arange(4)

    def encode(
        self, labels: Int[Tensor, "... slots"], boxes: Float[Tensor, "... slots 4"]
    ) -> Int[Array, "... 1+5*slots"]:
        """BOS, the elements, EOS if there is room, then PAD."""
        labels = jnp.asarray(labels)
        tokens = jnp.concatenate([labels[..., None], self.box_ids(boxes)[..., BOX_ORDER]], -1)
        tokens = tokens.reshape(*labels.shape[:-1], -1)
        past_end = jnp.arange(tokens.shape[-1]) - ATTRIBUTES * (labels != EMPTY).sum(-1, keepdims=True)
        tokens = jnp.where(past_end < 0, tokens, jnp.where(past_end == 0, self.eos, self.pad))
        return jnp.concatenate([jnp.full_like(tokens[..., :1], self.bos), tokens], -1)

    def decode(
        self, tokens: Int[Tensor, "... 1+5*slots"]
    ) -> tuple[Int[Array, "... slots"], Float[Array, "... slots 4"]]:
        """Labels and boxes of a well-formed sequence."""
        rows = jnp.asarray(tokens)[..., 1:].reshape(*tokens.shape[:-1], -1, ATTRIBUTES)
        present = rows[..., 0] < self.label_count
        boxes = from_bins((rows[..., 1:][..., BOX_ORDER] - self.label_count) % BINS)
        return jnp.where(present, rows[..., 0], EMPTY), boxes * present[..., None]
