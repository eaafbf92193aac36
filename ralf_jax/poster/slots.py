"""A plan on one framing: its blocks and loose elements as the model's slots, and the way back from those."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

from ralf_jax.decoding.rules import MAX_AVOID
from ralf_jax.errors import InputError
from ralf_jax.layout.element import LOGO, Align, Box, Element
from ralf_jax.poster.brief import Brief
from ralf_jax.poster.brief.spec import BY_AREA, Part, Relation, Spec
from ralf_jax.poster.framing.options import Framing
from ralf_jax.poster.grouping import Level
from ralf_jax.poster.plan import Plan
from ralf_jax.render.alignment import alignment
from ralf_jax.typeset.roles import group_of, has_words

_LEAST_GAP = 0.55  # of the style's gap between blocks: the masks keep this much
_BADGE_INSET = 0.6  # from the edge of the photo's window, in gaps
_IN_THE_ROOM = 0.8  # of a block's area


class Slots:
    """`spec` is mirrored for a poster that reads leftwards, and so are the boxes that answer it."""

    def __init__(self, plan: Plan, framing: Framing, slots: int, confined: bool = True) -> None:
        """Unless `confined`, words may leave their room."""
        self.plan, self.framing, self._confined = plan, framing, confined
        self.packing = framing.division.packing
        self.gap = 0 if plan.level == Level.LOOSE else round(_LEAST_GAP * self.packing.gap)
        self.loose, kept_clear = _loose_and_kept_clear(plan, slots)
        # The model takes texts most important first.
        entries = [(members[0], group) for group, members in enumerate(plan.members)]
        leads = [at for at in self.loose if plan.spec.parts[at].content.role == "headline"]
        self._entries: list[tuple[int, int | None]] = [(at, None) for at in leads]
        self._entries += [*entries, *((at, None) for at in self.loose if at not in leads)]
        self._slot_of = {
            at: slot
            for slot, (first, group) in enumerate(self._entries)
            for at in ([first] if group is None else plan.members[group])
        }
        spec = replace(
            plan.spec,
            parts=tuple(self._part(*entry) for entry in self._entries),
            relations=tuple(self._relations()),
            regions=tuple(dict.fromkeys((self._slot_of[at], region) for at, region in plan.spec.regions)),
            avoid=(*plan.spec.avoid, *kept_clear),
        )
        self.spec: Spec = spec.mirrored() if plan.rtl else spec
        self.rooms = [self.flipped(room) for room in framing.division.rooms]
        self.groups = [group for _, group in self._entries]  # of each slot; none for a loose element

    def flipped(self, box: Box) -> Box:
        """Between the poster and the model's view of it, either way."""
        return box.mirrored(self.spec.width) if self.plan.rtl else box

    @property
    def gaps_above(self) -> dict[int, int]:
        """That the style wants, for the slot of each block in a room."""
        groups = ((at, group) for at, group in enumerate(self.groups) if group is not None)
        return {at: self.packing.gap_before(group) for at, group in groups if group not in self.plan.apart}

    @property
    def reading_order(self) -> list[Relation]:
        """Between blocks of words, unless the brief says anything of where they go."""
        kinds, regions = [group.kind for group in self.plan.groups], dict(self.spec.regions)
        blocks = {
            at: group for at, group in enumerate(self.groups) if group is not None and kinds[group] != "logo"
        }
        if not blocks or len(self.spec.related & blocks.keys()) > 1 or min(blocks) in regions:
            return []
        return [
            Relation(first, kind, second, self.gap)
            for first, second in permutations(blocks, 2)
            if (kind := self.packing.order(blocks[first], blocks[second]))
        ]

    def pour(self, placed: Sequence[Element]) -> tuple[list[Element], list[Align]]:
        """The brief's elements in its own order, then any that were added; and each block's alignment."""
        plan, parts = self.plan, self.plan.spec.parts
        boxes = [self.flipped(element.box) for element in placed]
        found = {at: Element(p.id, p.label, p.box, p.content) for at, p in enumerate(parts) if p.box}
        aligns = []
        for slot, (first, group) in enumerate(self._entries):
            if group is None:
                box = parts[first].box or boxes[slot]
                found[first] = Element(parts[first].id, parts[first].label, box, parts[first].content)
                continue
            given = [align for at in plan.members[group] if (align := parts[at].content.align)]
            aligns.append(given[0] if given else self._alignment(slot, boxes))
            pieces = self.packing.blocks[group].placed(boxes[slot], aligns[-1], plan.rtl)
            found |= plan.poured(plan.members[group], plan.groups[group].name, pieces, aligns[-1])
        added = [replace(e, box=box) for e, box in zip(placed, boxes, strict=True)][len(self._entries) :]
        return [*(found[at] for at in range(len(parts))), *added], aligns

    def in_blocks(self, elements: Sequence[Element]) -> list[Element]:
        """What `pour` gave, with each block's members together and in reading order."""
        places = {
            members[piece.member]: (min(members), rank)
            for group, members in enumerate(self.plan.members)
            for rank, piece in enumerate(self.packing.blocks[group].pieces)
        }
        return [elements[at] for at in sorted(range(len(elements)), key=lambda at: places.get(at, (at, 0)))]

    def _alignment(self, slot: int, boxes: Sequence[Box]) -> Align:
        apart = [at for at, group in enumerate(self.groups) if group in self.plan.apart]
        others = [box for at, box in enumerate(boxes) if at != slot and at not in apart]
        room = Box.around(self.framing.division.rooms)
        frame = room if room.overlap(boxes[slot]).area > _IN_THE_ROOM * boxes[slot].area else self.plan.area
        return alignment(boxes[slot], others, frame, (self.spec.width, self.spec.height), self.plan.rtl)

    def _part(self, first: int, group: int | None) -> Part:
        plan, part = self.plan, self.plan.spec.parts[first]
        if group is not None:
            block = self.packing.blocks[group]
            texts = (
                plan.spec.parts[at] for at in plan.members[group] if has_words(plan.spec.parts[at].content)
            )
            return Part(
                f"{plan.groups[group].name} block {group}",
                next(texts, part).label,
                size=(block.width, block.height),
                within=part.within or self._within(group),
                length=plan.groups[group].length,
            )
        member = plan.loose_member(first) if has_words(part.content) else None
        leader = part if part.covers is None else plan.spec.parts[part.covers]
        is_tied = leader.box or leader.near
        return replace(
            part,
            covers=None if part.covers is None else self._slot_of[part.covers],
            within=None if is_tied else self._within(None),
            member=member,
            length=member.length if member else part.aspect or 0,
        )

    def _within(self, group: int | None) -> Box | None:
        """Nothing crosses the edge of a panel, takes the subject's corner, or leaves a side column."""
        plan, placement, rooms = self.plan, self.framing.placement, self.framing.division.rooms
        if self._confined and group is not None and (column := self.packing.last_column(group)):
            room, (width, height) = rooms[0], column
            if plan.packer.is_strip and len(self.packing.rooms[0]) == 1:  # its columns share one middle
                room = room.grown(0, -max(0, (room.height - height) // 2))
            return room._replace(left=room.left if plan.rtl else room.right - width, width=width)
        is_in_a_corner = self.packing.form == "corner" and group not in (None, *plan.apart)
        if not (self._confined and (placement.has_panel or is_in_a_corner)):
            return None if group is None else plan.area
        if group in plan.apart:
            inset = _BADGE_INSET * self.packing.gap
            return placement.filled.grown(-inset, -inset).overlap(plan.area)
        for room, rows in zip(rooms, self.packing.rooms, strict=False):
            if any(group in column for columns in rows for column in columns):
                return room
        return max(rooms, key=lambda room: room.area)

    def _relations(self) -> Iterator[Relation]:
        """A block's area is not its member's, so such a relation is only checked afterwards."""
        for subject, kind, other, _ in dict.fromkeys(self.plan.spec.relations):
            a, b = self._slot_of[subject], self._slot_of[other]
            is_lifted = self._entries[a][1] is not None or self._entries[b][1] is not None
            if a != b and not (is_lifted and kind in BY_AREA):
                yield Relation(a, kind, b)


def count_slots(plan: Plan, slots: int) -> None:
    """Raises InputError if the model has too few."""
    _loose_and_kept_clear(plan, slots)


def count_boxes(brief: Brief, slots: int) -> None:
    """Raises InputError if its empty boxes, which take a slot each at any size, are already too many."""
    boxes = [each for each in brief.elements if not (each.text or each.image or each.box or each.omit)]
    count = len([each for each in boxes if not (each.label == LOGO and brief.logo)])
    if count > slots and not brief.sizes and not any(each.optional for each in boxes):
        raise InputError(f"{brief.source}: elements: {count} elements but the model has {slots} slots")


def _loose_and_kept_clear(plan: Plan, slots: int) -> tuple[list[int], list[Box]]:
    """Where slots run out, pins that nothing refers to give theirs up, and are only kept clear."""
    spec, loose = plan.spec, plan.loose
    if len(plan.groups) + len(loose) <= slots:
        return loose, []
    needed = spec.related | set(plan.underlays)
    idle = {at: box for at in loose if (box := spec.parts[at].box) and at not in needed}
    spare = 0 if spec.add_more else max(0, slots - len(plan.groups) - len(loose) + len(idle))
    idle = dict(list(idle.items())[spare:])
    kept = [at for at in loose if at not in idle]
    has_free = spec.add_more or not all(part.box for part in spec.parts)
    boxes = _obstacles(spec, idle) if has_free else []
    if len(plan.groups) + len(kept) > slots or len(boxes) + len(spec.avoid) > MAX_AVOID:
        implied = len([at for at in kept if spec.parts[at].covers is not None])
        counting = f', counting {implied} from "underlay": true,' if implied else ""
        what = "elements and groups" if plan.groups else "elements"
        total = len(plan.groups) + len(loose)
        raise InputError(f"{spec.source}: elements: {total} {what}{counting} but the model has {slots} slots")
    return kept, boxes


def _obstacles(spec: Spec, pins: Mapping[int, Box]) -> list[Box]:
    """Each pin or, if those are too many, the box around each group of them."""
    if len(pins) + len(spec.avoid) <= MAX_AVOID:
        return list(pins.values())
    blocks: dict[str | int, list[Box]] = {}
    for at, box in pins.items():
        blocks.setdefault(group_of(spec.parts[at].content) or at, []).append(box)
    return [Box.around(boxes) for boxes in blocks.values()]
