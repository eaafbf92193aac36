"""Settles what placed elements leave open about their type: role, size and alignment."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ralf_jax.errors import InputError, naming
from ralf_jax.layout.element import Box, Content, Element, Role
from ralf_jax.render.alignment import alignments, own_underlays
from ralf_jax.render.scene import Words
from ralf_jax.typeset.members import TAG_POINT, Frame, Member, own_frame, text_member
from ralf_jax.typeset.roles import has_words, reads_leftwards, with_roles
from ralf_jax.typeset.scale import ceiling
from ralf_jax.typeset.style import Style
from ralf_jax.typeset.text import min_size

NEARLY_FITS = 0.999  # of a type size, for rounding

_SQUARE = 0.2  # a box whose sides differ by less than this share can hold a round badge
_OLD_PRICE = 0.75  # the most that it may be, over the price


def settle(elements: Sequence[Element], style: Style, canvas_size: tuple[int, int]) -> list[Element]:
    """A text with no size of its own fills its box, as far as the hierarchy allows."""
    own, legible = own_underlays(elements), min_size(*canvas_size)
    contents = with_roles([element.content for element in elements], own)
    elements = [replace(e, content=content) for e, content in zip(elements, contents, strict=True)]
    sizes = {
        at: _fitting_size(element, member_of(element, style, at in own, legible), legible)
        for at, element in enumerate(elements)
        if has_words(element.content)
    }
    aligns = alignments(elements, canvas_size, reads_leftwards(contents))
    for at, size in _in_hierarchy(sizes, contents, legible).items():
        tidy = size if size == contents[at].font_size else math.floor(100 * size) / 100
        elements[at] = elements[at].with_content(font_size=tidy, align=aligns[at])
    return elements


def _fitting_size(element: Element, member: Member, legible: float) -> float:
    _, _, width, height = element.box
    size, least = member.fit(width, height, member.size)[1], min(member.size or legible, legible)
    if size < least:
        size = member.largest_size(width, height)
    if size < least * NEARLY_FITS:
        raise InputError(
            f"element {element.id!r}: the text fits its {width:.0f}x{height:.0f} box only at "
            f"{size:.1f} px, under the legible {legible:.1f} px; shorten it or give it more room"
        )
    return min(size, member.size or size)


def _in_hierarchy(
    fitting: Mapping[int, float], contents: Sequence[Content], legible: float
) -> dict[int, float]:
    sizes = dict(fitting)

    def cap(at: int, most: float) -> None:
        if not contents[at].font_size:
            sizes[at] = min(sizes[at], max(most, legible))

    first = {contents[at].role: at for at in reversed(sizes)}
    for at in sizes:
        role = contents[at].role
        if role and role != "price" and "headline" in first:
            cap(at, ceiling(role) * sizes[first["headline"]])
        if role == "old_price" and "price" in first:
            cap(at, _OLD_PRICE * sizes[first["price"]])
    for at in sizes:
        if contents[at].role == "legal":
            cap(at, min(sizes.values()))
    return sizes


def underlay_frame(role: Role | None) -> Frame:
    """The shape of an underlay that holds one element."""
    if role == "button":
        return "button"
    return "label" if role == "badge" else "plate"


def member_of(element: Element, style: Style, is_backed: bool, legible: float) -> Member:
    """A text in its box. One on an underlay of its own needs no other shape."""
    _, _, width, height = element.box
    is_square = abs(width - height) < _SQUARE * max(width, height)
    frame = None if is_backed else own_frame(element.content.role, style, is_square)
    with naming(f"element {element.id!r}"):
        member = text_member(element.content, style, frame)
    is_tight = (
        frame and member.largest_size(width, height) < min(legible, member.size or legible) * NEARLY_FITS
    )
    return replace(member, frame="tight") if is_tight else member


def words_of(element: Element, member: Member, color: str, rtl: bool) -> Words:
    """`element` is settled."""
    content, box = element.content, element.box
    assert member.measured and content.font_size and content.align
    outline, size = member.fit(box.width, box.height, content.font_size)
    if member.frame:
        point = TAG_POINT * size if member.frame == "tag" else 0
        width = outline.wrap.width * size
        box = Box(box.left + (box.width - width + (-point if rtl else point)) / 2, box.top, width, box.height)
    strike = content.role == "old_price" if content.strike is None else content.strike
    align = "center" if member.frame else content.align
    return Words(box, member.measured, outline.wrap, size, align, color, strike)
