"""The room that fixed obstacles leave. An obstacle is its start and end on each axis."""

import numpy as np
from jaxtyping import Float

from ralf_jax.poster.solve.edges import ContradictionError

_TOUCHING = 1e-6  # pixels of overlap that do not count


def clear_starts(
    start: Float[np.ndarray, "2 2"],
    end: Float[np.ndarray, "2 2"],
    size: Float[np.ndarray, "2"],
    obstacles: Float[np.ndarray, "k 2 2"],
) -> Float[np.ndarray, "2 2"]:
    """On each axis, the first and last start at which a box of its least `size` is clear of obstacles.

    `start` and `end` are the ranges of the real box's edges. Any larger box that is clear holds a clear one
    of the least size, so it is enough to try that size, at the ends of its range and against each obstacle.
    """
    places, blocked, reachable = [], [], []
    for axis in (0, 1):
        before, after = obstacles[:, axis, 0] - size[axis], obstacles[:, axis, 1]
        (first, latest), (earliest, last) = start[axis], end[axis] - size[axis]
        place = np.concatenate([[first, latest, earliest, last], before, after]).clip(first, last)
        places.append(place)
        blocked.append((place[:, None] > before + _TOUCHING) & (place[:, None] < after - _TOUCHING))
        reachable.append((place >= earliest - _TOUCHING) & (place <= latest + _TOUCHING))
    clear = ~(blocked[0] @ blocked[1].T)
    if not clear[reachable[0]][:, reachable[1]].any():
        raise ContradictionError
    xs, ys = places[0][clear[:, reachable[1]].any(1)], places[1][clear[reachable[0]].any(0)]
    return np.array([[xs.min(), xs.max()], [ys.min(), ys.max()]])


def clear_area(region: Float[np.ndarray, "2 2"], obstacles: Float[np.ndarray, "k 2 2"]) -> float:
    """The area of a region that no obstacle covers, summed over the cells that their edges cut it into."""
    lengths, covered = [], []
    for axis in (0, 1):
        cuts = np.sort(np.append(obstacles[:, axis], region[axis]).clip(*region[axis]))
        middles = (cuts[1:, None] + cuts[:-1, None]) / 2
        lengths.append(np.diff(cuts))
        covered.append((middles > obstacles[:, axis, 0]) & (middles < obstacles[:, axis, 1]))
    return float(lengths[0] @ ~(covered[0] @ covered[1].T) @ lengths[1])
