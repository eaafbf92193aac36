"""Where a photo lies on a canvas, and the layers that follow from that alone."""

import math
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from jaxtyping import Bool, Float
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.rims import paint_out
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.render.scene import SIDES, Bitmap, Scene, SceneLayer, Shape, Side
from ralf_jax.render.scrims import Shade, depth_from, scrim_of

FitMode = Literal["auto", "crop", "extend", "fade", "panel"]

LEAST_FEATHER = 0.012  # of the photo's shorter side

_GROUND_SIDE = 160  # an extended ground is smooth, so it is worked out small
_REACHES = 0.16, 0.5  # of the photo's shorter side: the rings round it at which the ground is given
_SOFTNESS = 1.6  # the blur of a ring, over its distance
_JOIN = 0.45  # the blur of the whole ground, over the narrowest strip in which the photo fades
_WIDEST_BLUR = 6  # pixels; one that is twice as wide is done on fewer, which is far quicker
_SMOOTHING = 12  # passes at each level of detail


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
        return [side for side in SIDES if self.fade and gap_at(side, self.window, size) > 0]

    def fading(self, side: Side, share: float = 1) -> Box:
        """The strip of the window at this side, so far into the fade."""
        edges, at = list(self.window.edges), (SIDES.index(side) + 1) % 4
        edges[(at + 2) % 4] = edges[at] + share * (self.fade if at < 2 else -self.fade)
        return Box.from_edges(*edges).overlap(self.window)

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict().items()
        return {name: list(value) if isinstance(value, tuple) else value for name, value in fields if value}


def gap_at(side: Side, box: Box, size: Size) -> float:
    """From the box to this side of the canvas."""
    return (box.top, size.width - box.right, size.height - box.bottom, box.left)[SIDES.index(side)]


def ground_scene(photo: Image.Image, placement: Placement, size: Size) -> Scene:
    """The poster without its elements."""
    canvas, layers = Box(0, 0, size.width, size.height), []
    if placement.color and placement.filled != canvas:
        layers.append(SceneLayer("panel", (Shape(canvas, placement.color),)))
    if placement.feather:
        ground = Bitmap(_continued(photo, placement), placement.window, placement.window)
        layers.append(SceneLayer("ground", (ground,)))
    top, right, bottom, left = placement.feather or (0, 0, 0, 0)
    bitmap = Bitmap(photo, placement.photo, placement.filled, (top, right, bottom, left))
    layers.append(SceneLayer("photo", (bitmap,)))
    for side in placement.faded_sides(size) if placement.color else ():
        shade = Shade(side, str(placement.color), depth_from(side, placement.fading(side, 0), canvas), 1)
        layers.append(SceneLayer("fade", (scrim_of(shade, canvas, placement.fade),)))
    return Scene((size.width, size.height), tuple(layers), size.dpi, size.bleed)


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


def _continued(photo: Image.Image, placement: Placement) -> Image.Image:
    """The window, filled from the strips in which the photo fades. It can show no streak or seam."""
    window, shown = placement.window, placement.shown
    scale = min(1, _GROUND_SIDE / min(max(window[2:]), 3 * min(window[2:])))
    width, height = (max(2, round(scale * side)) for side in window[2:])
    inside = placement._replace(photo=placement.photo.moved(-window.left, -window.top))
    small = np.array(photo.reduce(max(1, min(photo.size) // _GROUND_SIDE)))
    for turns in np.flatnonzero(placement.feather).tolist():
        paint_out(np.rot90(small, turns))
    pixels = onto_canvas(
        small.astype(np.float32), inside, Size(int(window.width), int(window.height)), (width, height)
    )
    xs = window.left + (np.arange(width) + 0.5) * window.width / width
    ys = window.top + (np.arange(height)[:, None] + 0.5) * window.height / height
    depths = ys - shown.top, shown.right - xs, shown.bottom - ys, xs - shown.left
    known = np.zeros((height, width), bool)
    for depth, feather in zip(depths, placement.feather, strict=True):
        known |= (depth < max(feather, 1.5 / scale)) & (feather > 0)
    inward = np.minimum(np.minimum(depths[0], depths[2]), np.minimum(depths[1], depths[3]))
    known &= inward >= -0.5 / scale
    # Far out, it keeps the nearest rim's tone. Were it to even out, a dark corner would be a smudge.
    rims, is_outside = pixels.copy(), inward < 1 / scale
    for reach in np.multiply(_REACHES, min(placement.photo[2:])):  # ever softer, or the rim would be streaks
        if (ring := abs(inward + reach) < 1 / scale).any():
            pixels[ring] = _blurred(rims, is_outside, max(1, _SOFTNESS * reach * scale))[ring]
            known |= ring
    join = _JOIN * min(filter(None, placement.feather), default=0) * scale
    # Without this the slope would change at the photo's edge, which the eye takes for a line.
    ground = _blurred(_membrane(pixels, known), np.ones_like(known), max(0.5, join))
    return Image.fromarray(ground.round().clip(0, 255).astype(np.uint8))


def _blurred(
    pixels: Float[np.ndarray, "h w 3"], counted: Bool[np.ndarray, "h w"], sigma: float
) -> Float[np.ndarray, "h w 3"]:
    weighted = np.dstack([pixels, np.ones_like(pixels[..., 0])]) * counted[..., None]
    size, step = counted.shape[::-1], max(1, int(sigma / _WIDEST_BLUR))
    small = cv2.resize(weighted, [math.ceil(side / step) for side in size], interpolation=cv2.INTER_AREA)
    sums = cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / step, borderType=cv2.BORDER_REPLICATE), size)
    return sums[..., :3] / sums[..., 3:].clip(1e-6)


def _membrane(
    pixels: Float[np.ndarray, "h w 3"], known: Bool[np.ndarray, "h w"]
) -> Float[np.ndarray, "h w 3"]:
    """The smoothest picture that keeps the known pixels, found from coarse to fine."""
    if known.all() or not known.any():
        return pixels
    half = (known.shape[1] + 1) // 2, (known.shape[0] + 1) // 2
    weight = cv2.resize(known.astype(np.float32), half, interpolation=cv2.INTER_AREA)
    sums = cv2.resize(pixels * known[..., None], half, interpolation=cv2.INTER_AREA)
    coarse = _membrane(sums / weight[..., None].clip(1e-6), weight > 0)
    filled = cv2.resize(coarse, known.shape[::-1], interpolation=cv2.INTER_LINEAR)
    for _ in range(_SMOOTHING):
        cv2.copyTo(pixels, known.view(np.uint8), filled)
        filled = cv2.blur(filled, (3, 3), borderType=cv2.BORDER_REPLICATE)
    return filled
