"""Fits a photo to a size: the subject stays whole and large, and one side is left for the words."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.placement import FitMode, Placement, move_map, paint
from ralf_jax.poster.framing.sizes import Size, SizeLike, parse_size
from ralf_jax.render.palette import panel_color
from ralf_jax.render.scene import Side
from ralf_jax.vision.saliency import clutter_map

SHARP = 2.0  # the enlargement past which a photo looks soft

_GRID = 128
_MODE_COSTS = {"crop": 0.0, "extend": 0.05, "panel": 0.38}
_INSET_COST = 0.55  # of a panel that goes all round the photo
_FILL = 0.86  # of its stage, the most that a subject takes on either axis
_AIR = 0.05  # of the photo: what a crop leaves around the subject
_HEADROOM = 0.15  # of the subject's height
_PLAIN = 0.075  # the sharpest step along an edge that can be continued, as a share of white
_CUT = 0.14  # a cut-out that takes this much of an edge was cut off by it

_Span = tuple[float, float]
_Edges = tuple[tuple[bool, bool], tuple[bool, bool]]  # for each axis, the start's and the end's
_ALL: _Edges = (True, True), (True, True)
_NONE: _Edges = (False, False), (False, False)


class Fitted(NamedTuple):
    canvas: Image.Image  # RGB
    subject: Image.Image  # mode L, of the canvas's size
    placement: Placement


def fit_photo(
    photo: Image.Image,
    subject: Image.Image,
    size: SizeLike,
    mode: FitMode = "auto",
    side: Side | None = None,
    color: str | None = None,
    cut_out: bool = False,
) -> Fitted:
    """`photo` is RGB, and `subject` its map in mode L, at any resolution. `side` is where the words go, and
    `color` a panel's. With `cut_out`, the map is an exact outline and the rest of the photo is one colour.
    """
    size = parse_size(size)
    scene = _Scene(photo, subject, cut_out)
    placement = min(_options(scene, size, mode, side), key=lambda option: _cost(scene, size, option))
    if placement.mode == "panel":
        placement = placement._replace(color=color or panel_color(photo))
    elif placement.mode == "extend" and cut_out:
        ground = np.median(scene.pixels[scene.subject <= scene.subject.min()], 0)
        placement = placement._replace(color="#" + ground.astype(np.uint8).tobytes().hex())
    return fitted(photo, subject, size, placement)


def fitted(photo: Image.Image, subject: Image.Image, size: Size, placement: Placement) -> Fitted:
    """The same, where the placement is already known."""
    return Fitted(paint(photo, placement, size[:2]), move_map(subject, placement, size[:2]), placement)


def share_shown(subject: Image.Image, placement: Placement) -> float:
    """How much of the subject is in frame."""
    return 1 - _Mass(_solid(subject)).outside(placement.photo, placement.window)


class _Mass:
    """Sums a map of the photo over boxes of the canvas."""

    def __init__(self, values: Float[np.ndarray, "grid grid"]) -> None:
        self._sums = cv2.integral(values.astype(np.float64)) / values.size
        self.mean = self._sums[-1, -1]

    def within(self, photo: Box, box: Box) -> float:
        """As a share of the photo's area."""
        x0, x1 = (
            round(_GRID * min(max((x - photo.left) / photo.width, 0), 1)) for x in (box.left, box.right)
        )
        y0, y1 = (
            round(_GRID * min(max((y - photo.top) / photo.height, 0), 1)) for y in (box.top, box.bottom)
        )
        return float(self._sums[y1, x1] - self._sums[y0, x1] - self._sums[y1, x0] + self._sums[y0, x0])

    def outside(self, photo: Box, box: Box) -> float:
        return 1 - self.within(photo, box) / self.mean


class _Scene:
    """What fitting needs to know of a photo."""

    def __init__(self, photo: Image.Image, subject: Image.Image, cut_out: bool) -> None:
        self.size, self.cut_out = photo.size, cut_out
        self.pixels = np.asarray(photo.resize((_GRID, _GRID), Image.Resampling.BOX))
        # An edge is closed if nothing can be made up beyond it.
        if cut_out:
            mask = np.asarray(subject) > 127
            left, right, top, bottom = (
                rim.mean() > _CUT for rim in (mask[:, 0], mask[:, -1], mask[0], mask[-1])
            )
        else:
            left, right, top, bottom = (_is_busy(np.rot90(self.pixels, turns)) for turns in (3, 1, 0, 2))
        self.closed: _Edges = (left, right), (top, bottom)
        self.subject, clutter = _solid(subject), clutter_map(self.pixels, _GRID)
        if not cut_out and left + right + top + bottom < 2:
            # On a plain ground, whatever has an outline is subject: predictions miss handles and straps.
            self.subject = np.maximum(self.subject, clutter > 0.8)
        self.mass, self.clutter = _Mass(self.subject), _Mass(clutter)
        self.core = _Mass(self.subject >= 0.9 * self.subject.max())
        self.spans = [_span(self.subject.sum(at), 0.0005 if cut_out else 0.002) for at in (0, 1)]


def _solid(subject: Image.Image) -> Float[np.ndarray, "grid grid"]:
    """Without the haze of a predicted map. Where there is no subject, the whole photo is one."""
    values = np.asarray(subject.resize((_GRID, _GRID), Image.Resampling.BOX)) / 255
    solid = (4 * values - 1.6).clip(0, 1)
    return solid if solid.any() else np.ones_like(solid)


def _span(profile: Float[np.ndarray, " grid"], trim: float) -> _Span:
    start, end = np.searchsorted(profile.cumsum() / profile.sum(), [trim, 1 - trim])
    return start / _GRID, (end + 1) / _GRID


def _is_busy(pixels: np.ndarray) -> bool:
    """Whether a line or a texture meets the top edge."""
    rim = pixels[:2] / 255
    return bool(max(abs(rim[:, 2:] - rim[:, :-2]).max(), abs(rim[1] - rim[0]).max()) > _PLAIN)


def _options(scene: _Scene, size: Size, mode: FitMode, side: Side | None) -> Iterator[Placement]:
    canvas = Box(0, 0, size.width, size.height)
    for room, stage, window in _splits(size, side):
        if mode in ("auto", "crop"):
            yield from (Placement("crop", box, canvas, room) for box in _boxes(scene, stage, canvas, _ALL))
        if mode in ("auto", "extend"):
            closed = _NONE if mode == "extend" and not scene.cut_out else scene.closed
            for box in _boxes(scene, stage, canvas, closed):
                if mode == "extend" or box.overlap(canvas) != canvas:
                    yield Placement("extend", box, canvas, room)
        if mode in ("auto", "panel"):
            yield from (Placement("panel", box, window, room) for box in _boxes(scene, stage, window, _ALL))
            pad = round(0.05 * min(size[:2]))  # on the canvas's sides only: the room has air of its own
            inset = stage.overlap(Box(pad, pad, size.width - 2 * pad, size.height - 2 * pad))
            for box in _inset_boxes(scene, inset) if min(inset[2:]) else ():
                shown = box.overlap(inset)
                x, y = (int(inset[at] - shown[at] + (inset[2 + at] - shown[2 + at]) // 2) for at in (0, 1))
                yield Placement("panel", box._replace(left=box.left + x, top=box.top + y), inset, room)


def _inset_boxes(scene: _Scene, inset: Box) -> Iterator[Box]:
    """The whole photo, and crops with room above the subject: a predicted map is often faint on hair."""
    scale, (top, bottom) = min(np.divide(inset[2:], scene.size)), scene.spans[1]
    yield Box(*inset[:2], *(max(1, int(scale * side)) for side in scene.size))
    for box in _boxes(scene, inset, inset, _NONE, fill=1):
        wanted = max(0, top - _HEADROOM * (bottom - top))
        if scene.cut_out or box.top + wanted * box.height >= inset.top:
            yield box


def _splits(size: Size, side: Side | None) -> Iterator[tuple[Box, Box, Box]]:
    """The words' room, the subject's stage, and the stage grown to the canvas's edges."""
    canvas, safe = Box(0, 0, size.width, size.height), size.safe_box
    aspect = size.width / size.height
    sides = ["left", "right"] * (aspect > 0.9) + ["top", "bottom"] * (aspect < 1.3)
    for each in [side] if side else sides:
        axis, first = int(each in ("top", "bottom")), each in ("left", "top")
        length, across = safe[2 + axis], safe[3 - axis]
        least = max(0.38 if axis else 0.44, 1 - 1.6 * across / length)
        for more in (0, 0.06, 0.12, 0.2, 0.3, 0.45):
            share = least + more * (1 - least)
            line = round(safe[axis] + length * (share if first else 1 - share))
            before, after = list(canvas), list(canvas)
            before[2 + axis], after[axis], after[2 + axis] = line, line, canvas[2 + axis] - line
            words, window = (Box(*before), Box(*after)) if first else (Box(*after), Box(*before))
            # Controls hide words, but lie lightly on a photo: a subject may go halfway under them.
            half = Box(*((a + b) // 2 for a, b in zip(canvas, safe, strict=True)))
            yield words.overlap(safe), window.overlap(half), window


def _boxes(scene: _Scene, stage: Box, frame: Box, closed: _Edges, fill: float = _FILL) -> Iterator[Box]:
    """Places for the photo that centre its subject on the stage, with no closed edge inside the frame."""
    least = max((frame[2 + at] / scene.size[at] for at in (0, 1) if all(closed[at])), default=0)
    full = min(fill * stage[2 + at] / (np.ptp(scene.spans[at]) * scene.size[at]) for at in (0, 1))
    whole = min(stage[2 + at] / scene.size[at] for at in (0, 1))
    # A small subject was photographed with its setting, so the zoom has a limit.
    full = min(full, max(whole, min(2.2 * whole, SHARP)))
    # A subject that the photo cuts off needs no air on that side.
    is_cut = any(closed[at][end] and scene.spans[at][end] == end for at in (0, 1) for end in (0, 1))
    for scale in sorted({max(least, full * step) for step in (*[1.2, 1.1] * is_cut, 1, 0.9, 0.8, 0.65)}):
        lengths, starts = [max(1, math.ceil(scale * side - 1e-6)) for side in scene.size], []
        for at, length in enumerate(lengths):
            start = round(stage[at] + stage[2 + at] / 2 - length * sum(scene.spans[at]) / 2)
            if closed[at][0]:
                start = min(start, int(frame[at]))
            if closed[at][1]:
                start = max(start, int(frame[at] + frame[2 + at]) - length)
            starts.append(start)
        yield Box(*starts, *lengths)


def _cost(scene: _Scene, size: Size, option: Placement) -> float:
    photo, room, shown = option.photo, option.room, option.shown
    (x0, x1), (y0, y1) = ((max(0, start - _AIR), min(1, end + _AIR)) for start, end in scene.spans)
    bounds = Box(
        photo.left + x0 * photo.width,
        photo.top + y0 * photo.height,
        (x1 - x0) * photo.width,
        (y1 - y0) * photo.height,
    )
    cost = _MODE_COSTS[option.mode] - 0.6 * math.log(photo.width)
    cost += 0.7 * max(0, math.log(photo.width / scene.size[0] / SHARP))
    # The bounds count beside the mass, which would give up a head or a handle too readily.
    cost += 11 * scene.mass.outside(photo, shown) + (6 if scene.cut_out else 2.5) * (
        1 - bounds.overlap(shown).area / bounds.area
    )
    # Nor should a crop shave a subject that it could have kept.
    cost += 0.25 * (scene.core.outside(photo, shown) > 0.004)
    cost += 1.2 * scene.mass.outside(photo, size.safe_box)
    cost += 0.03 * (room.left + room.top > size.safe[0] + size.safe[3])  # words are read first
    if option.mode == "panel":
        reaches = (
            (shown.left == 0) + (shown.top == 0) + (shown.right == size.width) + (shown.bottom == size.height)
        )
        return cost + (reaches < 3) * (_INSET_COST - 0.4 * math.log(shown.area / option.window.area))
    if not scene.cut_out:  # real pixels are better than made-up ones
        cost += 0.2 * (1 - shown.area / option.window.area)
    cost += 6 * (1 - scene.mass.outside(photo, room)) + 1.5 * bounds.overlap(room).area / room.area
    return cost + 2.2 * scene.clutter.within(photo, room) * photo.area / room.area
