"""What the model sees of a framing. The one backbone pass is resampled, and never run again."""

from collections.abc import Sequence

import numpy as np
from PIL import ImageColor

from ralf_jax.layout.boxes import coverage
from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.placement import Placement, onto_canvas
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.vision.perception import Percept


def framed(percept: Percept, placement: Placement, size: Size, rooms: Sequence[Box] = ()) -> Percept:
    """Without `rooms`, the words may go anywhere."""
    extent, canvas = np.tile(size[:2], 2), Box(0, 0, *size[:2])
    first, last = (rooms[0], rooms[-1]) if rooms else (canvas, canvas)
    frames = (np.array([box.edges for box in (placement.filled, first, last)]) / extent).astype(np.float32)
    if placement.photo == placement.window == canvas:
        return percept._replace(frames=frames)

    def moved(values: np.ndarray, box: Box, beyond: object = 0) -> np.ndarray:
        grid = values.shape[1], values.shape[0]
        layers = np.atleast_3d(values)
        parts = [
            onto_canvas(layers[..., at : at + 4], placement, size, grid)
            for at in range(0, layers.shape[2], 4)
        ]
        inside = coverage(np.divide(box.edges, extent), grid)[..., None]
        mixed = np.dstack(parts) * inside + np.float32(beyond) * (1 - inside)  # type: ignore[arg-type]
        return mixed.reshape(values.shape).astype(values.dtype)

    return percept._replace(
        canvas=moved(percept.canvas, placement.filled, ImageColor.getrgb(placement.color or "white")),
        saliency=moved(percept.saliency, placement.shown),
        clutter=moved(percept.clutter, placement.shown),
        patches=moved(percept.patches, placement.filled),
        frames=frames,
    )


def mirrored(percept: Percept) -> Percept:
    left, top, right, bottom = percept.frames.T
    maps = {
        name: getattr(percept, name)[:, ::-1].copy() for name in ("canvas", "saliency", "clutter", "patches")
    }
    return percept._replace(**maps, frames=np.stack([1 - right, top, 1 - left, bottom], -1))


def avoiding(percept: Percept, boxes: Sequence[Box], size: Size) -> Percept:
    """The model sees what must be avoided as more subject, and so plans around it."""
    saliency = percept.saliency
    for box in boxes:
        inside = coverage(np.divide(box.edges, np.tile(size[:2], 2)), saliency.shape[::-1])
        saliency = np.maximum(saliency, (255 * inside).astype(np.uint8))
    return percept._replace(saliency=saliency)
