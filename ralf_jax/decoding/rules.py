"""What a layout must obey, as arrays of one fixed shape, so that a new brief compiles nothing."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from ralf_jax.layout import relations as kinds
from ralf_jax.layout.conditions import UNKNOWN, Condition
from ralf_jax.layout.tokens import BINS

MAX_AVOID = 16
MAX_SHAPES = 8
FAR = 1e7  # pixels; stands for no bound
# On this canvas, the centre of every bin and the edges that follow from it are whole pixels.
PAPER_CANVAS = 4 * BINS, 4 * BINS

_CLEAR = 1e-3  # kept between an area ratio and its bound, against rounding


class Rules(NamedTuple):
    """Lengths are pixels, axis 0 is x, and slots are the condition's. A last axis of 2 is (least, most)."""

    canvas: Float[np.ndarray, "... 2"]
    start: Float[np.ndarray, "... slots 2 2"]  # of the left and top edges
    end: Float[np.ndarray, "... slots 2 2"]
    centre: Float[np.ndarray, "... slots 2 2"]
    size: Float[np.ndarray, "... slots 2 2"]
    area: Float[np.ndarray, "... slots 2"]
    shapes: Float[np.ndarray, "... slots shapes 2"]  # widths and heights, of which a box must hold one
    aspect: Float[np.ndarray, "... slots"]  # to keep; 0 for none
    before: Bool[np.ndarray, "... slots slots 2"]  # on this axis, i ends before j starts
    meets: Bool[np.ndarray, "... slots slots"]  # i and j overlap
    ratio: Float[np.ndarray, "... slots slots 2"]  # of the area of i to that of j
    covers: Bool[np.ndarray, "... slots slots"]  # i is the underlay of j
    avoid: Float[np.ndarray, "... avoid 4"]  # edges
    apart: Bool[np.ndarray, "..."]  # nothing overlaps but an underlay and what it holds
    gap: Float[np.ndarray, "..."]  # the least space between two boxes that are apart


def rules_of(condition: Condition, canvas: tuple[int, int] = PAPER_CANVAS) -> Rules:
    """The condition's own sizes, pins and relations, and nothing more. This is the paper's protocol."""
    slots, extent = len(condition.labels), np.array(canvas, float)
    start, end, centre, size = (np.tile([-FAR, FAR], (slots, 2, 1)) for _ in range(4))
    size[..., 0] = 1
    pixels = condition.boxes * np.tile(extent, 2)
    size[condition.has_size] = pixels[condition.has_size, 2:, None]
    centre[condition.has_box] = pixels[condition.has_box, :2, None]
    placed = condition.regions != UNKNOWN
    centre[placed, 1] = (condition.regions[placed, None] + [0, 1]) * extent[1] / 3 - [0, 0.01]

    def told(kind: int) -> Bool[np.ndarray, "slots slots"]:
        return condition.relations[..., kind] | condition.relations[..., kinds.INVERSES[kind]].T

    least, most = kinds.EQUAL_BAND
    ratio = np.tile([0, FAR], (slots, slots, 1))
    ratio[condition.relations[..., kinds.LARGER], 0] = most + _CLEAR
    ratio[condition.relations[..., kinds.SMALLER], 1] = least - _CLEAR
    ratio[condition.relations[..., kinds.EQUAL]] = least + _CLEAR, most - _CLEAR
    inverse = 1 / ratio.swapaxes(0, 1)[..., ::-1].clip(1 / FAR)
    ratio = np.stack([np.maximum(ratio, inverse)[..., 0], np.minimum(ratio, inverse)[..., 1]], -1)
    return Rules(
        canvas=extent,
        start=start,
        end=end,
        centre=centre,
        size=size,
        area=np.tile([0, FAR**2], (slots, 1)),
        shapes=np.zeros((slots, MAX_SHAPES, 2)),
        aspect=np.zeros(slots),
        before=np.stack([told(kinds.LEFT_OF), told(kinds.ABOVE)], -1),
        meets=told(kinds.OVERLAPS),
        ratio=ratio,
        covers=condition.relations[..., kinds.COVERS],
        avoid=np.zeros((MAX_AVOID, 4)),
        apart=np.asarray(False),
        gap=np.asarray(0.0),
    )
