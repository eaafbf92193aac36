"""Weighs the faults of framings and layouts on one photo."""

import json
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from jaxtyping import Float

from ralf_jax.layout.element import LOGO, UNDERLAY, Box, Content
from ralf_jax.layout.layouts import Layout
from ralf_jax.poster.candidate import Candidate
from ralf_jax.poster.framing.options import Framing
from ralf_jax.poster.offers import offered
from ralf_jax.poster.plan import Plan
from ralf_jax.poster.scoring.block_faults import Blocks
from ralf_jax.poster.scoring.cut_faults import Faults
from ralf_jax.poster.scoring.framing_faults import framing_faults
from ralf_jax.poster.scoring.ground_faults import Boxes, Ground
from ralf_jax.poster.scoring.precedent import Precedent, middle
from ralf_jax.poster.view import View
from ralf_jax.render.backings import has_plate, is_backing
from ralf_jax.render.scene import Scene
from ralf_jax.typeset.roles import has_words

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_ROOM_USED = 0.6  # blocks cover only part of their room, so its ground counts for this much of theirs
_OF_THE_ROOM = "covered", "touching", "crowded subject", "clutter"
_SAME_KIND = 0.6  # the cost of a framing's having the mode and side of one that is already on offer
_HOUSE_SIDE = 0.4  # the agreement of a user's library, about three posters in four, that must be followed
_FEWEST = 3  # elements, where the model chooses them and its references have as many
_ONE_TOO_FEW = 0.4  # how sparse that is


@cache
def weights() -> dict[str, float]:
    return json.loads(WEIGHTS_FILE.read_bytes())


def cost(faults: Mapping[str, Float[np.ndarray, " n"]]) -> Float[np.ndarray, " n"]:
    return np.sum([weights()[name] * values for name, values in faults.items()], 0)


def count_patches(scene: Scene) -> int:
    """The panels and plates that blocks and logos needed. Only a finished poster shows them."""
    return len([layer for layer in scene.layers if is_backing(layer) or has_plate(layer)])


class Scorer:
    def __init__(self, view: View, precedent: Precedent | None = None, is_own: bool = False) -> None:
        """`is_own` if the library came with the model.

        Such a library is only advice, where a user's is a house style. It is mirrored for a leftward poster.
        """
        self.view, self._is_own, self._library = view, is_own, "usual" if is_own else "house"
        self._precedent = precedent or Precedent(Layout.empty(0, 1), (), np.zeros(0))
        self._extent = np.tile(view.size[:2], 2)
        self._grounds: dict[Plan, Ground] = {}
        self._layouts: dict[Hashable, dict[str, float]] = {}
        self._offers: dict[tuple[Plan, float], tuple[list[Framing], Faults]] = {}

    def on(self, view: View) -> "Scorer":
        """For another photo at the same size."""
        return Scorer(view, self._precedent, self._is_own)

    def framings(self, plan: Plan, share: float = 1) -> Iterator[Framing]:
        """The most promising first, and each next one by its cost and its likeness to those before."""
        framings, faults = self.offers(plan, share)
        costs = cost(faults)
        kinds = np.array([f"{p.mode} {p.filled == each.window} {each.side}" for p, each, _ in framings])
        for _ in framings:
            best = int(costs.argmin())
            yield framings[best]
            costs += _SAME_KIND * (kinds == kinds[best])
            costs[best] = np.inf

    def offers(self, plan: Plan, share: float) -> tuple[list[Framing], Faults]:
        """Every framing, with its promise."""
        if (plan, share) not in self._offers:
            framings = offered(self.view, plan, share)
            self._offers[plan, share] = framings, self.promise(plan, framings) if framings else {}
        return self._offers[plan, share]

    def promise(self, plan: Plan, framings: Sequence[Framing]) -> Faults:
        """The faults that can be told before sampling. Rooms and pins stand in for the layout."""
        parts = plan.spec.parts
        pins = [(box, *_kinds(part.content)) for part in parts if (box := part.box or part.near)]
        has_free = len(pins) < len(parts) or plan.spec.add_more
        logo = 1 if any(part.content.image and not part.box for part in parts) else 0
        rooms = (each.division.rooms if has_free else () for each in framings)
        rows = [[*((room, 1, 0 if at else logo) for at, room in enumerate(own)), *pins] for own in rooms]
        boxes = _boxes(rows)
        ground = self._ground(plan).faults([each.placement for each in framings], boxes)
        if has_free:
            ground |= {name: _ROOM_USED * ground[name] for name in _OF_THE_ROOM}
        columns = self._precedent.other_alignment(1 if plan.rtl and not self._is_own else 0)
        aligned = np.array([0 if each.division.packing.is_stacked else columns for each in framings])
        return (
            self._of_framings(plan, framings)
            | ground
            | self._of_sides(plan, boxes)
            | {f"not {self._library} alignment": aligned, "patched": np.floor(ground["lost logo"])}
        )

    def faults(self, candidates: Sequence[Candidate]) -> Faults:
        pools = [
            self._of_pool(plan, list(pool)) for plan, pool in groupby(candidates, lambda c: c.slots.plan)
        ]
        return {name: np.concatenate([each[name] for each in pools]) for name in pools[0]}

    def _of_pool(self, plan: Plan, candidates: Sequence[Candidate]) -> Faults:
        framings = [each.slots.framing for each in candidates]
        rows = [list(_on_the_ground(each)) for each in candidates]
        boxes = _boxes(rows)
        own = [self._of_layout(each) | {"surprise": -each.likelihood} for each in candidates]
        return (
            self._of_framings(plan, framings)
            | self._ground(plan).faults([each.placement for each in framings], boxes)
            | self._of_sides(plan, boxes)
            | {name: np.array([each[name] for each in own], float) for name in own[0]}
        )

    def _ground(self, plan: Plan) -> Ground:
        if plan not in self._grounds:
            self._grounds[plan] = Ground(self.view, [part.content for part in plan.spec.parts])
        return self._grounds[plan]

    def _of_framings(self, plan: Plan, framings: Sequence[Framing]) -> Faults:
        faults = framing_faults(self.view, framings, bool(plan.groups), plan.rtl)
        panels = faults["panel"] + faults["fade"] / 2  # it is as much a full-bleed photo as a panel
        return faults | {f"not {self._library} framing": self._precedent.other_framing(panels)}

    def _of_sides(self, plan: Plan, boxes: Boxes) -> Faults:
        counted = (boxes.words > 0) | ~boxes.words.any(-1, keepdims=True)
        middles = middle(np.where(counted[..., None], boxes.edges / self._extent, 0))
        if plan.rtl and self._is_own:
            middles[:, 0] = 1 - middles[:, 0]
        return {
            f"not {self._library} side": self._precedent.other_side(middles)
            / (1 if self._is_own else _HOUSE_SIDE)
        }

    def _of_layout(self, candidate: Candidate) -> dict[str, float]:
        """Kept, since many samples snap to the same boxes."""
        boxes = ((each.label, each.box) for each in (*candidate.placed, *candidate.elements))
        if (key := (candidate.slots, candidate.left_out, *candidate.aligns, *boxes)) not in self._layouts:
            self._layouts[key] = self._of_blocks(candidate)
        return self._layouts[key]

    def _of_blocks(self, candidate: Candidate) -> dict[str, float]:
        slots, precedent, blocks = candidate.slots, self._precedent, Blocks(self.view, candidate)
        faults, edge, placed = blocks.faults(), blocks.edge, candidate.placed
        if slots.plan.rtl and self._is_own and blocks.aligns and edge is not None:
            edge = 1 - edge
        if slots.plan.spec.add_more:
            faults["sparse"] += _ONE_TOO_FEW * max(0, min(_FEWEST, precedent.count) - len(placed))
        unusual = [each for each in placed[len(slots.groups) :] if each.label not in precedent.labels]
        return faults | {
            f"not {self._library} alignment": precedent.other_alignment(edge),
            f"not {self._library} labels": len(unusual),
        }


def _kinds(content: Content) -> tuple[float, float]:
    return (0, 1) if content.image else (1, 0) if has_words(content) else (0, 0)


def _on_the_ground(candidate: Candidate) -> Iterator[tuple[Box, float, float]]:
    """Each box, and whether it holds bare words or a logo."""
    underlays = [each.box for each in candidate.elements if each.label == UNDERLAY]
    for element in candidate.elements:
        if element.label == UNDERLAY or element.content.role in ("button", "badge"):
            if element.label == UNDERLAY or all(element.box.gap(box) >= 0 for box in underlays):
                yield element.box, 0, 0
        elif all(element.box.gap(box) >= 0 for box in underlays):
            yield (element.box, 0, 1) if element.label == LOGO else (element.box, 1, 0)


def _boxes(rows: Sequence[Sequence[tuple[Box, float, float]]]) -> Boxes:
    table = np.zeros((len(rows), max(1, *map(len, rows)), 6))
    for at, row in enumerate(rows):
        table[at, : len(row)] = np.reshape([(*box.edges, words, logo) for box, words, logo in row], (-1, 6))
    return Boxes(table[..., :4], table[..., 4], table[..., 5])
