"""The last pixels: edges that nearly line up are made to, and loose texts close in on their words.

Every move is checked against the brief, and undone if it breaks it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ralf_jax.layout.element import ALONG, UNDERLAY, Box, Element
from ralf_jax.layout.tokens import BINS
from ralf_jax.poster.brief.spec import NEAR_REACH, TYPE_STEP, Spec
from ralf_jax.poster.check import violations
from ralf_jax.poster.plan import Plan
from ralf_jax.render.alignment import held_by, own_underlays
from ralf_jax.render.setting import settle
from ralf_jax.typeset.members import padding

_REACH = 2.1 / BINS  # of the canvas: how far a box may move to line up
_TIGHTER = 1, 0.6, 0.3  # shares of a button's padding; the first that fits


class _Moves:
    def __init__(self, spec: Spec, elements: Sequence[Element], gap: float = 0) -> None:
        self.spec, self.elements, self._gap = spec, list(elements), gap

    def attempt(self, boxes: Mapping[int, Box]) -> bool:
        before = self.elements
        after = [replace(e, box=boxes[at]) if at in boxes else e for at, e in enumerate(before)]
        for at, box in boxes.items():
            within = self.spec.parts[at].within if at < len(self.spec.parts) else None
            if within and within.overlap(box).area < box.area - 1e-6:
                return False
            gaps = (
                (box.gap(new.box), before[at].box.gap(old.box))
                for new, old in zip(after, before, strict=True)
            )
            if any(0 <= new < min(old, self._gap) for new, old in gaps):
                return False
        if violations(self.spec, after):
            return False
        self.elements = after
        return True


def snapped(spec: Spec, elements: Sequence[Element], rooms: Sequence[Box], gap: float) -> list[Element]:
    """Each box in turn lines up with its room or with a settled box: pins first, then the most important."""
    moves, own = _Moves(spec, elements, gap), own_underlays(elements)
    pinned, rough = ({at for at, p in enumerate(spec.parts) if getattr(p, name)} for name in ("box", "near"))
    for inner, outer in own.items():
        content, underlay = moves.elements[inner].box, moves.elements[outer].box
        if not moves.attempt({inner: _sized(underlay, *content[2:], 0.5)}):
            moves.attempt({outer: _sized(content, *underlay[2:], 0.5)})
    free = [at for at in range(len(elements)) if at not in own]
    for axis, extent in enumerate((spec.width, spec.height)):
        # Which edge, as a share of a box's size, and where.
        lines = [
            (0.5, extent / 2),
            *((along, _edge(room, axis, along)) for room in rooms for along in (0, 0.5, 1)),
        ]
        for at in sorted(free, key=lambda at: at not in pinned):
            box, reach = moves.elements[at].box, extent * (NEAR_REACH if at in rough else _REACH)
            near = {line: abs(_edge(box, axis, line[0]) - line[1]) for line in lines}
            support = {
                line: sum(
                    max(0, 1 - abs(_edge(moves.elements[i].box, axis, line[0]) - line[1]) / (2 * reach))
                    for i in free
                )
                for line, miss in near.items()
                if miss <= reach
            }
            together = [at, *(inner for inner, outer in own.items() if outer == at)]
            for along, line in sorted(support, key=support.__getitem__, reverse=True):
                shift = round(line - _edge(box, axis, along))
                step = (0, shift) if axis else (shift, 0)
                if not shift or moves.attempt({i: moves.elements[i].box.moved(*step) for i in together}):
                    break
            lines += [(along, _edge(moves.elements[at].box, axis, along)) for along in (0, 0.5, 1)]
    return moves.elements


def set_loose_texts(plan: Plan, elements: Sequence[Element], snap: bool) -> list[Element]:
    """Gives each its size. With `snap`, its box shrinks to its ink, and its underlay closes around it."""
    spec, canvas = plan.spec, (plan.spec.width, plan.spec.height)
    elements = settle(elements, plan.style, canvas)
    pairs = [
        (a, b) if kind == "larger" else (b, a)
        for a, kind, b, _ in spec.relations
        if kind in ("larger", "smaller")
    ]
    for larger, smaller in pairs * len(pairs):
        sizes = elements[larger].content.font_size, elements[smaller].content.font_size
        if sizes[0] and sizes[1] and smaller in plan.loose and not spec.parts[smaller].content.font_size:
            less = min(sizes[1], max(math.floor(100 * sizes[0] / TYPE_STEP) / 100, plan.legible))
            elements[smaller] = replace(
                elements[smaller], content=replace(elements[smaller].content, font_size=less)
            )
    moves = _Moves(spec, elements)
    for at in plan.loose if snap else ():
        element = moves.elements[at]
        size, align = element.content.font_size, element.content.align
        if not (size and align) or spec.parts[at].near:
            continue
        outline = plan.loose_member(at).fit(*element.box[2:], size)[0]
        width, height = math.ceil(outline.width * size), math.ceil(outline.height * size)
        holders = (
            i
            for i, e in enumerate(elements)
            if e.label == UNDERLAY and held_by(e, elements) == [elements[at]]
        )
        if (outer := next(holders, None)) is None or (
            spec.parts[outer : outer + 1] and not spec.parts[outer].is_free
        ):
            moves.attempt({at: _sized(element.box, width, height, ALONG[align])})
            continue
        across, down = padding("button" if element.content.role == "button" else "plate")
        for share in _TIGHTER:
            words = _sized(element.box, width, height, 0.5) if spec.parts[at].is_free else element.box
            if moves.attempt(
                {
                    at: words,
                    outer: words.grown(round(share * across * size), round(0.7 * share * down * size)),
                }
            ):
                break
    return moves.elements


def _edge(box: Box, axis: int, along: float) -> float:
    return box[axis] + along * box[2 + axis]


def _sized(box: Box, width: float, height: float, along: float) -> Box:
    """A box of this size with the same middle row, and the same left edge, centre or right edge."""
    left, top = box.left + round(along * (box.width - width)), box.top + round((box.height - height) / 2)
    return Box(left, top, width, height)
