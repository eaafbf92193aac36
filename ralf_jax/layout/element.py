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
