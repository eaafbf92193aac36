"""A composed poster, with every choice made. Lengths are pixels of the trimmed canvas."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from jaxtyping import Float
from PIL import Image

from ralf_jax.layout.element import ALONG, Align, Box, Element
from ralf_jax.render.logos import Logo
from ralf_jax.render.resampling import resample
from ralf_jax.typeset.shaping import Line, Run
from ralf_jax.typeset.text import SLACK, Measured, Wrap
from ralf_jax.typeset.typeface import Typeface

Side = Literal["top", "right", "bottom", "left"]
Point = tuple[float, float]

SIDES: tuple[Side, ...] = get_args(Side)

_STRIKE_WEIGHT = 0.07  # ems
_STRIKE_RISE = 0.46  # of the capitals' height, so that it crosses figures and lower case alike


@dataclass(frozen=True)
class Shape:
    box: Box
    color: str
    radius: float = 0  # half the shorter side gives a pill or a disc; a polygon is not rounded
    opacity: float = 1
    border: float = 0  # an opaque line of the same colour, inside the box
    corners: tuple[Point, ...] = ()  # of a polygon, as fractions of the box

    @property
    def path_box(self) -> Box:
        """What the path fills. The border straddles it."""
        (left, top, width, height), border = self.box, self.border
        return Box(left + border / 2, top + border / 2, width - border, height - border)

    @property
    def path_radius(self) -> float:
        return max(0, min(self.radius, self.box.width / 2, self.box.height / 2) - self.border / 2)

    @property
    def path_corners(self) -> list[Point]:
        left, top, width, height = self.path_box
        return [(left + x * width, top + y * height) for x, y in self.corners]


@dataclass(frozen=True)
class Scrim:
    """A linear gradient of one colour."""

    box: Box
    color: str
    side: Side  # of the box, where it starts
    stops: tuple[tuple[float, float], ...]  # rising shares of the way across, from 0 to 1, with opacities

    @property
    def axis(self) -> tuple[Point, Point]:
        """Where the shares 0 and 1 lie."""
        left, top, right, bottom = self.box.edges
        return {
            "top": ((left, top), (left, bottom)),
            "right": ((right, top), (left, top)),
            "bottom": ((left, bottom), (left, top)),
            "left": ((left, top), (right, top)),
        }[self.side]


@dataclass(frozen=True, eq=False)
class Bitmap:
    image: Image.Image  # RGB, whole and uncropped
    box: Box  # the image is stretched to this, which may reach off the canvas
    window: Box  # it shows only in here
    feather: tuple[float, float, float, float] = (0, 0, 0, 0)  # its top, right, bottom and left fade out

    @property
    def shown(self) -> Box:
        """In whole pixels."""
        return Box.from_edges(*map(round, self.box.overlap(self.window).edges))

    @cached_property
    def pixels(self) -> Image.Image:
        """The shown part at the canvas's scale, which every writer and every look behind a mark shares."""
        return self.resampled(self.shown)

    def resampled(self, part: Box) -> Image.Image:
        """The image on these whole pixels of the canvas."""
        image, box = self.image, self.box
        across, down = image.width / box.width, image.height / box.height
        left, top = (part.left - box.left) * across, (part.top - box.top) * down
        source = Box(left, top, part.width * across, part.height * down)
        return resample(image, source, (int(part.width), int(part.height)))

    @cached_property
    def mask(self) -> Image.Image | None:
        """The opacity of `pixels`, unless they are opaque. The fades of two sides multiply."""
        if not any(self.feather):
            return None
        (top, right, bottom, left), (_, _, width, height) = self.feather, map(int, self.shown)
        down, across = _fade(height, top, bottom), _fade(width, left, right)
        return Image.fromarray(np.outer(255.5 * down, across).astype(np.uint8))


def _fade(length: int, start: float, end: float) -> Float[np.ndarray, " length"]:
    centres = np.arange(length, dtype=np.float32) + 0.5
    shares = (np.stack([centres, centres[::-1]]) / np.array([[start], [end]], np.float32).clip(1e-3)).clip(
        0, 1
    )
    return smoothstep(shares).prod(0)


def smoothstep(shares: Float[np.ndarray, "*shape"]) -> Float[np.ndarray, "*shape"]:
    return shares**2 * (3 - 2 * shares)


@dataclass(frozen=True)
class Picture:
    box: Box  # whole pixels
    logo: Logo
    clarity: float = 1  # how well it shows, over how well it would on the best plate


@dataclass(frozen=True)
class Words:
    box: Box
    measured: Measured
    wrap: Wrap
    size: float
    align: Align
    color: str
    strike: bool = False

    def placed(self) -> list[tuple[Line, float, float]]:
        """Each line that has ink, with the left end of its baseline."""
        wrap, size, box = self.wrap, self.size, self.box
        # The eye centres the capitals, not the descenders; the ink gives way where the box is tight.
        middle = ((len(wrap.lines) - 1) * wrap.pitch - self.measured.cap_height) / 2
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

    def glyphs(self) -> Iterator[tuple[Typeface, int, float, float]]:
        """Each glyph's typeface, id and origin."""
        for line, x, y in self.placed():
            for run in line.runs:
                yield from (
                    (run.typeface, g.id, x + g.x * self.size, y + g.y * self.size) for g in run.glyphs
                )

    def pictures(self) -> Iterator[tuple[Image.Image, Box]]:
        """Each colour emoji in RGBA, and the box that it fills."""
        for typeface, glyph, x, y in self.glyphs():
            if found := typeface.picture(glyph):
                image, (left, top, right, bottom) = found[0], (edge * self.size for edge in found[1])
                yield image, Box.from_edges(x + left, y + top, x + right, y + bottom)

    def anchor(self, line: Line, x: float) -> float:
        """The point that stays still when the words of a line placed at `x` are edited."""
        return x + ALONG[self.align] * line.advance * self.size

    def strikes(self) -> list[Box]:
        """The bar through each line, if the words are struck."""
        size, height = self.size, max(1, _STRIKE_WEIGHT * self.size)
        rise = _STRIKE_RISE * self.measured.cap_height * size
        lines = self.placed() if self.strike else []
        return [
            Box(x + ln.left * size, y - rise - height / 2, (ln.right - ln.left) * size, height)
            for ln, x, y in lines
        ]


def in_reading_order(line: Line) -> list[Run]:
    return sorted(line.runs, key=lambda run: run.start)


Mark = Shape | Scrim | Bitmap | Picture | Words


@dataclass(frozen=True)
class SceneLayer:
    name: str
    marks: tuple[Mark, ...]  # back to front
    element: Element | None = None
    group: str | None = None  # consecutive layers with one group form a named folder


@dataclass(frozen=True)
class Scene:
    size: tuple[int, int]
    layers: tuple[SceneLayer, ...]  # back to front, on white
    dpi: float | None = None
    bleed: int = 0  # what is drawn beyond each edge, to be trimmed off

    @property
    def page(self) -> Box:
        """The canvas with its bleed."""
        (width, height), bleed = self.size, self.bleed
        return Box(-bleed, -bleed, width + 2 * bleed, height + 2 * bleed)
