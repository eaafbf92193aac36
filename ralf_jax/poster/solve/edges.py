"""Exact bounds on the edges of several boxes under linear constraints.

On one axis, every such constraint bounds a sum or a difference of two edges: a system known as an octagon.
Take each edge and its negative as the nodes of a graph, and shortest paths give the tightest bounds.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

ROUNDING = 1e-8  # pixels added to each bound, so that float error never looks like a contradiction
_WORTHWHILE = 1e-3  # pixels; a smaller gain is kept, but does not call for another pass

# A box has four nodes. A node's negative is `node ^ 1`.
_START, _MINUS_START, _END, _MINUS_END = range(4)


class Measure(NamedTuple):
    """A length of one box on one axis: (plus - minus) / divisor."""

    plus: int
    minus: int
    divisor: int


START = Measure(_START, _MINUS_START, 2)
END = Measure(_END, _MINUS_END, 2)
CENTRE = Measure(_END, _MINUS_START, 2)
SIZE = Measure(_END, _START, 1)


class ContradictionError(Exception):
    """No layout meets the constraints given so far."""


class Edges:
    def __init__(self, boxes: int) -> None:
        # _most[axis, a, b] is the most that node a can exceed node b by.
        self._most = np.full((2, 4 * boxes, 4 * boxes), np.inf)
        self._nodes = np.arange(4 * boxes)
        self._most[:, self._nodes, self._nodes] = 0
        self.changed = False  # since the last `settle`

    def bound(self, measure: Measure, box: int, axis: int, low: float, high: float = np.inf) -> None:
        plus, minus = 4 * box + measure.plus, 4 * box + measure.minus
        self._cap(axis, plus, minus, high * measure.divisor)
        self._cap(axis, minus, plus, -low * measure.divisor)

    def order(self, first: int, second: int, axis: int, gap: float = 0) -> None:
        """The first box ends before the second starts."""
        self._cap(axis, 4 * first + _END, 4 * second + _START, -gap)

    def nest(self, outer: int, inner: int) -> None:
        for axis in (0, 1):
            self._cap(axis, 4 * outer + _START, 4 * inner + _START, 0)
            self._cap(axis, 4 * inner + _END, 4 * outer + _END, 0)

    def settle(self) -> None:
        """Draws every conclusion from the constraints so far."""
        close_paths(self._most)
        negatives = self._nodes ^ 1
        largest = self._most[:, self._nodes, negatives] / 2
        np.minimum(self._most, largest[:, :, None] + largest[:, None, negatives], out=self._most)
        self.changed = False

    def span(self, measure: Measure) -> Float[np.ndarray, "n 2 2"]:
        """For each box and axis, the least and the most."""
        plus, minus = self._nodes[measure.plus :: 4], self._nodes[measure.minus :: 4]
        return np.stack([-self._most[:, minus, plus].T, self._most[:, plus, minus].T], -1) / measure.divisor

    def can_order(self) -> Bool[np.ndarray, "2 n n"]:
        """Whether `order(first, second, axis)` is still possible, as [axis, first, second]."""
        return self._most[:, _START::4, _END::4].swapaxes(1, 2) >= -ROUNDING

    def can_nest(self) -> Bool[np.ndarray, "n n"]:
        """False where `nest(outer, inner)` is ruled out, as [outer, inner]."""
        starts = self._most[:, _START::4, _START::4].swapaxes(1, 2) >= -ROUNDING
        ends = self._most[:, _END::4, _END::4] >= -ROUNDING
        least, most = self.span(SIZE).T
        return (starts & ends & (most[:, :, None] >= least[:, None, :])).all(0)

    def _cap(self, axis: int, a: int, b: int, most: float) -> None:
        most += ROUNDING
        known = self._most.item(axis, a, b)
        if most < known:
            self._most[axis, a, b] = self._most[axis, b ^ 1, a ^ 1] = most
            self.changed |= most < known - _WORTHWHILE


def close_paths(most: Float[np.ndarray, "*graphs nodes nodes"]) -> None:
    """Floyd-Warshall, in place. A negative cycle says that something exceeds itself."""
    # SciPy's version is for one graph at a time, and drops edges of weight near zero.
    for via in range(most.shape[-1]):
        np.minimum(most, most[..., :, via, None] + most[..., None, via, :], out=most)
    if (most.diagonal(axis1=-2, axis2=-1) < 0).any():
        raise ContradictionError
