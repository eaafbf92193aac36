"""A brief at one size and in one style, measured: its groups, its type scales and the room that they need."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from ralf_jax.errors import naming
from ralf_jax.layout.element import UNDERLAY, Align, Box, Element
from ralf_jax.poster.brief.spec import Spec, stepped
from ralf_jax.poster.framing.divisions import usable_area
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.grouping import BADGE, Level, grouped
from ralf_jax.render.contrast import weight_of
from ralf_jax.render.logos import load_logo
from ralf_jax.render.setting import member_of, underlay_frame
from ralf_jax.typeset.flow import Group, Piece
from ralf_jax.typeset.members import Member, is_disc, own_frame, text_member
from ralf_jax.typeset.packing import Packer, Packing
from ralf_jax.typeset.roles import has_words, is_list, reads_leftwards
from ralf_jax.typeset.scale import USUAL_LENGTH, Scale, scales
from ralf_jax.typeset.style import Style
from ralf_jax.typeset.text import min_size

_ROUND_BADGE = 6.0  # ems of the longest words that suit a disc
_USUAL_HEADLINE = "Made for every day"


class Plan:
    def __init__(self, spec: Spec, style: Style, size: Size, level: Level, badge_apart: bool = True) -> None:
        """Unless `badge_apart`, even a round badge is set with the words."""
        self.spec, self.style, self.size, self.level = spec, style, size, level
        self.legible = min_size(spec.width, spec.height)
        self.rtl = reads_leftwards([part.content for part in spec.parts])
        margins = style.model_copy(update={"margin": 0}) if level == Level.LOOSE else style
        self.area = usable_area(size, margins, spec.inside)
        self.underlays = {part.covers: at for at, part in enumerate(spec.parts) if part.covers is not None}
        self.apart: list[int] = []  # groups that stand by the subject, and need no room
        self.members: list[list[int]] = []  # of each group, as indices of parts
        self.groups: list[Group] = []
        self._type_sizes: dict[Scale, dict[int, float]] = {}  # by part
        for name, members in grouped(spec, style, level, self.area, badge_apart):
            stands_apart = name == BADGE and all(spec.parts[at].content.role == "badge" for at in members)
            if stands_apart:
                self.apart.append(len(self.groups))
            self.members.append(members)
            self.groups.append(Group(name, tuple(self.member(at, stands_apart) for at in members)))
        flowed = {each for members in self.members for at in members for each in (at, self.underlays.get(at))}
        self.loose = [at for at in range(len(spec.parts)) if at not in flowed]

    @cached_property
    def scales(self) -> list[Scale]:
        """A headline whose box or size is given sets the scale for the rest."""
        most, characters = math.inf, float(USUAL_LENGTH)
        for at, part in enumerate(self.spec.parts):
            if part.content.role == "headline" and has_words(part.content):
                member = self.loose_member(at)
                usual = replace(part.content, text=_USUAL_HEADLINE, lang=None, direction=None)
                # Counted in letters of the usual headline, so that wide scripts count for what they take.
                characters *= member.length / text_member(usual, self.style).length
                most = min(member.fit(*part.extent)[1] if part.extent else most, member.size or most)
                break
        found = scales(self.style, self.size.unit, self.legible, characters, most)
        return found if self.groups else found[:1]

    @cached_property
    def packer(self) -> Packer:
        return Packer(self.groups, self.apart, self.style, self.area[2:], self._sizes)

    @cached_property
    def packings(self) -> list[Packing]:
        return self.packings_within(1)

    def packings_within(self, share: float) -> list[Packing]:
        """Of the usable height. Failing any that leaves room for the photo, one over all of it."""
        if found := self.packer.packings(self.scales, share):
            return found
        whole = self.packer.column(self.scales, self.area.width, self.area.height * share)
        return [whole] if whole else []

    def loose_member(self, at: int) -> Member:
        """A text that takes a slot of its own."""
        part, is_backed = self.spec.parts[at], at in self.underlays or self._lies_on_a_pin(at)
        # A free text is measured in a box that is neither tight nor square.
        box = Box(0, 0, *(part.extent or (3 * max(self.size[:2]), self.size.height)))
        with naming(self.spec.source):
            return member_of(
                Element(part.id, part.label, box, part.content), self.style, is_backed, self.legible
            )

    def poured(
        self, members: Sequence[int], name: str, pieces: Iterable[Piece], align: Align
    ) -> dict[int, Element]:
        """By part, the elements of a block whose pieces have been placed, with their underlays."""
        found = {}
        for piece in pieces:
            at = members[piece.member]
            part, under = self.spec.parts[at], self.underlays.get(at)
            content = replace(part.content, group=name)
            if piece.size:
                start: Align = "right" if self.rtl else "left"
                own = content.align or (start if is_list(content) else align)
                content = replace(content, font_size=piece.size, align=own)
            found[at] = Element(
                part.id, part.label, _tidy(piece.box if under is None else piece.inner), content
            )
            if under is not None:
                underlay = self.spec.parts[under]
                found[under] = Element(underlay.id, UNDERLAY, _tidy(piece.box), underlay.content)
        return found

    def _lies_on_a_pin(self, at: int) -> bool:
        box = self.spec.parts[at].box or self.spec.parts[at].near
        pins = filter(None, (part.box or part.near for part in self.spec.parts if part.label == UNDERLAY))
        return box is not None and any(pin.overlap(box).area > box.area / 2 for pin in pins)

    def member(self, at: int, stands_apart: bool) -> Member:
        part, role = self.spec.parts[at], self.spec.parts[at].content.role
        frame = underlay_frame(role) if at in self.underlays else own_frame(role, self.style, stands_apart)
        if part.aspect:
            logo = Member("logo", aspect=part.aspect, frame=frame)
            return replace(logo, weight=weight_of(load_logo(file))) if (file := part.content.image) else logo
        with naming(f"{self.spec.source}: element {part.id!r}"):
            member = text_member(part.content, self.style, frame)
        assert member.measured
        is_long = min(member.measured.length, 2 * member.measured.wraps[-1].width) > _ROUND_BADGE
        return replace(member, frame="label") if is_disc(frame) and is_long else member

    def _sizes(self, group: int, scale: Scale) -> list[float]:
        """Of the type of a group's members; 0 for a logo."""
        if scale not in self._type_sizes:
            sizes = {}
            for at, part in enumerate(self.spec.parts):
                if has_words(part.content) and part.content.role:
                    sizes[at] = part.content.font_size or scale.size(part.content.role, self.style)
            self._type_sizes[scale] = stepped(sizes, self.spec, self.legible, may_grow=True)
        return [self._type_sizes[scale].get(at, 0) for at in self.members[group]]


def _tidy(box: Box) -> Box:
    return Box(*(round(float(side), 7) for side in box))
