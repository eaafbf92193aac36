"""What is known about a layout before it is generated. Every task is a pattern of known fields."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from ralf_jax.layout.element import TEXT, UNDERLAY
from ralf_jax.layout.relations import COVERS, INVERSES, KINDS

UNKNOWN = -1
# The paper calls the second and third C -> S + P and C + S -> P.
PAPER_TASKS = ("unconstrained", "labels", "sizes", "completion", "refinement", "relations")
TASKS = (*PAPER_TASKS, "mixed")


class Condition(NamedTuple):
    """Slot i describes the i-th element decoded. Known elements fill the first slots.

    Boxes are (cx, cy, w, h) in canvas fractions, and zero where they are not known.
    """

    labels: Int[np.ndarray, "... slots"]
    boxes: Float[np.ndarray, "... slots 4"]
    has_size: Bool[np.ndarray, "... slots"]
    has_box: Bool[np.ndarray, "... slots"]  # implies has_size
    rough: Float[np.ndarray, "... slots 4"]
    has_rough: Bool[np.ndarray, "... slots"]
    importance: Int[np.ndarray, "... slots"]  # rank among the elements of its label, from 0
    lengths: Float[np.ndarray, "... slots"]  # as in Layout
    relations: Bool[np.ndarray, "... slots slots kinds"]
    regions: Int[np.ndarray, "... slots"]
    aspect: Float[np.ndarray, "..."]  # the canvas's width over height
    add_more: Bool[np.ndarray, "..."]

    @property
    def exact(self) -> Bool[np.ndarray, "... slots 4"]:
        """Which fields of `boxes` are known."""
        return self.has_box[..., None] | (self.has_size[..., None] & (np.arange(4) >= 2))

    @classmethod
    def blank(cls, slots: int, aspect: float, add_more: bool = True) -> "Condition":
        return cls(
            labels=np.full(slots, UNKNOWN, np.int32),
            boxes=np.zeros((slots, 4), np.float32),
            has_size=np.zeros(slots, bool),
            has_box=np.zeros(slots, bool),
            rough=np.zeros((slots, 4), np.float32),
            has_rough=np.zeros(slots, bool),
            importance=np.full(slots, UNKNOWN, np.int32),
            lengths=np.zeros(slots, np.float32),
            relations=np.zeros((slots, slots, len(KINDS)), bool),
            regions=np.full(slots, UNKNOWN, np.int32),
            aspect=np.asarray(aspect, np.float32),
            add_more=np.asarray(add_more),
        )


def mutual_relations(condition: Condition) -> Bool[Array, "... slots slots kinds+1"]:
    """Each relation as both of its elements see it. The last kind is "is covered by"."""
    given, reverse = jnp.asarray(condition.relations), jnp.swapaxes(condition.relations, -2, -3)
    both = given[..., :COVERS] | reverse[..., INVERSES]
    return jnp.concatenate([both, given[..., COVERS:], reverse[..., COVERS:]], -1)


def decoding_order(names: Sequence[str], pinned: Sequence[bool], listed: Sequence[bool]) -> list[int]:
    """An order that a brief alone determines, for elements given most important first.

    Pins lead, so that the rest is arranged around them; then what is listed, then what is added.
    Within each group texts lead, and underlays come last, when what they cover is in place.
    """
    return sorted(
        range(len(names)),
        key=lambda i: (not pinned[i], not listed[i], names[i] == UNDERLAY, names[i] != TEXT),
    )


def importance(names: Sequence[str]) -> Int[np.ndarray, " n"]:
    return np.array([names[:i].count(name) for i, name in enumerate(names)], np.int32)
