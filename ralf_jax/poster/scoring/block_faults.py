"""What is wrong with one candidate's blocks: their places, their alignment, and any badge."""

import math

import numpy as np

from ralf_jax.layout.element import ALONG, LOGO, UNDERLAY, Align, Box
from ralf_jax.poster.candidate import Candidate
from ralf_jax.poster.framing.subject import Subject
from ralf_jax.poster.framing.voids import picture_box, void
from ralf_jax.poster.scoring.framing_faults import emptiness
from ralf_jax.poster.scoring.layout_faults import layout_faults, sparseness
from ralf_jax.poster.scoring.precedent import shared_edge
from ralf_jax.poster.view import View

WORDLESS_GAP = 0.02  # of the root of the canvas's area

_WORDLESS_ORDER = 1 / 3  # how much their order matters, where boxes have no words
_UNFILLED = 0.2  # of a window's width: a photo that leaves so much needs centred words
_BADGE_CLEARANCE = 0.6  # from a head, in the badge's heights
_HEAD_NEARBY = 0.1  # of that clearance, taken by a head, spoils a poster
_BY_A_CORNER = 0.4  # of its own size: so near to a corner or the subject is at it
_WITH_THE_WORDS = 2.2  # gaps
_LEADING = 2  # a headline's area, over that of a button or a logo
_BADGE_GAPS = 2  # from the blocks, or it reads as one of them
_FURTHEST_BADGE = 1.5  # in its own sizes; one that is further from the subject is no worse


class Blocks:
    def __init__(self, view: View, candidate: Candidate) -> None:
        self._view, self._candidate = view, candidate
        slots, placed = candidate.slots, candidate.placed
        self._plan = plan = slots.plan
        groups = [*slots.groups, *[None] * (len(placed) - len(slots.groups))]
        underlays = [each.box for each in placed if each.label == UNDERLAY]
        outer = [
            (each, group)
            for each, group in zip(placed, groups, strict=True)
            if each.label == UNDERLAY or all(each.box.gap(box) >= 0 for box in underlays)
        ]
        self._badges = [slots.flipped(each.box) for each, group in outer if group in plan.apart]
        kept = [each for each, group in outer if group not in plan.apart] or [each for each, _ in outer]
        self._boxes = [each.box for each in kept]  # as the model sees them, so in a mirror if leftward
        self._read = [at for at, each in enumerate(kept) if each.label not in (LOGO, UNDERLAY)]
        self._logos = [at for at, each in enumerate(kept) if each.label == LOGO]
        self.aligns: list[Align] = [
            align
            for at, (group, align) in enumerate(zip(plan.groups, candidate.aligns, strict=True))
            if group.kind != "logo" and at not in plan.apart
        ]

    @property
    def edge(self) -> float | None:
        """That the words line up on: 0 left, 0.5 the centre, 1 right."""
        if self.aligns:
            return ALONG[self.aligns[0]]
        boxes = [self._boxes[at] for at in self._read] or self._boxes[:1]
        return shared_edge(np.array([box.edges for box in boxes]) / np.tile(self._view.size[:2], 2))

    def faults(self) -> dict[str, float]:
        slots, plan, view = self._candidate.slots, self._plan, self._view
        size, subject, placement = view.size[:2], view.subject, slots.framing.placement
        gap = slots.packing.gap if plan.groups else WORDLESS_GAP * math.sqrt(math.prod(size))
        frames = slots.rooms if placement.mode == "panel" else [plan.area]
        faults = layout_faults(self._boxes, self._read, self._logos, slots.rooms, size, gap, frames)
        if not plan.groups:
            faults["out of order"] *= _WORDLESS_ORDER
            faults["lopsided"] = faults["lopsided"] if view.is_sized else 0
        if plan.groups and not slots.packing.is_stacked and not plan.packer.is_strip:
            top = Box.around(self._boxes).top  # beside a column, a logo belongs on top
            faults["buried logo"] += len([at for at in self._logos if self._boxes[at].top > top + gap])
        shown = [*map(slots.flipped, self._boxes), picture_box(placement, subject)]
        # A photo that leaves some of its window's width is parted from the edge of the words.
        unfilled = 1 - placement.filled.width / placement.window.width
        is_centred = self.edge == ALONG["center"]
        return faults | {
            "void": emptiness(void(shown, plan.area)),
            "unlevel inset": self._unlevel(gap),
            "sunken headline": self._sunken(gap),
            "stranded offer": self._stranded(gap),
            "mixed alignment": 1 if "center" in self.aligns and len(set(self.aligns)) > 1 else 0,
            "ragged start": 1 if self.aligns[:1] == ["left" if plan.rtl else "right"] else 0,
            "uncentred words": 0 if is_centred else min(1, unfilled / _UNFILLED),
            "stray badge": sum(self._stray(badge) for badge in self._badges),
            "badge by a head": sum(_by_a_head(badge, placement.photo, subject) for badge in self._badges),
            "outweighed headline": self._outweighed(),
            "sparse": self._sparseness(),
            "left out": len(self._candidate.left_out),
        }

    def _unlevel(self, gap: float) -> float:
        """How far the top and the foot of the blocks are from those of an inset beside them."""
        placement, division, _ = self._candidate.slots.framing
        inset, blocks = placement.filled, Box.around(self._boxes)
        if not division.is_column or inset.height >= self._view.size.height:
            return 0
        return (
            min(1, abs(blocks.top - inset.top) / gap) + min(1, abs(blocks.bottom - inset.bottom) / gap)
        ) / 2

    def _sunken(self, gap: float) -> float:
        """How far the first words start below a column beside them. A strip centres its columns."""
        if not self._plan.groups or not self._read or self._plan.packer.is_strip:
            return 0
        first = self._boxes[self._read[0]]
        column = [box for box in self._boxes if box.left < first.right and first.left < box.right]
        if not any(box.top < first.bottom and box not in column for box in self._boxes):
            return 0
        return min(1, (Box.around(column).top - Box.around(self._boxes).top) / gap)

    def _stranded(self, gap: float) -> float:
        """How far an offer lies from under the words that it shares a room with."""
        slots, plan = self._candidate.slots, self._plan
        pairs = zip(slots.groups, self._candidate.placed, strict=False)
        boxes = {
            plan.groups[group].kind: each.box
            for group, each in pairs
            if group is not None and group not in plan.apart
        }
        if len(slots.rooms) > 1 or not {"words", "offer"} <= boxes.keys():
            return 0
        words, offer = boxes["words"], boxes["offer"]
        if offer.top > words.bottom and (offer.left > words.right or offer.right < words.left):
            return 1
        return min(1, max(0, (offer.top - words.bottom) / (_WITH_THE_WORDS * gap) - 1))

    def _outweighed(self) -> float:
        """How far the box of a button or a logo is from being much smaller than the headline's."""
        areas = {each.content.role: each.box.area for each in reversed(self._candidate.elements)}
        rival = max(areas.get("button", 0), areas.get("logo", 0))
        return max(0, math.log(_LEADING * rival / areas["headline"])) if rival and "headline" in areas else 0

    def _sparseness(self) -> float:
        """Of loose elements. The type of blocks is judged with their framing."""
        plan, contents = self._plan, (each.content for each in self._candidate.elements)
        sizes = [each.font_size for each in contents if each.role == "headline" and each.font_size]
        is_flowed = any(each.members[0].role == "headline" or len(each.members) > 1 for each in plan.groups)
        if sizes and not is_flowed:
            return max(0, math.log(plan.scales[0].full / sizes[0]))
        return 0 if plan.groups else sparseness(self._boxes, self._view.size[:2])

    def _stray(self, badge: Box) -> float:
        """How far it is from the subject and from a corner of the photo, or how near to a block."""
        slots = self._candidate.slots
        subject = self._view.subject.bounds_on(slots.framing.placement.photo)
        others = (each.box for each in self._candidate.elements if each.content.role != "badge")
        clear = _BADGE_GAPS * slots.packing.gap
        crowding = 1 - min((badge.gap(box) for box in others), default=math.inf) / clear
        frame = slots.framing.placement.filled.overlap(self._plan.area)
        across, down = abs(np.subtract(badge.edges, frame.edges)).reshape(2, 2).min(0) / max(badge[2:])
        cornerless = min(1, max(0, math.hypot(across, down) - _BY_A_CORNER))
        away = min(_FURTHEST_BADGE, max(0, badge.gap(subject) / max(badge[2:]) - _BY_A_CORNER))
        return away + cornerless + max(0, crowding)


def _by_a_head(badge: Box, photo: Box, subject: Subject) -> float:
    around = badge.grown(*[_BADGE_CLEARANCE * badge.height] * 2)
    heads = float(subject.density("heads", np.array(photo.edges, float), np.array(around.edges, float)))
    return math.sqrt(max(0, heads / _HEAD_NEARBY))
