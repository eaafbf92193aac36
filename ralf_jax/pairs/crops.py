"""Whether two layers are different crops of one picture."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from ralf_jax.sources.drawing import sample
from ralf_jax.sources.layers import Layer, around

_SIDE = 224
_LEAST_DETAIL = 0.015  # the standard deviation of a picture's colour; any less is a flat shape
_LEAST_MATCHES, _SAME_PICTURE = 3, 0.8  # the second is a correlation
_WIDEST_GAP = 0.25  # of a pane's size
_IN_STEP, _SEAM = 0.03, 3.28  # in logs of colour distance; fitted on generated designs


class _Features(NamedTuple):
    pixels: Float[np.ndarray, "rows columns 4"]
    points: Float[np.ndarray, "n 2"]
    descriptors: Float[np.ndarray, "n 128"] | None


def share_a_picture(a: Layer, b: Layer) -> bool:
    """They hold some of the same content, or the picture runs on from one into the other."""
    if "text" in (a.type, b.type) or "image" not in (a.type, b.type):
        return False
    first, second = _features(a, False), _features(b, False)
    if not (_is_picture(first.pixels) and _is_picture(second.pixels)) or _is_copy(
        first.pixels, second.pixels
    ):
        return False
    return _overlap(first, second) or _runs_on(a, b) or _overlap(first, _features(b, True))


@lru_cache(maxsize=64)  # a grid of photos meets each one many times
def _features(layer: Layer, mirrored: bool) -> _Features:
    pixels = np.ascontiguousarray(sample(layer, layer.edges, _SIDE)[:, :: -1 if mirrored else 1])
    # Well inside the outline, or two frames of one shape would match.
    inside = cv2.erode((pixels[..., 3] > 0.9).astype(np.uint8), np.ones((9, 9), np.uint8), borderValue=0)
    grey = pixels[..., :3].mean(-1)
    grey = np.where(pixels[..., 3] > 0.5, grey, grey[inside > 0].mean() if inside.any() else 0)
    stretched = (255 * (grey - grey.min()) / (np.ptp(grey) + 1e-6)).astype(np.uint8)
    sift = cv2.SIFT.create(400, contrastThreshold=0.01, edgeThreshold=30)  # lenient, since crops are small
    points, descriptors = sift.detectAndCompute(stretched, inside)
    return _Features(pixels, np.array([point.pt for point in points], np.float32), descriptors)


def _is_picture(pixels: Float[np.ndarray, "rows columns 4"]) -> bool:
    solid = pixels[pixels[..., 3] > 0.9, :3]
    return len(solid) > 200 and bool(solid.std(0).max() > _LEAST_DETAIL)


def _is_copy(a: Float[np.ndarray, "h w 4"], b: Float[np.ndarray, "rows columns 4"]) -> bool:
    """An ornament that is simply repeated."""
    a, b = (cv2.resize(each * each[..., 3:], (32, 32), interpolation=cv2.INTER_AREA) for each in (a, b))
    return bool(abs(a - b).mean() < 0.004)


def _overlap(a: _Features, b: _Features) -> bool:
    """Matched points give a shift, turn and zoom, under which the pixels must agree."""
    if a.descriptors is None or b.descriptors is None or len(b.points) < 2:
        return False
    nearest = cv2.BFMatcher().knnMatch(a.descriptors, b.descriptors, 2)
    matches = np.array(
        [(one.queryIdx, one.trainIdx) for one, two in nearest if one.distance < 0.8 * two.distance]
    )
    if len(matches) < _LEAST_MATCHES:
        return False
    move, agreeing = cv2.estimateAffinePartial2D(a.points[matches[:, 0]], b.points[matches[:, 1]])
    if move is None or agreeing.sum() < _LEAST_MATCHES or not 0.25 < np.hypot(*move[0, :2]) < 4:
        return False
    moved = cv2.warpAffine(a.pixels, move, b.pixels.shape[1::-1])
    both = (moved[..., 3] > 0.99) & (b.pixels[..., 3] > 0.99)
    if both.any():  # without a plain ground, on which any two products would agree
        ground = np.median(b.pixels[both], 0)
        both &= np.maximum(abs(moved - ground), abs(b.pixels - ground)).max(-1) > 0.02
    if both.mean() < 0.05:
        return False
    first, second = (each[both, :3].mean(-1) - each[both, :3].mean() for each in (moved, b.pixels))
    return bool((first * second).mean() > _SAME_PICTURE * first.std() * second.std() + 1e-6)


def _runs_on(a: Layer, b: Layer) -> bool:
    """The edges that face each other have the same colours, in the same order."""
    window = around([a.edges, b.edges])
    first, second = sample(a, window, 256), sample(b, window, 256)
    apart = (b.frame.mean(0) - a.frame.mean(0)) / (a.edges[2:] - a.edges[:2])
    axis = int(abs(apart[1]) > abs(apart[0]))
    if apart[axis] < 0:
        first, second = second, first
    if axis:
        first, second = first.swapaxes(0, 1), second.swapaxes(0, 1)
    solid = first[..., 3] > 0.95, second[..., 3] > 0.95
    ends, starts = solid[0].shape[1] - 1 - solid[0][:, ::-1].argmax(1), solid[1].argmax(1)
    gaps, widths = np.maximum(starts - ends, 2), np.minimum(solid[0].sum(1), solid[1].sum(1))
    rows = np.flatnonzero((gaps < widths) & (gaps <= _WIDEST_GAP * widths.max()))
    if len(rows) < 16:
        return False
    before, after = first[rows, ends[rows], :3], second[rows, starts[rows], :3]
    distances = np.log(np.linalg.norm(before[:, None] - after, axis=-1) + 0.01)
    in_step = distances.mean() - np.diag(distances).mean()  # nought for two plain grounds, however alike
    same_colors = -(distances.min(0).mean() + distances.min(1).mean()) / 2
    return bool(in_step > _IN_STEP and 1.5 * in_step + same_colors > _SEAM)
