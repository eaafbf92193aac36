"""Narrows where each part can be, given some of a brief's constraints.

Linear constraints are solved exactly by `Edges`. Areas, aspect ratios and keeping apart are not linear, so
each adds what it can prove, in turn, until nothing more follows.
"""

from collections.abc import Iterable, Sequence
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from ralf_jax.layout.element import UNDERLAY, Box
from ralf_jax.poster.brief.spec import NEAR_REACH, Relation, Spec
from ralf_jax.poster.solve.edges import CENTRE, END, SIZE, START, ContradictionError, Edges, close_paths
from ralf_jax.poster.solve.room import clear_area, clear_starts

_PASSES = 8  # stopping early leaves the bounds looser, but still true
_PIN_OVERHANG = 1e-6  # pixels by which `resolve` lets a pin pass the canvas's edge
_THIRDS = ("top", "middle", "bottom")
_SHORT_OF = 2e-6  # pixels; a third does not include its lower boundary
# The log of the subject's area over the other's. Only `equal` includes its ends.
_LOG_RATIOS = {
    "larger": (log(1.1) + 1e-9, np.inf),
    "smaller": (-np.inf, log(0.9) - 1e-9),
    "equal": (log(0.9), log(1.1)),
}


class Constraint(NamedTuple):
    kind: str
    at: int  # which part, relation, region or avoid box, as the kind implies
    words: str  # for the user


class Propagation:
    """Applies the constraints on construction, or raises ContradictionError."""

    def __init__(
        self, spec: Spec, smallest: Sequence[tuple[float, float]], constraints: Iterable[Constraint]
    ) -> None:
        self._spec, self._smallest, self._canvas = spec, smallest, (spec.width, spec.height)
        n = len(spec.parts)
        self._pinned = np.array([part.box is not None for part in spec.parts])
        self._underlay = np.array([part.label == UNDERLAY for part in spec.parts])
        self._may_hold = _may_hold(spec, self._underlay)
        self._pins: dict[int, Box] = {}
        self._avoid: list[Box] = []
        self._aspects: dict[int, float] = {}
        self._exact_areas: dict[int, float] = {}
        self._must_hold: list[int] = []
        self._apart = False
        # The most that one log area exceeds another by. The last node is an area of one pixel.
        self._log_ratios = np.where(np.eye(n + 1), 0, np.inf)

        self.edges = Edges(n)
        for index in range(n):
            self._confine(index, [-self._overhang(index)] * 4)
        for constraint in constraints:
            self._apply(constraint.kind, constraint.at)
        for _ in range(_PASSES):
            self.edges.settle()
            self.area = self._relate_areas()
            self._keep_aspects()
            self._clear_obstacles()
            self._fill_underlays()
            if self._apart:
                self._separate_pairs()
                self._share_area()
            if not self.edges.changed:
                return
        self.edges.settle()

    def _overhang(self, index: int) -> float:
        return _PIN_OVERHANG if self._pinned[index] else 0

    def _confine(self, index: int, margin: Sequence[float]) -> None:
        top, right, bottom, left = margin
        for axis, (before, after) in enumerate([(left, right), (top, bottom)]):
            self.edges.bound(START, index, axis, before)
            self.edges.bound(END, index, axis, -np.inf, self._canvas[axis] - after)
            self.edges.bound(SIZE, index, axis, 1 - self._overhang(index))

    def _apply(self, kind: str, at: int) -> None:
        spec, edges = self._spec, self.edges
        match kind:
            case "margin":
                for index in np.flatnonzero(~self._pinned).tolist():
                    self._confine(index, spec.margin)
            case "within" if within := spec.parts[at].within:
                self._confine(
                    at, (within.top, spec.width - within.right, spec.height - within.bottom, within.left)
                )
            case "avoid":
                self._avoid.append(spec.avoid[at])
            case "apart":
                self._apart = True
            case "holds":
                self._must_hold.append(at)
            case "relation":
                self._relate(spec.relations[at])
            case "region":
                index, region = spec.regions[at]
                top = _THIRDS.index(region) * spec.height / 3
                edges.bound(CENTRE, index, 1, top, top + spec.height / 3 - _SHORT_OF)
            case "text":
                for axis in (0, 1):
                    edges.bound(SIZE, at, axis, self._smallest[at][axis])
            case "box" if box := spec.parts[at].box:
                self._pins[at] = box
                self._keep_near(at, box, 0)
                self._exact_areas[at] = box.area
            case "near" if near := spec.parts[at].near:
                self._keep_near(at, near, NEAR_REACH)
            case "size" if size := spec.parts[at].size:
                for axis in (0, 1):
                    edges.bound(SIZE, at, axis, size[axis], size[axis])
                self._exact_areas[at] = size[0] * size[1]
            case "aspect" if aspect := spec.parts[at].aspect:
                self._aspects[at] = aspect
            case "covers" if (inner := spec.parts[at].covers) is not None:
                edges.nest(at, inner)

    def _keep_near(self, index: int, box: Box, share: float) -> None:
        for axis, (start, end) in enumerate(_extents([box])[0].tolist()):
            reach = share * self._canvas[axis]
            self.edges.bound(START, index, axis, start - reach, start + reach)
            self.edges.bound(END, index, axis, end - reach, end + reach)

    def _relate(self, relation: Relation) -> None:
        subject, kind, other, gap = relation
        if kind in _LOG_RATIOS:
            least, most = _LOG_RATIOS[kind]
            self._log_ratios[subject, other] = min(self._log_ratios[subject, other], most)
            self._log_ratios[other, subject] = min(self._log_ratios[other, subject], -least)
        else:
            first, second = (subject, other) if kind in ("above", "left_of") else (other, subject)
            self.edges.order(first, second, 1 if kind in ("above", "below") else 0, gap)

    def _relate_areas(self) -> Float[np.ndarray, "n 2"]:
        size = self.edges.span(SIZE)
        area = size.prod(1)
        for index, exact in self._exact_areas.items():
            area[index] = exact
        ratios = self._log_ratios.copy()
        ratios[:-1, -1], ratios[-1, :-1] = np.log(area[:, 1]) + 1e-12, -np.log(area[:, 0]) + 1e-12
        close_paths(ratios)
        area = np.exp(np.stack([-ratios[-1, :-1], ratios[:-1, -1]], -1))
        # The least width goes with the least area and the most height, and so on.
        for index, axes in enumerate((area[:, None] / size[:, ::-1, ::-1]).tolist()):
            for axis, (least, most) in enumerate(axes):
                self.edges.bound(SIZE, index, axis, least, most)
        return area

    def _keep_aspects(self) -> None:
        size = self.edges.span(SIZE)
        for index, aspect in self._aspects.items():
            play = 1 + aspect  # width = aspect * height, give or take a pixel of each
            widths, heights = size[index] + [[-play, play], [0, 0]]
            self.edges.bound(SIZE, index, 0, aspect * heights[0] - play, aspect * heights[1] + play)
            self.edges.bound(SIZE, index, 1, widths[0] / aspect, widths[1] / aspect)
            # Solves area = height * (aspect * height +- play) for the height.
            least, most = (sqrt(play**2 + 4 * aspect * area) for area in self.area[index])
            self.edges.bound(SIZE, index, 1, (least - play) / (2 * aspect), (most + play) / (2 * aspect))

    def _obstacles(self, blocking: Bool[np.ndarray, "n"]) -> Float[np.ndarray, "k 2 2"]:
        pins = [box for index, box in self._pins.items() if self._apart and blocking[index]]
        return _extents(self._avoid + pins)

    def _clear_obstacles(self) -> None:
        start, end, size = (self.edges.span(measure) for measure in (START, END, SIZE))
        for index in np.flatnonzero(~self._pinned).tolist():
            obstacles = self._obstacles(~(self._may_hold[index] | self._may_hold[:, index]))
            if len(obstacles):
                least = size[index, :, 0]
                for axis, starts in enumerate(clear_starts(start[index], end[index], least, obstacles)):
                    self.edges.bound(START, index, axis, *starts)
                    self.edges.bound(END, index, axis, *(starts + least[axis]))

    def _fill_underlays(self) -> None:
        if not self._must_hold:
            return
        choices = (self._may_hold & self.edges.can_nest())[self._must_hold]
        # Generated underlays do not overlap, so no two of them hold the same part.
        if not choices.any(1).all() or (self._apart and np.count_nonzero(choices.any(0)) < len(choices)):
            raise ContradictionError
        for outer, inners in zip(self._must_hold, choices, strict=True):
            if np.count_nonzero(inners) == 1:
                self.edges.nest(outer, int(inners.argmax()))

    def _separate_pairs(self) -> None:
        """Two parts lie side by side in one of four ways, or one holds the other. A last way is a must."""
        ways = np.concatenate([self.edges.can_order(), [self._may_hold & self.edges.can_nest()]])
        left = np.count_nonzero(ways, 0) + np.count_nonzero(ways, 0).T
        bound = ~np.outer(self._pinned, self._pinned) & ~np.eye(len(left), dtype=bool)
        if (bound & (left == 0)).any():
            raise ContradictionError
        for way, first, second in np.argwhere(ways & bound & (left == 1)).tolist():
            if way < 2:
                self.edges.order(first, second, axis=way)
            else:
                self.edges.nest(first, second)

    def _share_area(self) -> None:
        """Underlays form one layer and the rest another. Nothing generated overlaps within its layer."""
        start, end = self.edges.span(START)[..., 0], self.edges.span(END)[..., 1]
        for layer in (self._underlay, ~self._underlay):
            sharing = layer & ~self._pinned
            if sharing.any():
                region = np.stack([start[sharing].min(0), end[sharing].max(0)], -1)
                if self.area[sharing, 0].sum() > clear_area(region, self._obstacles(layer)) + 1e-2:
                    raise ContradictionError


def _may_hold(spec: Spec, underlay: Bool[np.ndarray, "n"]) -> Bool[np.ndarray, "n n"]:
    """Which part may lie on which underlay, as [underlay, part]."""
    allowed = np.outer(underlay, ~underlay)
    for index, part in enumerate(spec.parts):
        if part.covers is not None:
            allowed[index] = allowed[:, part.covers] = False
            allowed[index, part.covers] = True
    return allowed


def _extents(boxes: Sequence[Box]) -> Float[np.ndarray, "k 2 2"]:
    return np.array([(box.left, box.right, box.top, box.bottom) for box in boxes], float).reshape(-1, 2, 2)
