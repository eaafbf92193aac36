"""Sets the members of a group as one block: in a stack or a row, spaced from their ink."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from ralf_jax.layout.element import ALONG, Align, Box, Content, Role
from ralf_jax.typeset.members import LOGO_PADDING, Member, centred_height
from ralf_jax.typeset.roles import DEFAULT_GROUPS, OFFER, is_list
from ralf_jax.typeset.scale import Scale
from ralf_jax.typeset.style import Style

Course = Literal["stack", "row", "run on"]  # the last is a stack whose lesser texts share a line

ORNAMENT_ROOM = 2.0  # the gap under a headline that has an ornament, over the plain one

_GAP = 0.58, 0.17  # between two members: ems of the smaller and of the larger
_UNDER_A_HEADLINE = 0.5  # its ems, at least: more than between its own lines
_FRAME_GAP = 1.2  # a button or a logo stands off this much further
_PARAGRAPH_GAP = 1.35  # and so does running text where it takes several lines, lest two texts read as one
_LINE, _SEVERAL_LINES = 1.15, 1.7  # ems of height
_BESIDE = 0.5  # in a row, in ems of the lesser member
_BESIDE_A_FRAME = 1.3  # times that
_FURTHER: dict[Role, float] = {"headline": 1.6, "button": 2.2, "subhead": 3.4, "body": 3.4}
_LOW_ROOM = 2.5  # a room's width over its height
_RUN_ON = 1.5  # the flaw of two lesser texts on one line
_MEASURE = 1.12, 19  # a lesser text is no wider than this many headlines or, if that is more, ems
_PARTED_PRICE = 0.6  # the flaw of an old price or a badge that does not fit beside the price
_SHRUNK, _LEAST_SHRUNK = 0.72, 1.2  # to keep its lines, the least of its own size, and of the small print's
_LESSER: tuple[Role, ...] = ("subhead", "body")
_JOINS_PRICE: tuple[Role, ...] = ("price", "old_price", "badge")


class Piece(NamedTuple):
    """A member at its size. Boxes start from the corner of what holds the piece."""

    member: int
    box: Box  # with its frame
    inner: Box  # of the words or the logo
    size: float  # of its type; 0 for a logo
    baseline: float | None  # of bare words on one line, from the top of their box
    flaws: float


class _Strip(NamedTuple):
    pieces: tuple[Piece, ...]
    width: int
    height: int


@dataclass(frozen=True)
class Block:
    strips: tuple[tuple[_Strip, int], ...]  # each with its top
    width: int
    height: int
    flaws: float

    @classmethod
    def rigid(cls, width: int, height: int, flaws: float) -> "Block":
        """Of one member that is set already."""
        box = Box(0, 0, width, height)
        return cls(((_Strip((Piece(0, box, box, 0, None, flaws),), width, height), 0),), width, height, flaws)

    @property
    def lines(self) -> int:
        """Of type, about. A logo or a shape counts as one."""
        leads = (max(strip.pieces, key=lambda each: each.size) for strip, _ in self.strips)
        return sum(
            max(1, round(each.inner.height / (_LINE * each.size))) if each.size else 1 for each in leads
        )

    @property
    def pieces(self) -> list[Piece]:
        """In reading order."""
        return [piece for strip, _ in self.strips for piece in strip.pieces]

    def placed(self, box: Box, align: Align, rtl: bool) -> Iterator[Piece]:
        for strip, top in self.strips:
            left = box.left + math.floor(ALONG[align] * (self.width - strip.width))
            for piece in strip.pieces:
                outer, inner = (
                    (each.mirrored(strip.width) if rtl else each).moved(left, box.top + top)
                    for each in (piece.box, piece.inner)
                )
                yield piece._replace(box=outer, inner=inner)


@dataclass(frozen=True, eq=False)
class Group:
    name: str
    members: tuple[Member, ...]

    @property
    def kind(self) -> Literal["logo", "words", "offer", "legal"]:
        roles = {member.role for member in self.members}
        if roles in ({"logo"}, {"legal"}):
            return "logo" if "logo" in roles else "legal"
        return "offer" if roles <= set(DEFAULT_GROUPS[OFFER]) else "words"

    @property
    def length(self) -> float:
        """Ems of its first headline or else its first member on one line, or a logo's aspect ratio."""
        first = next((member for member in self.members if member.role == "headline"), self.members[0])
        return first.length

    def may_run_on(self, room: tuple[float, float]) -> bool:
        return _is_strip(room) and len([each for each in self.members if each.role in _LESSER]) > 1

    def flow(
        self,
        sizes: Sequence[float],
        scale: Scale,
        style: Style,
        room: tuple[float, float],
        course: Course = "stack",
    ) -> Block | None:
        """At these type sizes, or None if the block is too large for the room."""
        row, runs_on = course == "row", course == "run on" and self.may_run_on(room)
        pieces = self._pieces(sizes, scale, room, runs_on)
        if pieces is None:
            return None
        strips, flaws = list[_Strip](), sum(piece.flaws for piece in pieces)
        for piece in self._with_badge_first(pieces) if row else pieces:
            is_beside = bool(strips) and (row or self._joins(strips[-1], piece, _is_strip(room)))
            joined = self._beside(strips[-1], piece) if is_beside else None
            if joined and joined.width <= room[0]:
                strips[-1] = joined
                flaws += _RUN_ON if runs_on and self.members[piece.member].role in _LESSER else 0
            elif strips and row:
                return None
            else:
                # Under the price, a badge would look like a second button.
                is_lifted = self.members[piece.member].role == "badge" and self._holds_only_a_price(strips)
                alone = _Strip((piece,), math.ceil(piece.box.width), math.ceil(piece.box.height))
                strips.insert(0 if is_lifted else len(strips), alone)
                flaws += _PARTED_PRICE if joined else 0
        tops = [0]
        for upper, lower in pairwise(strips):
            tops.append(tops[-1] + upper.height + self._gap(upper, lower, scale, style, _is_strip(room)))
        width, height = max(strip.width for strip in strips), tops[-1] + strips[-1].height
        if height > room[1]:
            return None
        return Block(tuple(zip(strips, tops, strict=True)), width, height, flaws)

    def _pieces(
        self, sizes: Sequence[float], scale: Scale, room: tuple[float, float], runs_on: bool
    ) -> list[Piece] | None:
        pieces, lead, is_strip = {}, math.inf, _is_strip(room)
        for at in sorted(range(len(self.members)), key=lambda at: self.members[at].role != "headline"):
            member = self.members[at]
            if member.measured is None:
                piece = _logo(at, member, scale, room)
            else:
                measure = math.inf if is_strip else max(_MEASURE[0] * lead, _MEASURE[1] * sizes[at])
                size, may_join = _on_one_line(member, sizes[at], room[0], scale), _JOINS_PRICE
                may_join += _LESSER if runs_on else ()
                piece = _text(at, member, size, room[0], measure, member.role in may_join)
            if piece is None:
                return None
            if member.role == "headline":
                lead = piece.box.width
            pieces[at] = piece
        return [pieces[at] for at in sorted(pieces)]

    def _with_badge_first(self, pieces: Sequence[Piece]) -> Sequence[Piece]:
        """Between a price and a button, it would look like a second button."""
        roles = [self.members[each.member].role for each in pieces]
        if roles[0] != "price" or ("badge", "button") not in pairwise(roles):
            return pieces
        return sorted(pieces, key=lambda each: self.members[each.member].role != "badge")

    def _holds_only_a_price(self, strips: Sequence[_Strip]) -> bool:
        """With its old price, if it has one."""
        roles = [self.members[each.member].role for strip in strips for each in strip.pieces]
        return roles in (["price"], ["price", "old_price"])

    def _joins(self, strip: _Strip, piece: Piece, is_strip: bool) -> bool:
        """A price shares its line with its old price and its badge. So do lesser lines that run on."""
        roles = [self.members[each.member].role for each in (*strip.pieces, piece)]
        if roles == ["badge", "headline"]:  # over it, a badge would push a lone headline off a strip's middle
            return is_strip and len(self.members) == len(roles)
        if set(roles) <= set(_LESSER):
            return all(each.baseline for each in (*strip.pieces, piece))
        return set(roles) <= set(_JOINS_PRICE) and len(set(roles)) == len(roles) and "price" in roles

    def _beside(self, strip: _Strip, piece: Piece) -> _Strip:
        first, size = strip.pieces[0], min(each.size or math.inf for each in (*strip.pieces, piece))
        usual = 1 if piece.baseline and strip.pieces[-1].baseline else _BESIDE_A_FRAME
        gap = _BESIDE * min(size, piece.box.height) * _FURTHER.get(self.members[piece.member].role, usual)
        top = first.box.top + (first.box.height - piece.box.height) / 2
        if piece.baseline and (bare := next((each for each in strip.pieces if each.baseline), None)):
            top = bare.box.top + (bare.baseline or 0) - piece.baseline
        else:
            top = round(top)
        pieces = [*strip.pieces, _moved(piece, strip.width + round(gap), top)]
        whole = Box.around(each.box for each in pieces)
        lift = math.ceil(-whole.top)
        moved = tuple(_moved(each, 0, lift) if lift else each for each in pieces)
        return _Strip(moved, math.ceil(whole.right), math.ceil(whole.bottom + lift))

    def _gap(self, upper: _Strip, lower: _Strip, scale: Scale, style: Style, is_strip: bool) -> int:
        sizes = [max(piece.size for piece in strip.pieces) or 2 * scale.small for strip in (upper, lower)]
        gap = plain_gap(sizes, style)
        above, below = (self.members[strip.pieces[0].member] for strip in (upper, lower))
        if any(member.frame or not member.measured for member in (above, below)):
            gap *= _FRAME_GAP
        elif has_ornament(above.role, below.role, style) and scale.is_comfortable and not is_strip:
            gap *= ORNAMENT_ROOM
        elif above.role == "headline" and scale.is_comfortable and not is_strip:
            gap = max(gap, _UNDER_A_HEADLINE * sizes[0])
        elif {above.role, below.role} <= {"subhead", "body"} and any(
            strip.height > _SEVERAL_LINES * size for strip, size in zip((upper, lower), sizes, strict=True)
        ):
            gap *= _PARAGRAPH_GAP
        return max(2, round(gap))


def _is_strip(room: tuple[float, float]) -> bool:
    """It has no height for more lines, or for an ornament."""
    return room[0] > _LOW_ROOM * room[1]


def has_ornament(above: Role | None, below: Role | None, style: Style) -> bool:
    return style.ornament != "none" and above == "headline" and below in ("subhead", "body")


def plain_gap(sizes: Sequence[float], style: Style) -> float:
    return style.spacing * (_GAP[0] * min(sizes) + _GAP[1] * max(sizes))


def _on_one_line(member: Member, size: float, widest: float, scale: Scale) -> float:
    """The type of a button or a list gives way a little sooner than a line wraps."""
    assert member.measured
    if member.size or not (member.role == "button" or is_list(Content(member.measured.text))):
        return size
    fitting = math.floor(10 * math.floor(widest) / member.outlines[0].width) / 10
    return min(size, max(fitting, round(_SHRUNK * size, 1), round(_LEAST_SHRUNK * scale.small, 1)))


def _text(
    at: int, member: Member, size: float, widest: float, measure: float, may_join: bool
) -> Piece | None:
    assert member.measured
    fitting = [outline for outline in member.outlines if math.ceil(outline.width * size) <= widest]
    if not fitting:
        return None
    narrow = (
        each for each in fitting if each.width * size <= measure and each.flaws < fitting[0].flaws + 0.45
    )
    width, height, flaws, wrap = next(narrow, fitting[0])
    box = Box(0, 0, math.ceil(width * size), math.ceil(height * size))
    if member.frame:
        across = math.floor((box.width - wrap.width * size) / 2)
        down = math.floor((box.height - centred_height(member.measured, wrap) * size) / 2)
        return Piece(at, box, box.grown(-across, -down), size, None, flaws)
    if may_join and len(wrap.lines) == 1:  # whole pixels would move it off its baseline
        box = Box(0, 0, box.width, math.ceil(100 * height * size) / 100)
        return Piece(at, box, box, size, round(-wrap.top * size, 2), flaws)
    return Piece(at, box, box, size, None, flaws)


def _logo(at: int, member: Member, scale: Scale, room: tuple[float, float]) -> Piece | None:
    wanted, least = scale.logo(member.aspect, member.weight)
    padding = LOGO_PADDING * min(1, member.aspect) if member.frame else 0
    most = min((room[0] - 1) / (member.aspect + 2 * padding), (room[1] - 1) / (1 + 2 * padding))
    if most < least:
        return None
    height = max(1, math.floor(min(wanted, most)))
    pad = math.floor(padding * height)
    inner = Box(pad, pad, math.ceil(height * member.aspect), height)
    return Piece(at, inner.grown(pad, pad), inner, 0, None, max(0, math.log(wanted / most)))


def _moved(piece: Piece, across: float, down: float) -> Piece:
    return Piece(piece.member, piece.box.moved(across, down), piece.inner.moved(across, down), *piece[3:])
