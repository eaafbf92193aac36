"""Reading a layout's structure: what sits on which underlay, and which edge a block hangs from."""

from collections.abc import Sequence

from ralf_jax.layout.element import ALONG, UNDERLAY, Align, Box, Element

_SAME_EDGE = 0.008  # of the canvas's width
CENTRED = 0.04  # of the frame's width
_CLOSEST = 0.02  # of the canvas's height: a neighbour's vote grows no further inside this
_HUGGED = 0.6  # an underlay hugs an element that takes this much of its width


def held_by(underlay: Element, elements: Sequence[Element]) -> list[Element]:
    """The texts, logos and the like that lie mostly on `underlay`."""
    return [e for e in elements if e.label != UNDERLAY and e.box.overlap(underlay.box).area > e.box.area / 2]


def own_underlays(elements: Sequence[Element]) -> dict[int, int]:
    """For each element that lies alone on an underlay that hugs or centres it, that underlay, by index."""
    found = {}
    for at, underlay in enumerate(elements):
        held = held_by(underlay, elements) if underlay.label == UNDERLAY else []
        if len(held) == 1:
            inner, outer = held[0].box, underlay.box
            is_centred = abs(_edge(inner, "center") - _edge(outer, "center")) < CENTRED * outer.width
            if is_centred or inner.width > _HUGGED * outer.width:
                found[elements.index(held[0])] = at
    return found


def alignment(box: Box, others: Sequence[Box], frame: Box, canvas_size: tuple[int, int], rtl: bool) -> Align:
    """The edge that it shares with the boxes above and below it, or else its side of the frame."""
    start: Align = "right" if rtl else "left"
    end: Align = "left" if rtl else "right"
    votes: dict[Align, float] = {start: 0, "center": 0, end: 0}
    for other in others:
        misses = {align: abs(_edge(box, align) - _edge(other, align)) / canvas_size[0] for align in votes}
        # A box of the same width shares every edge, which says nothing.
        if min(misses.values()) <= _SAME_EDGE < max(misses.values()):
            gap = max(other.top - box.bottom, box.top - other.bottom, 0) / canvas_size[1]
            votes[min(misses, key=misses.__getitem__)] += 1 / (gap + _CLOSEST)
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    beside = (other for other in others if other.top < box.bottom and box.top < other.bottom)
    is_at_the_end = abs(_edge(box, end) - _edge(frame, end)) < CENTRED * frame.width
    if any(_follows(other, box, rtl) or not is_at_the_end for other in beside):
        return start
    offset = (_edge(box, "center") - _edge(frame, "center")) / frame.width
    if abs(offset) < CENTRED:
        return "center"
    return "left" if offset < 0 else "right"


def alignments(elements: Sequence[Element], canvas_size: tuple[int, int], rtl: bool) -> list[Align]:
    """Of each element: its own, or the one that its place suggests."""
    own, found = own_underlays(elements), []
    # A button's edge lines up with the block, and its words do not.
    outer = {at: elements[own.get(at, at)].box for at, each in enumerate(elements) if each.label != UNDERLAY}
    for at, element in enumerate(elements):
        frame, near = Box(0, 0, *canvas_size), set(outer)
        for underlay in (each for each in elements if each.label == UNDERLAY):
            if element in (held := held_by(underlay, elements)):
                frame, near = underlay.box, set(map(elements.index, held))
        others = [outer[other] for other in sorted(near - {at})]
        suggested = "center" if at in own else alignment(element.box, others, frame, canvas_size, rtl)
        found.append(element.content.align or suggested)
    return found


def _edge(box: Box, align: Align) -> float:
    return box.left + ALONG[align] * box.width


def _follows(later: Box, box: Box, rtl: bool) -> bool:
    return later.right <= box.left if rtl else later.left >= box.right
