"""Reading a layout's structure: what sits on which underlay, and which edge a block hangs from."""

from collections.abc import Sequence

from ralf_jax.layout.element import UNDERLAY, Align, Box, Element

_SAME_EDGE = 0.008  # of the canvas's width
_CENTRED = 0.05  # of the frame's width


def held_by(underlay: Element, elements: Sequence[Element]) -> list[Element]:
    """The texts, logos and the like that lie mostly on `underlay`."""
    return [e for e in elements if e.label != UNDERLAY and e.box.overlap(underlay.box).area > e.box.area / 2]


def is_button(underlay: Element, elements: Sequence[Element]) -> bool:
    """An underlay that hugs one element, or a band that has one in its middle."""
    held = held_by(underlay, elements)
    if len(held) != 1:
        return False
    inner, outer = held[0].box, underlay.box
    return inner.width > 0.6 * outer.width or abs(_middle(inner) - _middle(outer)) < _CENTRED * outer.width


def alignment(element: Element, elements: Sequence[Element], canvas_size: tuple[int, int]) -> Align:
    if element.content.align:
        return element.content.align
    box, frame = element.box, Box(0, 0, *canvas_size)
    neighbours = [other for other in elements if other is not element]
    for underlay in (other for other in elements if other.label == UNDERLAY):
        held = held_by(underlay, elements)
        if element in held:
            if is_button(underlay, elements):
                return "center"
            frame, neighbours = underlay.box, [other for other in held if other is not element]
        elif is_button(underlay, elements):  # the button's edge lines up with the block, not its words
            neighbours = [other for other in neighbours if other not in held]

    votes: dict[Align, float] = {"center": 0, "left": 0, "right": 0}
    for other in (neighbour.box for neighbour in neighbours):
        offsets = (_middle(box) - _middle(other), box.left - other.left, box.right - other.right)
        misses = dict(zip(votes, (abs(offset) / canvas_size[0] for offset in offsets), strict=True))
        # A box of the same width shares every edge, which says nothing.
        if min(misses.values()) <= _SAME_EDGE < max(misses.values()):
            gap = max(other.top - box.bottom, box.top - other.bottom, 0) / canvas_size[1]
            votes[min(misses, key=misses.__getitem__)] += 1 / (gap + 0.02)
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    offset = (_middle(box) - _middle(frame)) / frame.width
    return "center" if abs(offset) < _CENTRED else "left" if offset < 0 else "right"


def _middle(box: Box) -> float:
    return box.left + box.width / 2
