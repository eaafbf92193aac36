"""A composed poster: every choice made, ready for any output format. Lengths are pixels."""

from dataclasses import dataclass

from PIL import Image

from ralf_jax.layout.element import Align, Box, Element
from ralf_jax.render.logos import Logo
from ralf_jax.typeset.shaping import Line
from ralf_jax.typeset.text import SLACK, Measured, Wrap

ALONG: dict[Align, float] = {"left": 0, "center": 0.5, "right": 1}


@dataclass(frozen=True)
class Shape:
    box: Box
    color: str
    radius: float = 0
    opacity: float = 1
    border: float = 0  # an opaque line of the same colour, inside the box


@dataclass(frozen=True)
class Picture:
    box: Box  # whole pixels
    logo: Logo


@dataclass(frozen=True)
class Words:
    box: Box
    measured: Measured
    wrap: Wrap
    size: float
    align: Align
    color: str

    def placed(self) -> list[tuple[Line, float, float]]:
        """Each line that has ink, with the left end of its baseline."""
        wrap, size, box = self.wrap, self.size, self.box
        # The eye centres the capitals, not the descenders; the ink gives way where the box is tight.
        middle = ((len(wrap.lines) - 1) * wrap.pitch - self.measured.typeface.cap_height) / 2
        baseline = box.top + box.height / 2 - middle * size
        baseline = min(max(baseline, box.top - wrap.top * size), box.bottom - wrap.bottom * size)
        placed = []
        for row, line in enumerate(wrap.lines):
            spare = box.width - (line.right - line.left + 2 * SLACK) * size
            x = box.left + ALONG[self.align] * spare + (SLACK - line.left) * size
            if line.right > line.left:
                placed.append((line, x, baseline + row * wrap.pitch * size))
        return placed

    def ink(self) -> list[Box]:
        """The bounds of each line's ink."""
        size = self.size
        return [
            Box(
                x + ln.left * size,
                y + ln.top * size,
                (ln.right - ln.left) * size,
                (ln.bottom - ln.top) * size,
            )
            for ln, x, y in self.placed()
        ]


Mark = Shape | Picture | Words


@dataclass(frozen=True)
class SceneLayer:
    element: Element
    marks: tuple[Mark, ...]  # back to front


@dataclass(frozen=True)
class Scene:
    photo: Image.Image
    layers: tuple[SceneLayer, ...]  # back to front
