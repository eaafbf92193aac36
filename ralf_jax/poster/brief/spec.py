"""A brief resolved for one canvas: lengths in pixels, paths absolute, underlays spelled out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ralf_jax.layout.element import Box, Content
from ralf_jax.typeset.members import Member

NEAR_REACH = 0.03  # how far an edge of a rough box may move, as a share of the canvas on that axis
_TYPE_STEP = 1.1  # of two texts, the "larger" has type at least this many times the other's

PairKind = Literal["above", "below", "left_of", "right_of", "larger", "smaller", "equal"]
Region = Literal["top", "middle", "bottom"]

BY_AREA = "larger", "smaller", "equal"


@dataclass(frozen=True)
class Part:
    """An element that has yet to be placed."""

    id: str
    label: str
    content: Content = field(default_factory=Content)
    size: tuple[float, float] | None = None
    box: Box | None = None
    near: Box | None = None
    covers: int | None = None  # of an underlay made by `underlay: true`: the index of its part
    aspect: float | None = None  # width over height that the box must keep: an image's, if nothing sizes it
    within: Box | None = None  # where a framing confines it
    member: Member | None = None  # of a text whose box is left to the model, and must hold it
    length: float = 0  # its content's width over height on one line

    @property
    def is_free(self) -> bool:
        return not (self.box or self.size or self.near)

    @property
    def extent(self) -> tuple[float, float] | None:
        """Its width and height, if the brief gives them exactly or roughly."""
        box = self.box or self.near
        return self.size or (box[2:] if box else None)


class Relation(NamedTuple):
    """Reads as a sentence: parts[subject] is `kind` parts[other]."""

    subject: int
    kind: PairKind
    other: int
    gap: float = 0  # pixels that must lie between the two


@dataclass(frozen=True)
class Spec:
    width: int
    height: int
    parts: tuple[Part, ...] = ()  # the brief's order, then the underlays that it implies
    relations: tuple[Relation, ...] = ()
    regions: tuple[tuple[int, Region], ...] = ()
    avoid: tuple[Box, ...] = ()
    margin: tuple[float, float, float, float] = (0, 0, 0, 0)  # top, right, bottom, left
    add_more: bool = True
    source: str = field(default="brief", compare=False)  # what messages call the brief: its file, if any

    def within(self, box: Box) -> "Spec":
        """With a margin that also keeps generated elements inside `box`."""
        gaps = box.top, self.width - box.right, self.height - box.bottom, box.left
        top, right, bottom, left = map(max, self.margin, gaps)
        return replace(self, margin=(top, right, bottom, left))

    def mirrored(self) -> "Spec":
        def flip(box: Box | None) -> Box | None:
            return box and box.mirrored(self.width)

        sides: dict[PairKind, PairKind] = {"left_of": "right_of", "right_of": "left_of"}
        top, right, bottom, left = self.margin
        return replace(
            self,
            parts=tuple(
                replace(p, box=flip(p.box), near=flip(p.near), within=flip(p.within)) for p in self.parts
            ),
            relations=tuple(each._replace(kind=sides.get(each.kind, each.kind)) for each in self.relations),
            avoid=tuple(box.mirrored(self.width) for box in self.avoid),
            margin=(top, left, bottom, right),
        )

    @property
    def inside(self) -> Box:
        top, right, bottom, left = self.margin
        return Box(left, top, self.width - left - right, self.height - top - bottom)

    @property
    def related(self) -> set[int]:
        """The parts that a relation or a region names."""
        pairs = {at for each in self.relations for at in (each.subject, each.other)}
        return pairs | {at for at, _ in self.regions}


def stepped(sizes: Mapping[int, float], spec: Spec, legible: float, may_grow: bool) -> dict[int, float]:
    """Sizes of type, by part, changed so that "larger" and "smaller" hold. A `font_size` stays.

    The larger text grows if it may, and otherwise the smaller one shrinks.
    """
    pairs = [(a, b) for a, kind, b, _ in spec.relations if kind == "larger"]
    pairs += [(b, a) for a, kind, b, _ in spec.relations if kind == "smaller"]
    pairs = [pair for pair in pairs if set(pair) <= sizes.keys()]
    found, chain = dict(sizes), pairs * len(pairs)  # each pass settles one more link
    for larger, smaller in chain if may_grow else ():
        if not spec.parts[larger].content.font_size:
            found[larger] = max(found[larger], math.ceil(10 * _TYPE_STEP * found[smaller]) / 10)
    for larger, smaller in chain:
        if not spec.parts[smaller].content.font_size:
            most = math.floor(100 * found[larger] / _TYPE_STEP) / 100
            found[smaller] = min(found[smaller], max(most, legible))
    return found
