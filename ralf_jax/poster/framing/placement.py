"""Where a photo lies on a canvas, and its maps with it."""

from typing import Any, Literal, NamedTuple

import cv2
import numpy as np

from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.render.scene import SIDES, Side

FitMode = Literal["auto", "crop", "extend", "fade", "panel"]

LEAST_FEATHER = 0.012  # of the photo's shorter side


class Placement(NamedTuple):
    """Boxes are whole pixels of the canvas."""

    mode: FitMode
    photo: Box  # the whole photo, which may reach off the canvas
    window: Box  # the part of the canvas in which the photo may show
    room: Box  # the part that is left for the words
    color: str | None = None  # of the rest of the canvas
    feather: tuple[int, ...] = ()  # of its top, right, bottom and left, if the photo's ground is continued
    fade: int = 0  # how far into the window the panel's colour reaches

    @classmethod
    def whole(cls, width: int, height: int) -> "Placement":
        canvas = Box(0, 0, width, height)
        return cls("crop", canvas, canvas, canvas)

    @property
    def shown(self) -> Box:
        return self.photo.overlap(self.window)

    @property
    def filled(self) -> Box:
        """What the photo covers, with any extended ground."""
        return self.window if self.feather else self.shown

    @property
    def has_panel(self) -> bool:
        return self.mode in ("fade", "panel")

    def faded_sides(self, size: Size) -> list[Side]:
        """Those of the window that meet the panel, if it fades."""
        gaps = gaps_around(self.window, Box(0, 0, *size[:2])) if self.fade else ()
        return [side for side, gap in zip(SIDES, gaps, strict=False) if gap > 0]

    def fading(self, side: Side, share: float = 1) -> Box:
        """The strip of the window at this side, so far into the fade."""
        edges, at = list(self.window.edges), (SIDES.index(side) + 1) % 4
        edges[(at + 2) % 4] = edges[at] + share * (self.fade if at < 2 else -self.fade)
        return Box.from_edges(*edges).overlap(self.window)

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict().items()
        return {name: list(value) if isinstance(value, tuple) else value for name, value in fields if value}


def gaps_around(box: Box, frame: Box) -> tuple[float, float, float, float]:
    """From the box to the frame's top, right, bottom and left."""
    return box.top - frame.top, frame.right - box.right, frame.bottom - box.bottom, box.left - frame.left


def onto_canvas(values: np.ndarray, placement: Placement, size: Size, grid: tuple[int, int]) -> np.ndarray:
    """A map of the photo as a map of the canvas, `grid` wide and high. Its rim goes on beyond the photo."""
    photo, cell = placement.photo, np.divide(size[:2], grid)
    cells = np.ceil(np.divide(photo[2:], cell)).astype(int)
    if (cells < values.shape[1::-1]).any():  # a plain warp would skip pixels
        values = cv2.resize(values, np.minimum(cells, values.shape[1::-1]), interpolation=cv2.INTER_AREA)
    step = cell / photo[2:] * values.shape[1::-1]
    start = (cell / 2 - photo[:2]) / photo[2:] * values.shape[1::-1] - 0.5
    to_photo = np.array([[step[0], 0, start[0]], [0, step[1], start[1]]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, to_photo, grid, flags=flags, borderMode=cv2.BORDER_REPLICATE)
