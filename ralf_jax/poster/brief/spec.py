"""A brief resolved for one canvas: lengths in pixels, paths absolute, underlays spelled out."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ralf_jax.layout.element import Box, Content
from ralf_jax.typeset.members import Member

NEAR_REACH = 0.03  # how far an edge of a rough box may move, as a share of the canvas on that axis
TYPE_STEP = 1.1  # of two texts, the "larger" has type at least this many times the other's

PairKind = Literal["above", "below", "left_of", "right_of", "larger", "smaller", "equal"]
Region = Literal["top", "middle", "bottom"]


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
