"""The rim of a photo: how rough its ground is, and where a product only grazes it.

A function of one edge takes the top one. Turn the photo for the others.
"""

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8

_OFF_GROUND = (
    0.1  # of white: a pixel that differs so much from the edge's usual colour is no part of the ground
)
_OUTLINED = 0.17  # likewise, the least step at a thing's outline; a shadow is softer, and has to go on
_ONE_GROUND = 0.2  # likewise, the most that its corners differ
_MOST_TOUCHED = 0.45  # of an edge
_DEPTH = 0.045  # of the photo: how far in a rim goes
# What a thing takes of the edge, over what it takes at that depth: with more it is cut off. The second is
# for painting out, which must not miss at one resolution what was found at another.
_GRAZING = 0.68, 0.82
_FAINT_THING, _SHARPER = 0.08, 1.8  # a step of so much white, and so many times the edge's own, is a thing's
_FRINGE = 5  # pixels


def roughness(pixels: UInt8[np.ndarray, "h w 3"]) -> float:
    """The sharpest line or texture that meets it."""
    rim = pixels[:2] / 255
    return float(max(abs(rim[:, 2:] - rim[:, :-2]).max(initial=0), abs(rim[-1] - rim[0]).max()))


def calm_depth(pixels: UInt8[np.ndarray, "h w 3"]) -> float:
    """The share of the photo, from it inwards, that holds nothing much sharper than what meets it."""
    tones = pixels / 255
    steps = abs(np.array([tones[:-2, 2:] - tones[:-2, :-2], tones[2:, :-2] - tones[:-2, :-2]])).max((2, 3))
    is_busy = (steps > np.maximum(_FAINT_THING, _SHARPER * steps[:, :2].max(1, keepdims=True))).any(0)
    return float(is_busy.argmax() / len(pixels)) if is_busy.any() else 1


def has_one_ground(pixels: UInt8[np.ndarray, "h w 3"]) -> bool:
    """By its corners, which a product seldom reaches."""
    return bool(np.ptp(pixels[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0).max() / 255 < _ONE_GROUND)


def is_grazed(pixels: UInt8[np.ndarray, "h w 3"]) -> bool:
    """Something on a plain ground touches it and curves away, as in a photo trimmed to its product."""
    return bool(_grazing(pixels, _GRAZING[0]).any())


def paint_out(pixels: UInt8[np.ndarray, "h w 3"]) -> None:
    """Gives what grazes it the ground's colour, so that it is not drawn out."""
    things = (
        cv2.dilate(_grazing(pixels, _GRAZING[1]).astype(np.uint8), np.ones((_FRINGE, _FRINGE), np.uint8)) > 0
    )
    columns, ground = np.arange(pixels.shape[1]), ~things[0]
    if things.any() and ground.any():
        line = [np.interp(columns, columns[ground], channel) for channel in pixels[0, ground].T]
        rim = pixels[: len(things)]
        rim[:] = np.where(things[..., None], np.stack(line, -1), rim)


def _grazing(pixels: UInt8[np.ndarray, "h w 3"], most: float) -> Bool[np.ndarray, "depth w"]:
    """What in the rim is not ground. Nothing, unless the edge is mostly ground, and so are both its ends."""
    rim: Float[np.ndarray, "depth w 3"] = pixels[: max(2, round(_DEPTH * len(pixels)))] / 255
    found = abs(rim - np.median(rim[0], 0)).max(-1) > _OFF_GROUND
    is_plain = found[0].mean() < _MOST_TOUCHED and not found[0, [0, -1]].any()
    return found & (is_plain and found[0].mean() < most * found[-1].mean() and roughness(pixels) > _OUTLINED)
