"""Pours the words and logo of one brief into an arrangement. It needs no photo."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ralf_jax.errors import InputError
from ralf_jax.layout.element import ALONG, Box, Element
from ralf_jax.poster.brief.spec import Spec
from ralf_jax.poster.check import violations
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.grouping import Level
from ralf_jax.poster.plan import Plan
from ralf_jax.poster.template import Area, Arrangement
from ralf_jax.poster.template.stacks import USUAL, Passage, Stack, Stacker
from ralf_jax.render.setting import member_of, settle
from ralf_jax.typeset.roles import group_of, has_words, in_reading_order
from ralf_jax.typeset.scale import Scale
from ralf_jax.typeset.style import Style

_LENT = 0.4  # of an area, the most that a neighbour may take from it
_NEIGHBOUR = 3  # gaps between two areas, at most
_LEAST_BADGE = 0.6  # of its type size; with longer words, a round badge joins the price as a label


class SetWords(NamedTuple):
    elements: list[Element]
    cost: float  # 0 if all is clean, and at the template's sizes
    share: float  # of the template's type sizes, the least that an area keeps
    shrunk: dict[
        str, float
    ]  # the texts that are smaller than a template allows unremarked, with their shares
    crowded: list[str]  # the elements of the areas in which that is so


class _Room(NamedTuple):
    area: Area
    passages: list[Passage]


def set_words(spec: Spec, arrangement: Arrangement, style: Style, size: Size) -> SetWords | None:
    """`arrangement` goes by the ids of `spec`. None if its words cannot fit, or it breaks the brief."""
    pourer = _Pourer(Plan(spec, style, size, Level.GROUPED), arrangement)
    return pourer.wording(may_borrow=True) or pourer.wording(may_borrow=False)


class _Pourer:
    def __init__(self, plan: Plan, arrangement: Arrangement) -> None:
        self._plan, self._arrangement, parts = plan, arrangement, plan.spec.parts
        given = {at: size for at, part in enumerate(parts) if (size := arrangement.font_sizes.get(part.id))}
        lead = next((given[at] for at in given if parts[at].content.role == "headline"), None)
        self._scale: Scale = plan.scales[0]._replace(headline=lead) if lead else plan.scales[0]
        self._sizes = {
            at: part.content.font_size or given.get(at) or self._scale.size(part.content.role, plan.style)
            for at, part in enumerate(parts)
            if has_words(part.content) and part.content.role
        }
        self._stacker = Stacker(plan, self._sizes, self._scale)
        self._fixed = {at: element for at in range(len(parts)) if (element := self._fixed_element(at))}
        self._rooms = self._filled_rooms()

    def wording(self, may_borrow: bool) -> SetWords | None:
        parts, rooms = self._plan.spec.parts, self._rooms
        found, cost, shrunk, crowded = dict[int, Element](), 0.0, {}, []
        share = 1.0
        # Each area gives way to those before it, so the headline's comes last.
        boxes = [Box(*room.area.box) for room in rooms]
        for index, (area, passages) in enumerate(rooms):
            box = boxes[index]
            stack = self._stacker.best(passages, box[2:])
            for lender in reversed(range(index + 1, len(rooms))) if may_borrow else ():
                if not (stack and (stack.is_clean or lender < len(rooms) - 1)):
                    stack, box, boxes[lender] = self._borrowing(passages, stack, box, boxes[lender])
            if not stack:
                return None
            found, cost = found | self._stacker.placed(stack, box, area.align, area.anchor), cost + stack.cost
            share = min(share, stack.share)
            if stack.share < USUAL:
                own = [at for passage in passages for at in passage.parts]
                shrunk[parts[max(own, key=lambda at: self._sizes.get(at, 0))].id] = stack.share
                crowded += [parts[at].id for at in own]
        found |= {at: element for at, element in self._fixed.items() if at not in found}
        if len(found) < len(parts) or violations(self._plan.spec, [found[at] for at in range(len(parts))]):
            return None
        order = {
            at: (min(each.parts), rank)
            for _, passages in rooms
            for each in passages
            for rank, at in enumerate(at for at in found if at in each.parts)
        }
        elements = [found[at] for at in sorted(found, key=lambda at: order.get(at, (at, 0)))]
        try:
            settle(elements, self._plan.style, self._plan.size[:2])
        except InputError:  # a text that its box cannot hold
            return None
        return SetWords(elements, cost, share, shrunk, crowded)

    def _borrowing(
        self, passages: Sequence[Passage], own: Stack | None, box: Box, main: Box
    ) -> tuple[Stack | None, Box, Box]:
        """A lesser area takes what it needs from a greater one, if the two are neighbours."""
        beside = box.top < main.bottom and main.top < box.bottom
        stacked = box.left < main.right and main.left < box.right
        if beside == stacked or box.gap(main) > _NEIGHBOUR * self._scale.gap(self._plan.style):
            return own, box, main
        axis = 0 if beside else 1
        room = [box.width, box.height]
        room[axis] += math.floor(_LENT * main[2 + axis])
        stack = self._stacker.best(passages, (room[0], room[1]))
        if not stack or (own and own.cost <= stack.cost):
            return own, box, main
        taken = max(0, (stack.width, stack.height)[axis] - box[2 + axis])
        wider, narrower = list(box.edges), list(main.edges)
        if box[axis] > main[axis]:
            wider[axis], narrower[2 + axis] = wider[axis] - taken, narrower[2 + axis] - taken
        else:
            wider[2 + axis], narrower[axis] = wider[2 + axis] + taken, narrower[axis] + taken
        return stack, Box.from_edges(*wider), Box.from_edges(*narrower)

    def _fixed_element(self, at: int) -> Element | None:
        """One that the brief pins, or that has a box in the arrangement."""
        plan, part = self._plan, self._plan.spec.parts[at]
        given = self._arrangement.boxes.get(part.id)
        if not (box := part.box or (Box(*given) if given else None)):
            return None
        if part.size and not part.box:
            box = _inside(box, *part.size, 0.5)
        elif part.aspect:  # rows may have logos of other shapes
            height = math.floor(min(box.height, (box.width + 1) / part.aspect))
            areas = self._arrangement.areas
            along = ALONG[areas[0].align] if areas else 0.5
            box = _inside(box, min(box.width, max(1, math.ceil(height * part.aspect))), max(1, height), along)
        content = replace(part.content, group=group_of(part.content)) if part.is_free else part.content
        element = Element(part.id, part.label, box, content)
        if at not in self._sizes or content.font_size or part.id not in self._arrangement.font_sizes:
            return element
        member = member_of(element, plan.style, at in plan.underlays, plan.legible)
        size = member.fit(box.width, box.height, self._sizes[at])[1]
        is_cramped = size < max(_LEAST_BADGE * self._sizes[at], plan.legible) or member.frame == "tight"
        if is_cramped and content.role == "badge" and part.is_free and at not in plan.underlays:
            return None
        return element.with_content(
            font_size=math.floor(100 * size + 1e-6) / 100 if size >= plan.legible else None
        )

    def _filled_rooms(self) -> list[_Room]:
        """Without blank blocks and areas. What the template lacks joins its group, or the headline."""
        plan, parts = self._plan, self._plan.spec.parts
        free = {parts[at].id: at for members in plan.members for at in members if at not in self._fixed}
        rooms = [
            _Room(
                area,
                [
                    Passage(tuple(free[n] for n in each.elements if n in free), each.gap, each.row)
                    for each in area.blocks
                ],
            )
            for area in self._arrangement.areas
        ]
        rooms.sort(key=lambda room: self._weight(room.area))
        known = {name for room in rooms for name in room.area.ids}
        for at in (at for name, at in free.items() if name not in known and rooms):
            self._add(at, rooms)
        rooms = [_Room(area, _closed_up(passages)) for area, passages in rooms]
        return [room for room in rooms if room.passages]

    def _weight(self, area: Area) -> tuple[bool, float]:
        roles = (part.content.role for part in self._plan.spec.parts if part.id in area.ids)
        return "headline" in roles, Box(*area.box).area

    def _add(self, at: int, rooms: Sequence[_Room]) -> None:
        contents = [part.content for part in self._plan.spec.parts]
        for _, passages in rooms:
            for index, passage in enumerate(passages):
                if any(group_of(contents[each]) == group_of(contents[at]) for each in passage.parts):
                    parts = sorted([*passage.parts, at])
                    if not contents[at].group:
                        parts = [parts[i] for i in in_reading_order([contents[each].role for each in parts])]
                    passages[index] = passage._replace(parts=tuple(parts))
                    return
        passages, gap = rooms[-1].passages, self._scale.gap(self._plan.style)
        if contents[at].role == "logo":
            passages[:1] = Passage((at,), 0, False), passages[0]._replace(gap=gap)
        else:
            is_last = [any(contents[each].role == "legal" for each in p.parts) for p in passages]
            passages.insert(
                is_last.index(True) if any(is_last) else len(passages), Passage((at,), gap, False)
            )


def _closed_up(passages: Sequence[Passage]) -> list[Passage]:
    """The block after a blank one takes the wider of their gaps."""
    found, gap = [], 0
    for passage in passages:
        gap = max(gap, passage.gap)
        if passage.parts:
            found.append(passage._replace(gap=gap))
            gap = 0
    return found


def _inside(box: Box, width: float, height: float, along: float) -> Box:
    left, top = math.floor(along * (box.width - width)), math.floor((box.height - height) / 2)
    return Box(box.left + left, box.top + top, width, height)


def by_ids(arrangement: Arrangement, names: Mapping[str, str]) -> Arrangement:
    """With each id that is among `names` replaced."""
    if not names:
        return arrangement
    areas = tuple(
        area.model_copy(
            update={
                "blocks": tuple(
                    each.model_copy(update={"elements": tuple(names.get(n, n) for n in each.elements)})
                    for each in area.blocks
                )
            }
        )
        for area in arrangement.areas
    )
    return arrangement.model_copy(
        update={
            "areas": areas,
            "boxes": {names.get(name, name): box for name, box in arrangement.boxes.items()},
            "font_sizes": {names.get(name, name): size for name, size in arrangement.font_sizes.items()},
            "omit": tuple(names.get(name, name) for name in arrangement.omit),
        }
    )
