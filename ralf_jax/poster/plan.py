"""How a brief meets the model: which elements flow together as one block, and which take a slot each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cached_property

from ralf_jax.errors import naming
from ralf_jax.layout.element import Box, Content, Element
from ralf_jax.poster.brief.spec import TYPE_STEP, Part, Spec
from ralf_jax.poster.framing.divisions import usable_area
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.render.setting import member_of
from ralf_jax.typeset.flow import Group
from ralf_jax.typeset.members import Frame, Member, is_disc, own_frame, text_member
from ralf_jax.typeset.packing import Packer, Packing
from ralf_jax.typeset.roles import MESSAGE, default_group, has_words, in_reading_order, reads_leftwards
from ralf_jax.typeset.scale import USUAL_LENGTH, Scale, scales
from ralf_jax.typeset.style import Style
from ralf_jax.typeset.text import min_size

_ROOMY = 320  # pixels on the shorter side from which a badge can stand by the subject
_ROUND_BADGE = 6.0  # ems of the longest words that suit a disc


class Level(IntEnum):
    """How far groups give way to the brief's constraints. A search takes the first that has a layout."""

    GROUPED = 0  # a relation between members of two groups holds between their blocks
    PARTED = 1  # an element that is in any relation takes a slot of its own
    LOOSE = 2  # every element does, and the model chooses its size


class Plan:
    def __init__(self, spec: Spec, style: Style, size: Size, level: Level) -> None:
        self.spec, self.style, self.size, self.level = spec, style, size, level
        self.legible = min_size(spec.width, spec.height)
        self.rtl = reads_leftwards([part.content for part in spec.parts])
        self.area = spec.inside if level == Level.LOOSE else usable_area(size, style, spec.inside)
        self.underlays = {part.covers: at for at, part in enumerate(spec.parts) if part.covers is not None}
        self.apart: list[int] = []  # groups that stand by the subject, and need no room
        self.members: list[list[int]] = []  # of each group, as indices of parts
        self.groups: list[Group] = []
        for name, members in self._grouped():
            if name == "badge":
                self.apart.append(len(self.groups))
            self.members.append(members)
            self.groups.append(Group(name, tuple(self._member(at, name == "badge") for at in members)))
        flowed = {each for members in self.members for at in members for each in (at, self.underlays.get(at))}
        self.loose = [at for at in range(len(spec.parts)) if at not in flowed]

    @cached_property
    def scales(self) -> list[Scale]:
        """A headline whose box or size is given sets the scale for the rest."""
        parts, most, characters = self.spec.parts, math.inf, float(USUAL_LENGTH)
        if (at := next((at for at, p in enumerate(parts) if p.content.role == "headline"), None)) is not None:
            if has_words(parts[at].content):
                # Counted in ems of the default font, so that wide scripts count for what they take.
                characters = self.loose_member(at).length / self._letter_width(at)
            if extent := (parts[at].box or parts[at].near or (0, 0))[2:] or parts[at].size:
                most = self.loose_member(at).fit(*extent)[1] if has_words(parts[at].content) else most
            most = min(most, parts[at].content.font_size or most)
        found = scales(self.style, self.size.unit, self.legible, characters, most)
        return found if self.groups else found[:1]

    @cached_property
    def packer(self) -> Packer:
        return Packer(self.groups, self.apart, self.style, self.area[2:], self._sizes)

    @cached_property
    def packings(self) -> list[Packing]:
        """Failing any that leaves room for the photo, one over all of it."""
        return self.packer.packings(self.scales) or list(
            filter(None, [self.packer.column(self.scales, *self.area[2:])])
        )

    def loose_member(self, at: int) -> Member:
        """A text that takes a slot of its own."""
        part, is_backed = self.spec.parts[at], at in self.underlays or self._lies_on_a_pin(at)
        extent = (part.box or part.near or (0, 0))[2:] or part.size or (3 * self.spec.width, self.spec.height)
        element = Element(part.id, part.label, Box(0, 0, *extent), part.content)
        with naming(self.spec.source):
            return member_of(element, self.style, is_backed, self.legible)

    def _letter_width(self, at: int) -> float:
        """Ems of a usual letter in the headline's font."""
        usual = replace(self.spec.parts[at].content, text="Made for every day", lang=None, direction=None)
        return text_member(usual, self.style).length / USUAL_LENGTH

    def _lies_on_a_pin(self, at: int) -> bool:
        box = self.spec.parts[at].box or self.spec.parts[at].near
        pins = (part.box or part.near for part in self.spec.parts if part.label == "underlay")
        return bool(box) and any(pin and box and pin.overlap(box).area > box.area / 2 for pin in pins)

    def _grouped(self) -> Iterator[tuple[str, list[int]]]:
        """Each group's name and members in reading order. The headline's comes first, and logos last."""
        parts, groups = self.spec.parts, dict[tuple[str, object], list[int]]()
        flowing = [at for at in range(len(parts)) if self._flows(at)]
        has_price = any(parts[at].content.role == "price" for at in flowing)
        for at in flowing:
            content = parts[at].content
            assert content.role
            name, key = (
                content.group or default_group(content.role),
                None if content.group else parts[at].label,
            )
            if content.role == "badge" and not content.group:
                is_roomy = min(self.area[2:]) >= _ROOMY
                stands_apart = is_roomy and (is_disc(self.style.badge_shape) or not has_price)
                name = "badge" if stands_apart else name if has_price else MESSAGE
            is_alone = name in ("logo", "badge") and not content.group
            groups.setdefault((name, at if is_alone or self._is_parted(at) else key), []).append(at)
        for members in groups.values():
            if not any(parts[at].content.group for at in members):
                members[:] = [
                    members[at] for at in in_reading_order([parts[at].content.role for at in members])
                ]
        ordered = sorted(
            groups.items(), key=lambda group: min(_RANKS.get(parts[at].content.role, 1) for at in group[1])
        )
        for (name, _), members in ordered:
            leaving = self._against_the_order(members)
            yield from (
                (name, each)
                for each in ([at for at in members if at not in leaving], *([at] for at in leaving))
                if each
            )

    def _flows(self, at: int) -> bool:
        part = self.spec.parts[at]
        if self.level == Level.LOOSE or not (part.is_free and (has_words(part.content) or part.aspect)):
            return False
        by_area = (each for each in self.spec.relations if each.kind in ("larger", "smaller", "equal"))
        return self.level == Level.GROUPED or all(at not in (each.subject, each.other) for each in by_area)

    def _is_parted(self, at: int) -> bool:
        related = {each for relation in self.spec.relations for each in (relation.subject, relation.other)}
        return self.level == Level.PARTED and at in related | {index for index, _ in self.spec.regions}

    def _against_the_order(self, members: Sequence[int]) -> list[int]:
        """Members whose relation to another of their group is not one that a stack keeps."""
        leaving = []
        for subject, kind, other, _ in self.spec.relations:
            if subject in members and other in members and kind not in ("larger", "smaller", "equal"):
                is_before = members.index(subject) < members.index(other)
                if kind != ("above" if is_before else "below"):
                    leaving.append(max(subject, other, key=members.index))
        return list(dict.fromkeys(leaving))

    def _member(self, at: int, stands_apart: bool) -> Member:
        part, frame = self.spec.parts[at], self._frame(at, stands_apart)
        if part.aspect:
            return Member("logo", aspect=part.aspect, frame=frame)
        with naming(f"{self.spec.source}: element {part.id!r}"):
            member = text_member(part.content, self.style, frame)
        is_long = (
            member.measured
            and min(member.measured.length, 2 * member.measured.wraps[-1].width) > _ROUND_BADGE
        )
        return replace(member, frame="label") if is_disc(frame) and is_long else member

    def _frame(self, at: int, stands_apart: bool) -> Frame | None:
        role = self.spec.parts[at].content.role
        if at in self.underlays:
            return "button" if role == "button" else "label" if role == "badge" else "plate"
        return own_frame(role, self.style, stands_apart)

    def _sizes(self, group: int, scale: Scale) -> list[float]:
        """Of a group's members. A text that is to be larger than another grows until it is."""
        parts = self.spec.parts
        sizes = {
            at: _size(part, scale, self.style) for at, part in enumerate(parts) if has_words(part.content)
        }
        pairs = [
            (a, b) if kind == "larger" else (b, a)
            for a, kind, b, _ in self.spec.relations
            if kind in ("larger", "smaller")
        ]
        for _ in pairs:
            for larger, smaller in pairs:
                if larger in sizes and smaller in sizes and not parts[larger].content.font_size:
                    sizes[larger] = max(sizes[larger], round(TYPE_STEP * sizes[smaller], 1))
        return [sizes.get(at, 0) for at in self.members[group]]


_RANKS: dict[str | None, int] = {
    "headline": 0,
    "price": 2,
    "old_price": 2,
    "button": 2,
    "legal": 3,
    "badge": 4,
    "logo": 5,
}


def _size(part: Part, scale: Scale, style: Style) -> float:
    content: Content = part.content
    assert content.role
    return content.font_size or scale.size(content.role, style)
