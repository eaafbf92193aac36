"""Where a photo lies on a canvas, and the pixels that follow from that alone."""

from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from jaxtyping import UInt8
from PIL import Image

from ralf_jax.layout.element import Box

FitMode = Literal["auto", "crop", "extend", "panel"]

_GROUND_SIDE = 192  # an extended background is smooth, so it is worked out small
_FEATHER = 0.025  # of the photo's shorter side


class Placement(NamedTuple):
    """Boxes are whole pixels of the canvas."""

    mode: FitMode
    photo: Box  # the whole photo, which may reach off the canvas
    window: Box  # the part of the canvas in which the photo may show
    room: Box  # the part that is left for the words
    color: str | None = None  # of the rest of the canvas; with none, the photo's own edges are continued

    @property
    def shown(self) -> Box:
        return self.photo.overlap(self.window)

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict().items()
        return {name: list(value) if isinstance(value, Box) else value for name, value in fields if value}


def paint(photo: Image.Image, placement: Placement, size: tuple[int, int]) -> Image.Image:
    """The RGB canvas."""
    part = _shown_part(photo, placement, Image.Resampling.LANCZOS)
    left, top, width, height = map(int, placement.shown)
    if part.size == size:
        return part
    if placement.color:
        canvas = Image.new("RGB", size, placement.color)
        canvas.paste(part, (left, top))
        return canvas
    canvas = _continued(part, placement.shown, size)
    feather = max(1.0, _FEATHER * min(width, height))
    across, down = _ramp(left, width, size[0], feather), _ramp(top, height, size[1], feather)
    canvas.paste(part, (left, top), Image.fromarray(np.minimum(down[:, None], across)))
    return canvas


def move_map(subject: Image.Image, placement: Placement, size: tuple[int, int]) -> Image.Image:
    """A map of the photo (mode L, at any resolution) as a map of the canvas."""
    moved, shown = Image.new("L", size), placement.shown
    moved.paste(_shown_part(subject, placement, Image.Resampling.BILINEAR), (int(shown.left), int(shown.top)))
    return moved


def _shown_part(image: Image.Image, placement: Placement, resampling: Image.Resampling) -> Image.Image:
    whole, shown = placement.photo, placement.shown
    xs = ((x - whole.left) * image.width / whole.width for x in (shown.left, shown.right))
    ys = ((y - whole.top) * image.height / whole.height for y in (shown.top, shown.bottom))
    (left, right), (top, bottom) = xs, ys
    return image.resize((int(shown.width), int(shown.height)), resampling, (left, top, right, bottom), 3)


def _continued(part: Image.Image, box: Box, size: tuple[int, int]) -> Image.Image:
    """The part's edges drawn outwards, ever more blurred, so that there is neither a seam nor a streak."""
    scale = min(1, _GROUND_SIDE / min(part.size), 4 * _GROUND_SIDE / max(size))
    left, top, right, bottom = (
        int(np.ceil(scale * gap)) for gap in (box.left, box.top, size[0] - box.right, size[1] - box.bottom)
    )
    small = part.resize([max(1, round(scale * side)) for side in part.size], Image.Resampling.BOX)
    pads, pixels = ((top, bottom), (left, right)), np.asarray(small, np.float32)
    # The blur must not pick up the subject, so all that it sees is the rim.
    rim = np.pad(np.zeros(pixels.shape[:2], np.uint8), pads, constant_values=1)
    away = cv2.distanceTransform(rim, cv2.DIST_L2, 3)[..., None] / min(small.size)
    ground = np.pad(pixels, (*pads, (0, 0)), "edge")
    weight = rim[..., None].astype(np.float32)
    for reach in (0.03, 0.1, 0.3):
        kernel = (2 * round(reach * min(small.size)) + 1,) * 2
        blurred = cv2.blur(ground * weight, kernel) / (cv2.blur(weight, kernel)[..., None] + 1e-6)
        ground += (blurred - ground) * (away / (2 * reach)).clip(0, 1)
    across, down = small.width / part.width, small.height / part.height
    x, y = left - across * box.left, top - down * box.top
    to_small = np.array([[across, 0, x + (across - 1) / 2], [0, down, y + (down - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    levels = ground.round().clip(0, 255).astype(np.uint8)
    return Image.fromarray(
        cv2.warpAffine(levels, to_small, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    )


def _ramp(start: int, length: int, extent: int, feather: float) -> UInt8[np.ndarray, " length"]:
    """The photo's opacity along one axis. It fades only at an end that the canvas goes beyond."""
    steps = np.arange(1, length + 1) / feather
    opacity = np.minimum(steps if start > 0 else 1, steps[::-1] if start + length < extent else 1)
    return (255 * np.broadcast_to(opacity, length).clip(0, 1)).astype(np.uint8)
