"""The last pixels: edges that nearly line up are made to, and loose texts close in on their words.

Every move is checked against the brief, and undone if it breaks it.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ralf_jax.layout.element import ALONG, UNDERLAY, Box, Element
from ralf_jax.layout.tokens import BINS
from ralf_jax.poster.brief.spec import NEAR_REACH, Spec, stepped
from ralf_jax.poster.check import violations
from ralf_jax.poster.plan import Plan
from ralf_jax.render.alignment import CENTRED, held_by, own_underlays
from ralf_jax.render.setting import settle
from ralf_jax.typeset.members import Member, padding
from ralf_jax.typeset.roles import has_words

_REACH = 2.1 / BINS  # of the canvas: how far a box may move to line up
_OPENING = 0.06  # likewise, to open a gap
_TIGHTER = 1, 0.6, 0.3  # shares of a button's padding; the first that fits
_ABOVE_INK = 0.7  # of the padding above capitals, since a box of ink also holds descenders


class _Guide(NamedTuple):
    along: float  # which edge of a box lies on it, as a share of the box's size
    place: float


class _Moves:
    def __init__(self, spec: Spec, elements: Sequence[Element], gap: float = 0) -> None:
        self.spec, self.elements, self._gap = spec, list(elements), gap

    def attempt(self, boxes: Mapping[int, Box]) -> bool:
        before = self.elements
        after = [
            Element(e.id, e.label, boxes[at], e.content) if at in boxes else e for at, e in enumerate(before)
        ]
        for at, box in boxes.items():
            within = self.spec.parts[at].within if at < len(self.spec.parts) else None
            if within and not within.holds(box):
                return False
            for new, old in zip(after, before, strict=True):
                if 0 <= box.gap(new.box) < min(before[at].box.gap(old.box), self._gap):
                    return False
        if violations(self.spec, after):
            return False
        self.elements = after
        return True


def snapped(spec: Spec, elements: Sequence[Element], rooms: Sequence[Box], gap: float) -> list[Element]:
    """Each box in turn lines up with its room or with a settled box: pins first, then the most important."""
    moves, own = _Moves(spec, elements, gap), own_underlays(elements)
    pinned = {at for at, part in enumerate(spec.parts) if part.box}
    rough = {at for at, part in enumerate(spec.parts) if part.near}
    for inner, outer in own.items():
        content, underlay = moves.elements[inner].box, moves.elements[outer].box
        if not moves.attempt({inner: _sized(underlay, *content[2:], 0.5)}):
            moves.attempt({outer: _sized(content, *underlay[2:], 0.5)})
    free = [at for at in range(len(elements)) if at not in own]
    for axis, extent in enumerate((spec.width, spec.height)):
        lines = [_Guide(0.5, extent / 2), *(line for room in rooms for line in _lines(room, axis))]
        for at in sorted(free, key=lambda at: at not in pinned):
            reach = extent * (NEAR_REACH if at in rough else _REACH)
            boxes = [moves.elements[each].box for each in free]
            together = [at, *(inner for inner, outer in own.items() if outer == at)]
            shifts = _shifts(moves.elements[at].box, boxes, lines, axis, reach)
            for shift in shifts or _to_the_middle(moves.elements[at].box, rooms[:1] if not axis else ()):
                step = (0, shift) if axis else (shift, 0)
                if not shift or moves.attempt({i: moves.elements[i].box.moved(*step) for i in together}):
                    break
            lines += _lines(moves.elements[at].box, axis)
    return moves.elements


def spaced(spec: Spec, elements: Sequence[Element], stack: Mapping[int, int], room: Box) -> list[Element]:
    """Opens the gaps that a token's step left short. `stack` gives each block the gap that it wants above."""
    order = sorted(
        (at for at in stack if room.overlap(elements[at].box).area), key=lambda at: elements[at].box.top
    )
    boxes = {at: elements[at].box for at in order}
    for upper, lower in pairwise(order):
        boxes[lower] = boxes[lower].moved(0, max(0, boxes[upper].bottom + stack[lower] - boxes[lower].top))
    # The stack opens to both sides, as far as its room goes.
    pushed = [boxes[at].top - elements[at].box.top for at in order]
    lift = math.floor(
        min(max(pushed, default=0) / 2, *(box.top - room.top for box in boxes.values()), math.inf)
    )
    boxes = {at: box.moved(0, -max(0, lift)) for at, box in boxes.items()}
    floor = max([room.bottom, *(elements[at].box.bottom for at in order)])
    for at in reversed(order):
        boxes[at] = boxes[at].moved(0, min(0, floor - boxes[at].bottom))
        floor = boxes[at].top - stack[at]
    moves = _Moves(spec, elements)
    if all(abs(box.top - elements[at].box.top) <= _OPENING * spec.height for at, box in boxes.items()):
        moves.attempt(boxes)
    return moves.elements


def _to_the_middle(box: Box, rooms: Sequence[Box]) -> list[int]:
    """A block so near to it is set centred, and would then look out of true."""
    misses = ((_edge(room, 0, 0.5) - _edge(box, 0, 0.5), room.width) for room in rooms)
    return [round(miss) for miss, width in misses if abs(miss) < CENTRED * width]


def _lines(box: Box, axis: int) -> list[_Guide]:
    return [_Guide(along, _edge(box, axis, along)) for along in ALONG.values()]


def _shifts(box: Box, boxes: Sequence[Box], lines: Sequence[_Guide], axis: int, reach: float) -> list[int]:
    """To each line within reach, first those that the most `boxes` are close to."""

    def miss(each: Box, line: _Guide) -> float:
        return line.place - (each[axis] + line.along * each[2 + axis])

    def support(line: _Guide) -> float:
        return sum(max(0, 1 - abs(miss(each, line)) / (2 * reach)) for each in boxes)

    near = [line for line in dict.fromkeys(lines) if abs(miss(box, line)) <= reach]
    ranked = sorted(near, key=support, reverse=True) if len(near) > 1 else near
    return list(dict.fromkeys(round(miss(box, line)) for line in ranked))


def set_loose_texts(plan: Plan, elements: Sequence[Element], snap: bool) -> list[Element]:
    """Gives each its size. With `snap`, its box shrinks to its ink, and its underlay closes around it."""
    spec = plan.spec
    elements = settle(elements, plan.style, (spec.width, spec.height))
    sizes = {at: each.content.font_size for at, each in enumerate(elements) if each.content.font_size}
    for at, size in stepped(sizes, spec, plan.legible, may_grow=False).items():
        if at in plan.loose:
            elements[at] = elements[at].with_content(font_size=size)
    moves = _Moves(spec, elements)
    for at in plan.loose:
        if snap and has_words(spec.parts[at].content) and not spec.parts[at].near:
            _close_in(moves, at, plan.loose_member(at))
    return moves.elements


def _close_in(moves: _Moves, at: int, member: Member) -> None:
    element, parts = moves.elements[at], moves.spec.parts
    size, align = element.content.font_size, element.content.align
    assert size and align
    outline = member.fit(*element.box[2:], size)[0]
    width, height = math.ceil(outline.width * size), math.ceil(outline.height * size)
    outer = _free_holder(moves, at)
    if outer is None:
        moves.attempt({at: _sized(element.box, width, height, ALONG[align])})
        return
    words = _sized(element.box, width, height, 0.5) if parts[at].is_free else element.box
    across, down = padding("button" if element.content.role == "button" else "plate")
    for share in _TIGHTER:
        grown = words.grown(round(share * across * size), round(_ABOVE_INK * share * down * size))
        if moves.attempt({at: words, outer: grown}):
            return


def _free_holder(moves: _Moves, at: int) -> int | None:
    """The underlay that holds only this element, if the brief lets it change."""
    elements, parts = moves.elements, moves.spec.parts
    for outer, element in enumerate(elements):
        if element.label == UNDERLAY and held_by(element, elements) == [elements[at]]:
            return outer if outer >= len(parts) or parts[outer].is_free else None
    return None


def _edge(box: Box, axis: int, along: float) -> float:
    return box[axis] + along * box[2 + axis]


def _sized(box: Box, width: float, height: float, along: float) -> Box:
    """A box of this size with the same middle row, and the same left edge, centre or right edge."""
    left, top = box.left + round(along * (box.width - width)), box.top + round((box.height - height) / 2)
    return Box(left, top, width, height)
