"""Squarer frames, for photos that can be neither cropped nor extended to a tall column."""

from collections.abc import Sequence

from ralf_jax.poster.corners import corners
from ralf_jax.poster.framing.divisions import Division
from ralf_jax.poster.plan import Plan

_ASPECTS = 0.8, 1  # of the frames
_WORTH_LOWERING = 0.8  # the most of a column's height that a lowered frame takes
_TALL = 0.7  # of the canvas's height: a lowered frame with less floats, and a corner is better


def insets(plan: Plan, divisions: Sequence[Division]) -> list[Division]:
    """Lowered in their column, or in a corner, which needs an offer to stand beside it."""
    columns = [each for each in divisions if each.is_column and each.window.width < each.area.width]
    if not (lowered := [lower for each in columns for lower in _lowered(each)]):
        return []
    found = corners(plan, _ASPECTS)
    return found + [each for each in lowered if not found or each.window.height >= _TALL * plan.size.height]


def _lowered(division: Division) -> list[Division]:
    """In the middle of its column."""
    window, area = division.window, division.area
    heights = (round(window.width / aspect) for aspect in _ASPECTS)
    return [
        division._replace(window=window._replace(top=area.top + (area.height - height) // 2, height=height))
        for height in heights
        if height <= _WORTH_LOWERING * window.height and height <= area.height
    ]
