"""House styles for generated posters, and how one of them arranges a packing's blocks in their rooms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ralf_jax.layout.boxes import intersection
from ralf_jax.layout.element import ALONG, Align, Box
from ralf_jax.poster.framing.options import Framing
from ralf_jax.poster.framing.subject import Subject
from ralf_jax.poster.plan import Plan
from ralf_jax.typeset.packing import Rows

_ROOMY = 2.2  # spare gaps from which the logo and the legal line move out to the room's ends
_OPTICAL_MIDDLE = 0.46
_BADGE_PLACES = 17  # on each axis
_OFF_MARGIN = 0.8  # a badge that is nearly on a margin goes onto it
_BADGE_REACH = 0.25  # of its own size, from the subject


class House(NamedTuple):
    """Houses keep to their habits, which is what makes neighbours informative."""

    align: Align
    logo_last: bool
    anchor: float  # where a stack sits in a tall room: 0 top, 0.5 middle, 1 bottom

    @classmethod
    def draw(cls, side: str | None, rng: np.random.Generator) -> "House":
        odds = {"left": (0.86, 0.14, 0), "right": (0.8, 0.13, 0.07)}.get(side or "", (0.49, 0.49, 0.02))
        align = list(ALONG)[rng.choice(3, p=odds)]
        return cls(align, bool(rng.random() < 0.15), float(rng.choice([0, 0.5, 1], p=[0.06, 0.86, 0.08])))


def arrange(plan: Plan, framing: Framing, house: House) -> dict[int, tuple[Box, Align]]:
    """Each group's box and alignment, but for those that stand apart."""
    placed: dict[int, tuple[Box, Align]] = {}
    for room, rows in zip(framing.division.rooms, framing.division.packing.rooms, strict=True):
        is_stack = all(len(columns) == 1 for columns in rows)
        arranger = _Room(plan, framing, room)
        placed |= (
            arranger.stack([g for columns in rows for g in columns[0]], house)
            if is_stack
            else arranger.rows(rows)
        )
    return placed


def with_badges(
    plan: Plan, framing: Framing, placed: dict[int, tuple[Box, Align]], subject: Subject
) -> dict[int, tuple[Box, Align]]:
    for group in plan.apart:
        placed[group] = _badge(plan, framing, group, [box for box, _ in placed.values()], subject), "center"
    return placed


class _Room:
    def __init__(self, plan: Plan, framing: Framing, room: Box) -> None:
        self._plan, self._packing, self._room = plan, framing.division.packing, room

    def stack(self, groups: Sequence[int], house: House) -> dict[int, tuple[Box, Align]]:
        room, kinds = self._room, {group: self._plan.groups[group].kind for group in groups}
        logos, legal = ([group for group in groups if kinds[group] == kind] for kind in ("logo", "legal"))
        words = [group for group in groups if group not in logos + legal]
        # In the middle of the canvas, a room's foot is nothing to stand on.
        has_foot = self._plan.area.bottom - room.bottom < self._packing.gap or not words
        head, foot = ([], logos + legal) if house.logo_last and words and has_foot else (logos, legal)
        words, foot = (words, foot) if has_foot else (words + foot, [])
        spare = room.height - self._height(head + words + foot)
        if not words or spare < _ROOMY * self._packing.gap:
            return self._column(head + words + foot, room, house.align, 0.5, spare)
        top = room.top + (self._height(head) + self._packing.gap if head else 0)
        bottom = room.bottom - (self._height(foot) + self._packing.gap if foot else 0)
        between, height = Box(room.left, top, room.width, bottom - top), self._height(words)
        # The words are centred in the whole room, as far as the logo and the legal line let them.
        centred = (room.top + _OPTICAL_MIDDLE * (room.height - height) - top) / max(
            between.height - height, 1
        )
        along = (
            {0.0: 0.25, 1.0: 0.9}.get(house.anchor, float(np.clip(centred, 0.35, 0.65)))
            if head or foot
            else 0.5
        )
        return (
            self._column(head, room, house.align, 0)
            | self._column(words, between, house.align, along, spare / 4)
            | self._column(foot, room, house.align, 1)
        )

    def rows(self, rows: Rows) -> dict[int, tuple[Box, Align]]:
        """Columns side by side, with any legal line on a row below them."""
        room, placed, (columns, *below) = self._room, dict[int, tuple[Box, Align]](), rows
        foot = [group for each in below for group in each[0]]
        height = max(map(self._height, columns))
        whole = height + (self._packing.gap_before(foot[0]) + self._height(foot) if foot else 0)
        band = Box(room.left, room.top + (room.height - whole) // 2, room.width, height)
        widths = [max(self._packing.blocks[group].width for group in column) for column in columns]
        is_strip, spare = self._plan.packer.is_strip, room.width - sum(widths)
        left = start = room.left
        for at, (column, width) in enumerate(zip(columns, widths, strict=True)):
            kinds = {self._plan.groups[group].kind for group in column}
            is_last = at == len(columns) - 1 and "words" not in kinds
            along = 0.5 if is_strip else 0 if kinds == {"logo"} else 1
            frame = Box(room.right - width if is_last else left, band.top, width, band.height)
            if not is_strip and is_last and len(column) > 1:  # the logo at the top, and the offer at the foot
                placed |= self._column(column[:1], frame, "right", 0) | self._column(
                    column[1:], frame, "right", 1
                )
            else:
                placed |= self._column(column, frame, "right" if is_last else "left", along)
            start = left if "words" in kinds else start
            left += width + spare // max(len(columns) - 1, 2)
        if foot:
            width = max(self._packing.blocks[group].width for group in foot)
            frame = Box(start if start + width <= room.right else room.left, band.top, width, whole)
            placed |= self._column(foot, frame, "left", 1)
        return placed

    def _height(self, groups: Sequence[int]) -> float:
        heights = sum(self._packing.blocks[group].height for group in groups)
        return heights + sum(self._packing.gap_before(group) for group in groups[1:])

    def _column(
        self, groups: Sequence[int], frame: Box, align: Align, along: float, spare: float = 0
    ) -> dict[int, tuple[Box, Align]]:
        """Gaps grow a little where there is height to spare."""
        extra = min(spare / (len(groups) + 1), 0.3 * self._packing.gap)
        top = frame.top + along * (frame.height - self._height(groups) - extra * (len(groups) - 1))
        placed = {}
        for at, group in enumerate(groups):
            block = self._packing.blocks[group]
            top += self._packing.gap_before(group) + extra if at else 0
            left = frame.left + ALONG[align] * (frame.width - block.width)
            placed[group] = Box(round(left), round(top), block.width, block.height), align
            top += block.height
        return placed


def _badge(plan: Plan, framing: Framing, group: int, others: Sequence[Box], subject: Subject) -> Box:
    """Close beside the subject and off it, by its upper right if it can be."""
    packing, placement = framing.division.packing, framing.placement
    block, gap = packing.blocks[group], packing.gap
    within = placement.filled.grown(-gap, -gap).overlap(plan.area) if placement.has_panel else plan.area
    steps = np.stack(np.meshgrid(*[np.linspace(0, 1, _BADGE_PLACES)] * 2), -1).reshape(-1, 2)
    corners = within[:2] + steps * np.subtract(within[2:], (block.width, block.height)).clip(0)
    edges = np.hstack([corners, corners + np.array([block.width, block.height])])
    photo, bounds = np.array(placement.photo.edges, float), subject.bounds
    aim = photo[:2] + (photo[2:] - photo[:2]) * (bounds.right, bounds.top + 0.12 * bounds.height)
    around = edges + _BADGE_REACH * block.height * np.array([-1, -1, 1, 1])
    costs = 12 * subject.density("solid", photo, edges) + 4 * subject.density("halo", photo, around)
    costs += 20 * subject.density("heads", photo, around) + 0.5 * subject.density("clutter", photo, edges)
    costs += np.hypot(*((edges[:, :2] + edges[:, 2:]) / 2 - aim).T) / np.sqrt(plan.area.area)
    costs += _OFF_MARGIN * np.minimum(steps, 1 - steps).clip(0, 0.1).sum(-1)
    for box in others:
        costs += np.where(intersection(edges, np.array(box.grown(gap, gap).edges)) > 0, 50, 0)
    left, top = corners[costs.argmin()].round().tolist()
    return Box(left, top, block.width, block.height)
