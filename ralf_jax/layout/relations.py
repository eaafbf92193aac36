"""Relations between boxes. Each reads as a sentence: box i is `kind` box j."""

import numpy as np
from jaxtyping import Bool, Float, Int

from ralf_jax.layout.boxes import to_edges

KINDS = ("above", "below", "left_of", "right_of", "overlaps", "larger", "smaller", "equal", "covers")
ABOVE, BELOW, LEFT_OF, RIGHT_OF, OVERLAPS, LARGER, SMALLER, EQUAL, COVERS = range(len(KINDS))
INVERSES = (BELOW, ABOVE, RIGHT_OF, LEFT_OF, OVERLAPS, SMALLER, LARGER, EQUAL)
REGIONS = ("top", "middle", "bottom")
EQUAL_BAND = (0.9, 1.1)


def true_relations(boxes: Float[np.ndarray, "n 4"]) -> Bool[np.ndarray, "n n kinds"]:
    """Every relation that holds. A box may be both above another and left of it."""
    boxes = boxes.astype(np.float64)
    edges, areas = to_edges(boxes), boxes[:, 2] * boxes[:, 3]
    a, b, own, other = edges[:, None], edges[None], areas[:, None], areas[None]
    apart = [a[..., 3] <= b[..., 1], b[..., 3] <= a[..., 1], a[..., 2] <= b[..., 0], b[..., 2] <= a[..., 0]]
    equal = (EQUAL_BAND[0] * other < own) & (own < EQUAL_BAND[1] * other)
    covers = (a[..., :2] <= b[..., :2]).all(-1) & (a[..., 2:] >= b[..., 2:]).all(-1)
    kinds = [*apart, ~np.any(apart, 0), ~equal & (own > other), ~equal & (own <= other), equal, covers]
    return np.stack(kinds, -1) & ~np.eye(len(boxes), dtype=bool)[..., None]


def paper_relations(boxes: Float[np.ndarray, "n 4"]) -> Bool[np.ndarray, "n n kinds"]:
    """One location and one size for each pair, as the paper has them: the first location that holds."""
    holds = true_relations(boxes)
    locations = holds[..., : OVERLAPS + 1]
    locations &= locations.cumsum(-1) == 1
    holds[..., COVERS] = False
    return holds


def regions(boxes: Float[np.ndarray, "n 4"]) -> Int[np.ndarray, " n"]:
    """The third of the canvas that holds each centre."""
    return np.searchsorted([1 / 3, 2 / 3], boxes[:, 1].astype(np.float64), side="right")
