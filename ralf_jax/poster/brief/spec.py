"""A brief resolved for one canvas: lengths in pixels, paths absolute, underlays spelled out."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ralf_jax.layout.element import Box, Content

NEAR_REACH = 0.03  # how far an edge of a rough box may move, as a share of the canvas on that axis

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


class Relation(NamedTuple):
    """Reads as a sentence: parts[subject] is `kind` parts[other]."""

    subject: int
    kind: PairKind
    other: int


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

    @property
    def inside(self) -> Box:
        top, right, bottom, left = self.margin
        return Box(left, top, self.width - left - right, self.height - top - bottom)
