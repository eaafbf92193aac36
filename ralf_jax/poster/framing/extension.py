"""Continues a photo's ground to fill its window: stretched near the photo, and blurred beyond that."""

import math

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.placement import Placement, onto_canvas
from ralf_jax.poster.framing.rims import paint_out
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.render.scene import Bitmap

_REACH = 6  # widths of the strip beside the subject; stretched any further, it would be streaks
_UNSURE = 0.02  # of the photo's shorter side: so narrow a strip may hold the tip of the subject
_BORDER = 0.008  # likewise: a hairline along an edge would be drawn out to a band
_EASING = 0.12  # of the strip, in which its stretch sets in
_STRETCHED_SIDE = 768  # pixels
_GROUND_SIDE = 160  # a blurred ground is smooth, so it is worked out small
_RINGS = 0.16, 0.5  # of the photo's shorter side: the rings round it at which the ground is given
_SOFTNESS = 1.6  # the blur of a ring, over its distance
_JOIN = 0.45  # the blur of the whole ground, over the narrowest strip in which the photo fades
_WIDEST_BLUR = 6  # pixels; one that is twice as wide is done on fewer, which is far quicker
_SMOOTHING = 12  # passes at each level of detail
_OUTWARDS = np.array([-1, -1, 1, 1])


def reaches(
    photo: Float[np.ndarray, "*n 4"], feather: Float[np.ndarray, "*n 4"]
) -> Float[np.ndarray, "*n 4"]:
    """How far beyond each of the photo's edges a strip so wide can be stretched."""
    side = (photo[..., 2:] - photo[..., :2]).min(-1, keepdims=True)
    return np.floor(_REACH * (feather - _UNSURE * side).clip(0))


def extended(photo: Image.Image, placement: Placement) -> Image.Image:
    """The whole window, filled from the strips that the placement's `feather` gives."""
    window, feather = placement.window, np.roll(placement.feather, 1)
    reach = reaches(np.array(placement.photo.edges), feather)
    reached = Box.from_edges(*(placement.photo.edges + reach * _OUTWARDS).tolist()).overlap(window)
    scale = min(1, _STRETCHED_SIDE / max(window[2:]))
    stretched = _stretched(photo, placement._replace(window=reached), scale)
    if reached == window:
        return stretched
    fades = np.where(np.not_equal(reached.edges, window.edges), np.maximum(reach, feather), 0)
    top, right, bottom, left = np.roll(fades, -1).tolist()
    blurred = _continued(stretched, placement._replace(photo=reached, feather=(top, right, bottom, left)))
    whole = Image.fromarray(cv2.resize(blurred, [max(2, round(scale * side)) for side in window[2:]]))
    over = Box(*(round(scale * each) for each in reached.moved(-window.left, -window.top)))
    over = over._replace(width=stretched.width, height=stretched.height)
    mask = Bitmap(stretched, over, over, (scale * top, scale * right, scale * bottom, scale * left)).mask
    whole.paste(stretched, (int(over.left), int(over.top)), mask)
    return whole


def _stretched(photo: Image.Image, placement: Placement, scale: float) -> Image.Image:
    """The window at this scale, without what grazes the edges that go on."""
    small = np.array(photo.reduce(max(1, int(photo.width / (scale * placement.photo.width)))))
    border = math.ceil(_BORDER * min(small.shape[:2]))
    for turns in np.flatnonzero(placement.feather).tolist():
        rim = np.rot90(small, turns)
        rim[:border] = rim[min(border, len(rim) - 1)]
        paint_out(rim)
    xs, ys = np.meshgrid(*(_sources(placement, axis, scale) * small.shape[1 - axis] - 0.5 for axis in (0, 1)))
    return Image.fromarray(cv2.remap(small, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def _sources(placement: Placement, axis: int, scale: float) -> Float[np.ndarray, " pixels"]:
    """Along the window, the share of the photo that each pixel comes from."""
    window, photo = placement.window, placement.photo
    count = max(2, round(scale * window[2 + axis]))
    sources = places = window[axis] + (np.arange(count) + 0.5) * window[2 + axis] / count
    for edge in (axis, 2 + axis):
        if strip := placement.feather[edge - 1]:
            way = _OUTWARDS[edge]
            start = photo.edges[edge] - way * strip
            gone, length = (way * (places - start)).clip(0), max(strip, way * (window.edges[edge] - start))
            eased = _EASING * strip * (1 - strip / length)
            taken = gone * (strip - eased) / length - eased * np.expm1(-gone / (_EASING * strip))
            sources = np.where(gone > 0, start + way * taken, sources)
    return ((sources - photo[axis]) / photo[2 + axis]).astype(np.float32)


def _continued(photo: Image.Image, placement: Placement) -> UInt8[np.ndarray, "h w 3"]:
    """A blur, which can show no streak or seam."""
    window, shown = placement.window, placement.shown
    scale = min(1, _GROUND_SIDE / min(max(window[2:]), 3 * min(window[2:])))
    width, height = (max(2, round(scale * side)) for side in window[2:])
    inside = placement._replace(photo=placement.photo.moved(-window.left, -window.top))
    small = np.asarray(photo.reduce(max(1, min(photo.size) // _GROUND_SIDE)))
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
    for reach in np.multiply(_RINGS, min(placement.photo[2:])):  # ever softer, or the rim would be streaks
        if (ring := abs(inward + reach) < 1 / scale).any():
            pixels[ring] = _blurred(rims, is_outside, max(1, _SOFTNESS * reach * scale))[ring]
            known |= ring
    join = _JOIN * min(filter(None, placement.feather), default=0) * scale
    # Without this the slope would change at the photo's edge, which the eye takes for a line.
    ground = _blurred(_membrane(pixels, known), np.ones_like(known), max(0.5, join))
    return ground.round().clip(0, 255).astype(np.uint8)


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
