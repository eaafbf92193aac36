"""Layouts as fixed-size arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np
from jaxtyping import Float, Int

from ralf_jax.layout.boxes import to_edges

EMPTY = -1

Tree = TypeVar("Tree")


class Layout(NamedTuple):
    """Elements fill the first slots. In stored layouts, those of one label come most important first."""

    labels: Int[np.ndarray, "... slots"]  # indices into a list of names, or EMPTY
    boxes: Float[np.ndarray, "... slots 4"]  # cx, cy, w, h in canvas fractions
    lengths: Float[np.ndarray, "... slots"]  # the content's width over height on one line; 0 if unknown

    @classmethod
    def of(cls, labels: Any, boxes: Any, lengths: Any = None, slots: int | None = None) -> "Layout":
        """One layout from its elements, padded to `slots`."""
        count = len(labels)
        layout = cls.empty(count if slots is None else slots)
        layout.labels[:count] = labels
        layout.boxes[:count] = np.reshape(boxes, (count, 4))
        layout.lengths[:count] = 0 if lengths is None else lengths
        return layout

    @classmethod
    def empty(cls, *shape: int) -> "Layout":
        return cls(np.full(shape, EMPTY, np.int32), np.zeros((*shape, 4), "f4"), np.zeros(shape, "f4"))

    @property
    def present(self) -> np.ndarray:
        return self.labels != EMPTY

    def take(self, index: Any) -> "Layout":
        """Indexes the leading axis: layouts of a batch, or elements of one layout."""
        return Layout(self.labels[index], self.boxes[index], self.lengths[index])

    def mirrored(self) -> "Layout":
        flipped = np.concatenate([1 - self.boxes[..., :1], self.boxes[..., 1:]], -1)
        return self._replace(boxes=flipped * self.present[..., None])

    def padded(self, slots: int) -> "Layout":
        """A batch of NumPy or JAX layouts, with empty slots added."""
        pad, extra = self.labels.__array_namespace__().pad, ((0, 0), (0, slots - self.labels.shape[1]))
        labels = pad(self.labels, extra, constant_values=EMPTY)
        return Layout(labels, pad(self.boxes, (*extra, (0, 0))), pad(self.lengths, extra))

    def relabelled(self, names: Sequence[str], wanted: Sequence[str]) -> "Layout":
        """Labels as indices into `wanted` instead of `names`. An element that it does not name is dropped."""
        ids = np.array(
            [*(wanted.index(name) if name in wanted else EMPTY for name in names), EMPTY], np.int32
        )
        labels = ids[self.labels]
        order = np.argsort(labels == EMPTY, axis=-1, kind="stable")
        kept = np.take_along_axis(labels != EMPTY, order, -1)
        return Layout(
            np.take_along_axis(labels, order, -1),
            np.take_along_axis(self.boxes, order[..., None], -2) * kept[..., None],
            np.take_along_axis(self.lengths, order, -1) * kept,
        )


def stack(trees: Sequence[Tree]) -> Tree:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def concatenate(trees: Sequence[Tree]) -> Tree:
    return jax.tree.map(lambda *leaves: np.concatenate(leaves), *trees)


def canonical_order(layout: Layout) -> Int[np.ndarray, " slots"]:
    """The paper's order: by top edge, then left edge, then label. Empty slots come last."""
    edges = to_edges(layout.boxes)
    return np.lexsort((layout.labels, edges[:, 0], edges[:, 1], ~layout.present))
