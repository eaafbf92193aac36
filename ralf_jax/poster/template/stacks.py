"""Sets the blocks of one area: at the template's type sizes, or as little smaller as will fit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from ralf_jax.layout.element import ALONG, Align, Box, Element, Role
from ralf_jax.poster.brief.spec import stepped
from ralf_jax.poster.plan import Plan
from ralf_jax.poster.template import ANCHORS
from ralf_jax.typeset.flow import Block, Group
from ralf_jax.typeset.members import Member
from ralf_jax.typeset.scale import Scale, ceiling

USUAL, _LEAST = 0.6, 0.4  # of its type size, what a headline may shrink to: unremarked, and at all

_STEP = 0.95
_ALONE = 0.85  # where height is short, the headline shrinks this far before the other texts start to
_STEEP, _STEEPER = 0.78, 1.5  # under this share of its size, shrinking costs this much more
_FLAGGED = 0.3  # and the cost of its shrinking past what is usual
_TURNED = 0.5  # and of a block's having another form
_LEAST_IN_A_ROW = 0.75  # of their sizes, for the members of a row that would be too wide
_LARGEST_PRICE = 1.15  # over a headline that has shrunk
_LEAST_HEADLINE = 1.35  # over the legible size
_OFF_SIZE = 0.1  # the cost of not having the template's size, beside the log of the share that is kept
_FLAW_COST = 0.26  # likewise, of a flaw in its line breaks
_BROKEN_COST = 0.45  # and further, of one that breaks a word of the headline
_IN_KATAKANA, _LOANWORD = regex.compile(r"[\p{Katakana}ー]\n\p{Katakana}"), 0.6  # it may be inside a word
_CLEAN = 0.45  # flaws for which no smaller size is tried
_ONE_LINE = "price", "old_price", "button", "kicker"  # these shrink by themselves sooner than wrap
_LEAST_ON_ONE_LINE = 0.72
# Of their sizes, what the members of a price's line may shrink to, sooner than let this one leave it.
_LEAST_BESIDE_PRICE = {"badge": 0.9, "old_price": 0.78}
_READABLE = 9.5  # pixels: lesser texts stop here, unless the headline is then hardly larger
_UNDER_HEADLINE = 0.75


class Passage(NamedTuple):
    """One block of an area, as a row's brief fills it."""

    parts: tuple[int, ...]
    gap: int
    row: bool


class Stack(NamedTuple):
    passages: Sequence[Passage]
    blocks: Sequence[Block]
    gaps: Sequence[int]  # above each
    share: float  # of the template's size that its leading text has
    is_turned: bool  # a block that the template stacks is in a row, or the reverse
    broken: float  # the flaws of the words that its headline breaks

    @property
    def width(self) -> int:
        return max(block.width for block in self.blocks)

    @property
    def height(self) -> int:
        return sum(self.gaps) + sum(block.height for block in self.blocks)

    @property
    def flaws(self) -> float:
        """Of its line breaks. A price that is parted from its old price is no reason to shrink the rest."""
        return sum(piece.flaws for block in self.blocks for piece in block.pieces)

    @property
    def cost(self) -> float:
        breaks = _FLAW_COST * self.flaws + _BROKEN_COST * self.broken
        return breaks + _shrinking(self.share) + (_TURNED if self.is_turned else 0)

    @property
    def is_clean(self) -> bool:
        return self.share == 1 and not self.is_turned and self.flaws < _CLEAN


class Stacker:
    def __init__(self, plan: Plan, sizes: Mapping[int, float], scale: Scale) -> None:
        """`sizes` are the template's, by part."""
        self._plan, self._sizes, self._scale = plan, sizes, scale
        self._members: dict[int, Member] = {}

    def best(self, passages: Sequence[Passage], room: tuple[float, float]) -> Stack | None:
        """None if they do not fit at any size."""
        found: Stack | None = None
        for share in _shares(_LEAST):
            if found and (found.is_clean or found.cost <= _shrinking(share)):
                break
            if (stack := self._set(passages, room, share)) and (not found or stack.cost < found.cost):
                found = stack
        return found

    def placed(self, stack: Stack, box: Box, align: Align, anchor: str | int) -> dict[int, Element]:
        """By part, in reading order."""
        plan, slack, found = self._plan, box.height - stack.height, dict[int, Element]()
        above = ANCHORS[anchor] * slack if isinstance(anchor, str) else anchor - box.top - stack.height / 2
        top = box.top + math.floor(min(max(above, 0), slack))
        for passage, block, gap in zip(stack.passages, stack.blocks, stack.gaps, strict=True):
            contents = [plan.spec.parts[at].content for at in passage.parts]
            left = box.left + math.floor(ALONG[align] * (box.width - block.width))
            own = next((content.align for content in contents if content.align), align)
            pieces = block.placed(Box(left, top + gap, block.width, block.height), own, plan.rtl)
            name = next(
                group.name
                for group, parts in zip(plan.groups, plan.members, strict=True)
                if passage.parts[0] in parts
            )
            found |= plan.poured(passage.parts, name, pieces, own)
            top += gap + block.height
        return found

    def _set(self, passages: Sequence[Passage], room: tuple[float, float], share: float) -> Stack | None:
        parts = [at for passage in passages for at in passage.parts]
        has_headline = any(self._member(at).role == "headline" for at in parts)
        for rest in dict.fromkeys((1, min(1, share / _ALONE)) if has_headline else (share,)):
            sizes = self._sizes_at(parts, room[0], share, rest)
            gaps = [0, *(round(rest * passage.gap) for passage in passages[1:])]
            options = [self._blocks(passage, sizes, room) for passage in passages]
            if not all(map(any, options)):
                continue
            forms = [list(filter(None, each)) for each in options]
            for blocks in ([each[0] for each in forms], [min(each, key=_depth) for each in forms]):
                is_turned = any(block is not each[0] for block, each in zip(blocks, options, strict=True))
                broken = sum(map(self._broken, passages, blocks))
                if (stack := Stack(passages, blocks, gaps, share, is_turned, broken)).height <= room[1]:
                    return stack
        return None

    def _broken(self, passage: Passage, block: Block) -> float:
        """Without hyphens, one flaw at each break is only the seam of a compound, as in Japanese."""
        found = 0.0
        for piece in block.pieces:
            member = self._member(passage.parts[piece.member])
            if member.role == "headline" and member.measured:
                wrap = member.fit(*piece.box[2:], piece.size)[0].wrap
                if count := len(_IN_KATAKANA.findall("\n".join(line.text for line in wrap.lines))):
                    found += _LOANWORD * count * max(1, wrap.flaws / count) ** 2
                has_hyphen = any(line.text.endswith("-") for line in wrap.lines)
                found += wrap.flaws if has_hyphen else max(0, wrap.flaws - (len(wrap.lines) - 1))
        return found

    def _blocks(
        self, passage: Passage, sizes: Mapping[int, float], room: tuple[float, float]
    ) -> list[Block | None]:
        """In the template's form and, for an offer or a strip's lesser lines, in the other."""
        group = Group("", tuple(map(self._member, passage.parts)))
        own = [sizes.get(at, 0) for at in passage.parts]
        if group.may_run_on(room) and not passage.row:
            return [
                group.flow(own, self._scale, self._plan.style, room, each) for each in ("stack", "run on")
            ]
        forms = [self._in_a_row, self._stacked] if passage.row else [self._stacked, self._in_a_row]
        return [
            form(group, own, room) for form in (forms if group.kind == "offer" or passage.row else forms[:1])
        ]

    def _in_a_row(self, group: Group, sizes: Sequence[float], room: tuple[float, float]) -> Block | None:
        """A row that is too wide shrinks by itself, and leaves the headline as it is."""
        for share in _shares(_LEAST_IN_A_ROW):
            if block := group.flow(
                self._smaller(group, sizes, share), self._scale, self._plan.style, room, "row"
            ):
                return block
        return None

    def _smaller(
        self, group: Group, sizes: Sequence[float], share: float, kept: Role | None = None
    ) -> list[float]:
        least = max(_READABLE, self._plan.legible)
        return [
            size if each.size or each.role == kept else _shrunk(size, share * size, least)
            for each, size in zip(group.members, sizes, strict=True)
        ]

    def _stacked(self, group: Group, sizes: Sequence[float], room: tuple[float, float]) -> Block | None:
        """A long price shrinks a little with its old price and its badge, if that keeps them on one line."""
        style, roles = self._plan.style, [member.role for member in group.members]
        block = group.flow(sizes, self._scale, style, room)
        for role, least in _LEAST_BESIDE_PRICE.items():
            if not block or not {role, "price"} <= set(roles) or _is_by_the_price(block, roles, role):
                continue
            for share in list(_shares(least))[1:]:
                other = group.flow(self._smaller(group, sizes, share, "button"), self._scale, style, room)
                if other and _is_by_the_price(other, roles, role):
                    return other
        return block

    def _sizes_at(self, parts: Sequence[int], width: float, share: float, rest: float) -> dict[int, float]:
        """The headline keeps `share` of its size, and the others `rest`, as far as it still leads."""
        legible, found = self._plan.legible, {}
        texts = {at: self._member(at) for at in parts if self._member(at).measured}
        lead = next((self._sizes[at] for at, member in texts.items() if member.role == "headline"), math.inf)
        headline = max(share * lead, min(lead, _LEAST_HEADLINE * legible))
        for at, member in texts.items():
            full = self._sizes[at]
            size, least = rest * full, max(legible, min(_READABLE, _UNDER_HEADLINE * headline))
            if member.role == "headline":
                size, least = share * full, _LEAST_HEADLINE * legible
            elif share < 1:
                most = _LARGEST_PRICE if member.role == "price" else ceiling(member.role)
                size = min(size, max(most, full / lead) * headline)
            if member.role in _ONE_LINE:
                lines = len(member.outlines[0].wrap.lines)
                fitting = (width - 1) / min(e.width for e in member.outlines if len(e.wrap.lines) == lines)
                size = fitting if _LEAST_ON_ONE_LINE * full <= fitting < size else size
            found[at] = member.size or _shrunk(full, size, legible if member.role == "legal" else least)
        return stepped(found, self._plan.spec, legible, may_grow=False)

    def _member(self, at: int) -> Member:
        if at not in self._members:
            self._members[at] = self._plan.member(at, stands_apart=False)
        return self._members[at]


def _shares(least: float) -> Iterator[float]:
    yield from (_STEP**step for step in range(math.floor(math.log(least, _STEP)) + 1))


def _shrinking(share: float) -> float:
    if share == 1:
        return 0
    steep = _STEEPER * max(0, math.log(_STEEP / share))
    return _OFF_SIZE - math.log(share) + steep + (_FLAGGED if share < USUAL else 0)


def _shrunk(full: float, wanted: float, least: float) -> float:
    return full if wanted >= full else max(math.floor(10 * wanted) / 10, min(full, least))


def _is_by_the_price(block: Block, roles: Sequence[Role], role: str) -> bool:
    return any({role, "price"} <= {roles[each.member] for each in strip.pieces} for strip, _ in block.strips)


def _depth(block: Block) -> int:
    return block.height
