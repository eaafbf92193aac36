"""A plan on one framing: its blocks and loose elements as the model's slots, and the way back from those."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from ralf_jax.decoding.rules import MAX_AVOID
from ralf_jax.errors import InputError
from ralf_jax.layout.element import UNDERLAY, Align, Box, Element
from ralf_jax.poster.brief.spec import Part, Relation, Spec
from ralf_jax.poster.framing.options import Framing
from ralf_jax.poster.plan import Level, Plan
from ralf_jax.render.alignment import alignment
from ralf_jax.typeset.roles import default_group, has_words

_LEAST_GAP = 0.55  # of the style's gap between blocks: the masks keep this much
_BADGE_INSET = 0.6  # from the edge of the photo's window, in gaps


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
    def reading_order(self) -> list[Relation]:
        """Between blocks of words, unless the brief says anything of where they go."""
        plan, spec = self.plan, self.spec
        told = {at for each in spec.relations for at in (each.subject, each.other)}
        told |= {at for at, _ in spec.regions}
        blocks = [(at, group) for at, group in enumerate(self.groups) if group is not None]
        blocks = [(at, group) for at, group in blocks if plan.groups[group].kind != "logo"]
        if (
            len(told & {at for at, _ in blocks}) > 1
            or told & {at for at, _ in blocks[:1]} & dict(spec.regions).keys()
        ):
            return []
        pairs = (
            (a, self.packing.order(first, second), b) for (a, first), (b, second) in combinations(blocks, 2)
        )
        return [Relation(a, kind, b, self.gap) for a, kind, b in pairs if kind]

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
            members = plan.members[group]
            given = next((parts[at].content.align for at in members if parts[at].content.align), None)
            aligns.append(given or self._alignment(slot, boxes))
            for piece in self.packing.blocks[group].placed(boxes[slot], aligns[-1], plan.rtl):
                at = members[piece.member]
                content = replace(parts[at].content, group=plan.groups[group].name)
                if piece.size:
                    content = replace(content, font_size=piece.size, align=content.align or aligns[-1])
                box = piece.inner if at in plan.underlays else piece.box
                found[at] = Element(parts[at].id, parts[at].label, _tidy(box), content)
                if (under := plan.underlays.get(at)) is not None:
                    found[under] = Element(parts[under].id, UNDERLAY, _tidy(piece.box), parts[under].content)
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
        frame = room if room.overlap(boxes[slot]).area > 0.8 * boxes[slot].area else self.plan.area
        return alignment(boxes[slot], others, frame, (self.spec.width, self.spec.height), self.plan.rtl)

    def _part(self, first: int, group: int | None) -> Part:
        plan, part = self.plan, self.plan.spec.parts[first]
        if group is not None:
            block = self.packing.blocks[group]
            name, size = f"{plan.groups[group].name} block {group}", (block.width, block.height)
            return Part(
                name, part.label, size=size, within=self._within(group), length=plan.groups[group].length
            )
        member = plan.loose_member(first) if has_words(part.content) else None
        is_tied = (
            part.box or part.near or (part.covers is not None and not plan.spec.parts[part.covers].is_free)
        )
        return replace(
            part,
            covers=None if part.covers is None else self._slot_of[part.covers],
            within=None if is_tied else self._within(None),
            member=member,
            length=member.length if member else part.aspect or 0,
        )

    def _within(self, group: int | None) -> Box | None:
        """Nothing crosses the edge of a panel."""
        plan, placement, rooms = self.plan, self.framing.placement, self.framing.division.rooms
        if placement.mode != "panel" or not self._confined:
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
            if a != b and not (is_lifted and kind in ("larger", "smaller", "equal")):
                yield Relation(a, kind, b)


def count_slots(plan: Plan, slots: int) -> None:
    """Raises InputError if the model has too few."""
    _loose_and_kept_clear(plan, slots)


def _loose_and_kept_clear(plan: Plan, slots: int) -> tuple[list[int], list[Box]]:
    """Where slots run out, pins that nothing refers to give theirs up, and are only kept clear."""
    spec, loose = plan.spec, plan.loose
    if len(plan.groups) + len(loose) <= slots:
        return loose, []
    needed = {at for each in spec.relations for at in (each.subject, each.other)}
    needed |= {at for at, _ in spec.regions} | set(plan.underlays)
    blocks: dict[object, list[Box]] = {}
    for at in loose:
        if (box := spec.parts[at].box) and at not in needed:
            content = spec.parts[at].content
            blocks.setdefault(
                content.group or (content.role and default_group(content.role)) or at, []
            ).append(box)
    boxes = [box for each in blocks.values() for box in each]
    if len(boxes) + len(spec.avoid) > MAX_AVOID:
        boxes = [Box.around(each) for each in blocks.values()]
    kept = [at for at in loose if not spec.parts[at].box or at in needed]
    count = len(plan.groups) + len(kept)
    if count > slots or len(boxes) + len(spec.avoid) > MAX_AVOID:
        implied = len([at for at in kept if spec.parts[at].covers is not None])
        counting = f', counting {implied} from "underlay": true,' if implied else ""
        what = "elements and groups" if plan.groups else "elements"
        total = len(plan.groups) + len(loose)
        raise InputError(f"{spec.source}: elements: {total} {what}{counting} but the model has {slots} slots")
    return kept, boxes


def _tidy(box: Box) -> Box:
    return Box(*(round(float(side), 7) for side in box))
