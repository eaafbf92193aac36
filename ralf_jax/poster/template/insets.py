"""Squarer frames, for photos that can be neither cropped nor extended to a tall column."""

from collections.abc import Sequence

from ralf_jax.poster.framing.divisions import Division

_ASPECTS = 0.8, 1  # of the frames
_WORTH_LOWERING = 0.8  # the most of a column's height that a lowered frame takes
_TALL = 0.7  # of the canvas's height: a lowered frame with less floats, and a corner is better


def insets(divisions: Sequence[Division], height: int) -> list[Division]:
    """Lowered in their column, on a canvas so high."""
    columns = [e for e in divisions if e.is_column and e.window.width < e.area.width and not e.fade]
    has_corner = any(each.packing.form == "corner" for each in divisions)
    lowered = (lower for each in columns for lower in _lowered(each))
    return [each for each in lowered if not has_corner or each.window.height >= _TALL * height]


def _lowered(division: Division) -> list[Division]:
    """In the middle of its column."""
    window, area = division.window, division.area
    heights = (round(window.width / aspect) for aspect in _ASPECTS)
    return [
        division._replace(window=window._replace(top=area.top + (area.height - height) // 2, height=height))
        for height in heights
        if height <= _WORTH_LOWERING * window.height and height <= area.height
    ]
