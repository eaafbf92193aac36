"""Which layers of a design move as one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import TypeVar

import numpy as np
from jaxtyping import Bool, Float
from scipy.sparse.csgraph import connected_components

from ralf_jax.layout.boxes import area, intersection
from ralf_jax.layout.element import Box
from ralf_jax.pairs.rules import Pair, line_height
from ralf_jax.sources.layers import Layer, LayerRole, around
from ralf_jax.sources.split import Look, SplitDesign

Member = TypeVar("Member")


@dataclass(frozen=True, eq=False)
class Unit:
    looks: tuple[Look, ...]
    roles: frozenset[LayerRole]
    rank: int  # the most important unit has the lowest

    @cached_property
    def edges(self) -> Float[np.ndarray, " 4"]:
        return around([look.edges for look in self.looks])

    @property
    def size(self) -> Float[np.ndarray, " 2"]:
        return self.edges[2:] - self.edges[:2]

    @property
    def bleeds(self) -> Bool[np.ndarray, " 4"]:
        return np.any([look.bleeds for look in self.looks], 0)

    @property
    def is_scenery(self) -> bool:
        """An ornament, or a picture that an edge cuts off: it keeps its place rather than taking a slot."""
        return self.roles == {"embellishment"} or (bool(self.bleeds.any()) and self.roles == {"canvas"})

    def moved(self, edges: Float[np.ndarray, " 4"]) -> list[Layer]:
        scale = (edges[2:] - edges[:2]) / self.size
        return [moved(look.layer, scale, edges[:2] - scale * self.edges[:2]) for look in self.looks]


def moved(layer: Layer, scale: Float[np.ndarray, " 2"], shift: Float[np.ndarray, " 2"]) -> Layer:
    """A layer that is rotated takes the same scale on both axes only."""
    return replace(
        layer, box=Box(*(scale * layer.box[:2] + shift).tolist(), *(scale * layer.box[2:]).tolist())
    )


def clusters(members: Sequence[Member], linked: Callable[[Member, Member], bool]) -> list[list[Member]]:
    links = np.zeros((len(members), len(members)), bool)
    for (row, a), (column, b) in combinations(enumerate(members), 2):
        links[row, column] = linked(a, b)
    count, labels = connected_components(links, directed=False) if members else (0, [])
    return [[each for each, at in zip(members, labels, strict=True) if at == label] for label in range(count)]


def units_of(parts: SplitDesign, looks: Sequence[Look], pairs: Sequence[Pair]) -> list[Unit]:
    """`looks` are the layers to move. The most important unit comes first."""
    ranks = {layer.id: rank for rank, piece in enumerate(parts.elements) for layer in piece.layers}
    roles = {layer.id: piece.label for piece in parts.elements for layer in piece.layers}
    paired = {frozenset(pair[1:]) for pair in pairs}

    def linked(low: Look, high: Look) -> bool:
        ids = low.layer.id, high.layer.id
        if frozenset(ids) in paired or ranks.get(ids[0], -1) == ranks.get(ids[1], -2):
            return True
        kinds = [roles.get(name, "canvas") for name in ids]
        if kinds == ["embellishment"] * 2:  # a row of dots or stripes
            return _gap(low.edges, high.edges) < 0.03 * min(parts.design.size)
        if intersection(low.edges, high.edges) > 0:
            if max(low.covers(high, 0.15), high.covers(low, 0.15)) > (0.5 if "canvas" in kinds else 0.1):
                return True
            # A large shape in the ground does not own all that falls within its box.
            is_ground = (low.layer.type, kinds[0]) == ("shape", "canvas") and kinds[1] != "canvas"
            if not is_ground and _is_within(low, high):
                return True
        if "canvas" in kinds:
            return False
        # The headline stays free of its neighbours above and below, so that it can stand beside them.
        if (
            set(kinds) in ({"text"}, {"text", "logo"})
            and all(ranks[name] for name in ids)
            and _is_stacked(low, high)
        ):
            return True
        return _is_beside(low, high, kinds[1]) or _is_beside(high, low, kinds[0])

    found = [
        Unit(
            tuple(members),
            frozenset(roles.get(look.layer.id, "canvas") for look in members),
            min(ranks.get(look.layer.id, len(parts.elements)) for look in members),
        )
        for members in clusters(looks, linked)
    ]
    return sorted(found, key=lambda unit: unit.rank)


def fewer(units: Sequence[Unit], count: int) -> list[Unit]:
    """Joins the two that waste the least room together, and sooner within a group, until `count` are left."""

    def waste(both: tuple[Unit, Unit]) -> float:
        a, b = both
        parents = [{look.layer.parent for look in unit.looks} - {None} for unit in both]
        spare = area(around([a.edges, b.edges])) - area(a.edges) - area(b.edges)
        return float(spare + _gap(a.edges, b.edges) ** 2) / (4 if parents[0] & parents[1] else 1)

    left = list(units)
    while len(left) > count:
        a, b = min(combinations(left, 2), key=waste)
        left = [unit for unit in left if unit not in (a, b)]
        left.append(Unit(a.looks + b.looks, a.roles | b.roles, min(a.rank, b.rank)))
    return sorted(left, key=lambda unit: unit.rank)


def _gap(a: Float[np.ndarray, " 4"], b: Float[np.ndarray, " 4"]) -> float:
    return float(np.maximum(a[:2] - b[2:], b[:2] - a[2:]).max().clip(0))


def _is_within(a: Look, b: Look) -> bool:
    """A frame around a text, or a mark among its words."""
    return bool(intersection(a.edges, b.edges) > 0.7 * min(area(a.edges), area(b.edges)))


def _is_stacked(a: Look, b: Look) -> bool:
    """A heading over its paragraph, or a caption under its icon."""
    lines = [line_height(look.layer) for look in (a, b) if look.layer.type == "text"]
    shared = min(a.edges[2], b.edges[2]) - max(a.edges[0], b.edges[0])
    narrower = min(look.edges[2] - look.edges[0] for look in (a, b))
    return bool(
        shared > 0.7 * narrower and _gap(a.edges, b.edges) < min(lines) * (1.2 if len(lines) == 1 else 0.7)
    )


def _is_beside(text: Look, other: Look, role: LayerRole) -> bool:
    """The rest of a line, an icon before or after it, or a rule or bullet close by."""
    if text.layer.type != "text":
        return False
    height = min(line_height(text.layer), text.edges[3] - text.edges[1])
    shared = np.minimum(text.edges[2:], other.edges[2:]) - np.maximum(text.edges[:2], other.edges[:2])
    if role == "embellishment":
        return _gap(text.edges, other.edges) < min(height, 4 * (other.edges[2:] - other.edges[:2]).max())
    if other.layer.type == "text":
        height = min(height, line_height(other.layer))
    return bool(shared[1] > 0.6 * height and -0.8 * height < shared[0] < height)
