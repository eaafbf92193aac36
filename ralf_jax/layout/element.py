"""One placed element of a poster, in pixels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

TEXT, LOGO, UNDERLAY = "text", "logo", "underlay"

Align = Literal["left", "center", "right"]


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def edges(self) -> tuple[float, float, float, float]:
        """Left, top, right, bottom."""
        return self.left, self.top, self.right, self.bottom

    @property
    def area(self) -> float:
        return self.width * self.height

    @classmethod
    def from_edges(cls, left: float, top: float, right: float, bottom: float) -> "Box":
        return cls(left, top, right - left, bottom - top)

    def overlap(self, other: "Box") -> "Box":
        """The part that both hold. It has no area if they are apart."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(left, top, max(0, right - left), max(0, bottom - top))


@dataclass(frozen=True)
class Content:
    """What an element shows. A field left as None is ours to choose."""

    text: str | None = None
    image: Path | None = None
    font: Path | None = None
    color: str | None = None  # "#rrggbb": a text's ink, or an underlay's fill
    align: Align | None = None


@dataclass(frozen=True)
class Element:
    id: str
    label: str
    box: Box
    content: Content = Content()
