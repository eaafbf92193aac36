"""Which texts of a finished poster read as one block, judged from their boxes alone."""

import numpy as np
from jaxtyping import Float

# In heights of the two boxes (their geometric mean), which stand in for the size of their type.
_STACKED, _SAME_EDGE, _WORD_SPACE = 1.0, 0.4, 0.8
# Of the root of the canvas's area. A box of many lines is taller than its type, so these cap the above.
_FARTHEST, _MOST_RAGGED = 0.06, 0.025
# A button's words are short, and its padding keeps them further from the line above. In their own heights.
_BUTTON_LENGTH, _BUTTON_GAP = 7.0, 1.0


def merged(edges: Float[np.ndarray, "n 4"], aspect: float) -> list[list[int]]:
    """Each block's boxes, from the top; blocks come in the order of their first box in `edges`.

    `edges` are fractions of a canvas whose width over height is `aspect`.
    """
    left, top, right, bottom = (np.reshape(edges, (-1, 4)) * np.tile([aspect**0.5, aspect**-0.5], 2)).T
    height = (bottom - top).clip(1e-9)
    unit = np.sqrt(np.outer(height, height))
    across = np.maximum(left[:, None], left) - np.minimum(right[:, None], right)
    down = np.maximum(top[:, None], top) - np.minimum(bottom[:, None], bottom)

    lines = np.stack([left, (left + right) / 2, right], -1)
    is_aligned = abs(lines[:, None] - lines).min(-1) <= np.minimum(_SAME_EDGE * unit, _MOST_RAGGED)
    is_short = right - left < _BUTTON_LENGTH * height
    is_button = is_short[:, None] & (top[:, None] > top) & (down > _BUTTON_GAP * height[:, None])
    is_close = (across < 0) & (down <= np.minimum(_STACKED * unit, _FARTHEST))
    is_stacked = is_close & is_aligned & ~(is_button | is_button.T)
    is_one_line = (-down > 0.7 * np.maximum(height[:, None], height)) & (
        across <= np.minimum(_WORD_SPACE * unit, _MOST_RAGGED)
    )

    first = np.arange(len(height))
    for a, b in np.argwhere(is_stacked | is_one_line):
        first[np.isin(first, first[[a, b]])] = min(first[[a, b]])
    order = np.lexsort([left, top])
    return [order[first[order] == each].tolist() for each in np.unique(first)]
