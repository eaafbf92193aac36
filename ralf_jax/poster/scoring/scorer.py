"""Weighs the faults of framings and layouts on one photo."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from jaxtyping import Float

from ralf_jax.layout.element import ALONG, LOGO, UNDERLAY, Box, Content
from ralf_jax.layout.layouts import Layout
from ralf_jax.poster.candidate import Candidate
from ralf_jax.poster.framing.options import Framing
from ralf_jax.poster.offers import offered
from ralf_jax.poster.plan import Plan
from ralf_jax.poster.scoring.framing_faults import Faults, framing_faults, unfilled
from ralf_jax.poster.scoring.ground_faults import Boxes, Ground
from ralf_jax.poster.scoring.layout_faults import layout_faults, sparseness
from ralf_jax.poster.scoring.precedent import Precedent, middle, shared_edge
from ralf_jax.poster.view import View
from ralf_jax.render.backings import has_plate, is_backing
from ralf_jax.render.scene import Scene
from ralf_jax.typeset.roles import has_words

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_ROOM_USED = 0.6  # blocks cover only part of their room, so its ground counts for this much of theirs
_SAME_KIND = 0.35  # the cost of a framing's having the mode and side of one that is already on offer
WORDLESS_GAP = 0.02  # of the root of the canvas's area
_BADGE_CLEARANCE, _BADGE_AIR = 0.6, 0.2  # from a head and from the subject, in the badge's heights
_HOUSE_SIDE = 0.4  # the agreement of a user's library, about three posters in four, that must be followed
_FEWEST = 3  # elements, where the model chooses them and its references have as many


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

    def framings(self, plan: Plan, share: float = 1) -> Iterator[Framing]:
        """The most promising first, and each next one by its cost and its likeness to those before."""
        if not (framings := offered(self.view, plan, share)):
            return
        costs = cost(self.promise(plan, framings))
        kinds = np.array([f"{p.mode} {p.filled == each.window} {each.side}" for p, each, _ in framings])
        for _ in framings:
            best = int(costs.argmin())
            yield framings[best]
            costs += _SAME_KIND * (kinds == kinds[best])
            costs[best] = np.inf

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
            ground |= {name: _ROOM_USED * ground[name] for name in ("covered", "crowded subject", "clutter")}
        columns = self._precedent.other_alignment(1 if plan.rtl and not self._is_own else 0)
        aligned = np.array([0 if each.division.packing.is_stacked else columns for each in framings])
        return (
            self._of_framings(plan, framings)
            | ground
            | self._of_sides(plan, boxes)
            | {f"not {self._library} alignment": aligned, "patched": np.floor(ground["lost logo"])}
        )

    def faults(self, candidates: Sequence[Candidate]) -> Faults:
        """Of candidates of one plan."""
        plan, framings = candidates[0].slots.plan, [each.slots.framing for each in candidates]
        rows = [list(_on_the_ground(each)) for each in candidates]
        boxes = _boxes(rows)
        own = [self._of_layout(each) for each in candidates]
        return (
            self._of_framings(plan, framings)
            | self._ground(plan).faults([each.placement for each in framings], boxes)
            | self._of_sides(plan, boxes)
            | {name: np.array([each[name] for each in own], float) for name in own[0]}
        )

    def _ground(self, plan: Plan) -> Ground:
        return Ground(self.view.subject, [part.content for part in plan.spec.parts])

    def _of_framings(self, plan: Plan, framings: Sequence[Framing]) -> Faults:
        faults = framing_faults(self.view, framings, bool(plan.groups), plan.rtl)
        return faults | {f"not {self._library} framing": self._precedent.other_framing(faults["panel"])}

    def _of_sides(self, plan: Plan, boxes: Boxes) -> Faults:
        edges = boxes.edges / self._extent
        middles = np.array(
            [
                middle(each[words > 0] if words.any() else each)
                for each, words in zip(edges, boxes.words, strict=True)
            ]
        )
        if plan.rtl and self._is_own:
            middles[:, 0] = 1 - middles[:, 0]
        return {
            f"not {self._library} side": self._precedent.other_side(middles)
            / (1 if self._is_own else _HOUSE_SIDE)
        }

    def _of_layout(self, candidate: Candidate) -> dict[str, float]:
        slots, placed, size = candidate.slots, candidate.placed, self.view.size[:2]
        plan, precedent = slots.plan, self._precedent
        groups = [*slots.groups, *[None] * (len(placed) - len(slots.groups))]
        underlays = [each.box for each in placed if each.label == UNDERLAY]
        outer = [
            at
            for at, each in enumerate(placed)
            if each.label == UNDERLAY or all(each.box.gap(box) >= 0 for box in underlays)
        ]
        outer = [at for at in outer if groups[at] not in plan.apart] or outer
        boxes = [placed[at].box for at in outer]
        read = [rank for rank, at in enumerate(outer) if placed[at].label not in (LOGO, UNDERLAY)]
        gap = slots.packing.gap if plan.groups else WORDLESS_GAP * math.sqrt(math.prod(size))
        logos = [rank for rank, at in enumerate(outer) if placed[at].label == LOGO]
        faults = layout_faults(boxes, read, logos, slots.rooms, size, gap)
        if not plan.groups:
            faults |= {
                "out of order": faults["out of order"] / 3,
                "lopsided": faults["lopsided"] if self.view.is_sized else 0,
            }
        worded = [
            align for group, align in zip(plan.groups, candidate.aligns, strict=True) if group.kind != "logo"
        ]
        worded = [align for at, align in enumerate(worded) if at not in plan.apart]
        edge = (
            ALONG[worded[0]]
            if worded
            else shared_edge(np.array([boxes[at].edges for at in read] or [boxes[0].edges]) / self._extent)
        )
        if plan.rtl and self._is_own and worded and edge is not None:
            edge = 1 - edge
        few = max(0, min(_FEWEST, precedent.count) - len(placed)) if plan.spec.add_more else 0
        sizes = [
            each.content.font_size
            for each in candidate.elements
            if each.content.role == "headline" and each.content.font_size
        ]
        is_loose = bool(sizes) and not any(
            group.members[0].role == "headline" or len(group.members) > 1 for group in plan.groups
        )
        badges = [slots.flipped(placed[at].box) for at, group in enumerate(groups) if group in plan.apart]
        return faults | {
            "surprise": -candidate.likelihood,
            "mixed alignment": 1 if "center" in worded and len(set(worded)) > 1 else 0,
            "uncentred words": 0 if edge == ALONG["center"] else min(1, 5 * unfilled(slots.framing)),
            "stray badge": sum(self._stray(badge, candidate) for badge in badges),
            "badge by a head": sum(self._by_a_head(badge, slots.framing) for badge in badges),
            "sparse": 0.4 * few
            + (
                max(0, math.log(plan.scales[0].full / sizes[0]))
                if is_loose
                else 0
                if plan.groups
                else sparseness(boxes, size)
            ),
            f"not {self._library} alignment": precedent.other_alignment(edge),
            f"not {self._library} labels": len(
                [each for each in placed[len(slots.groups) :] if each.label not in precedent.labels]
            ),
            "left out": len(candidate.left_out),
        }

    def _by_a_head(self, badge: Box, framing: Framing) -> float:
        around = badge.grown(*[_BADGE_CLEARANCE * badge.height] * 2)
        photo, edges = (np.array(box.edges, float) for box in (framing.placement.photo, around))
        return math.sqrt(max(0, 10 * float(self.view.subject.density("heads", photo, edges))))

    def _stray(self, badge: Box, candidate: Candidate) -> float:
        """How far a badge is from the subject, in its own sizes, or how hard up against it or a block."""
        photo, bounds = candidate.slots.framing.placement.photo, self.view.subject.bounds
        left, top = photo.left + bounds.left * photo.width, photo.top + bounds.top * photo.height
        subject = Box(left, top, bounds.width * photo.width, bounds.height * photo.height)
        near = [each.box for each in candidate.elements if each.content.role != "badge"]
        crowding = max(
            0, 1 - min((badge.gap(box) for box in near), default=math.inf) / candidate.slots.packing.gap
        )
        around = badge.grown(*[_BADGE_AIR * badge.height] * 2)
        touched = float(self.view.subject.density("solid", np.array(photo.edges), np.array(around.edges)))
        return min(1.5, max(0, badge.gap(subject) / max(badge[2:]))) + crowding + min(1.5, 12 * touched)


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
