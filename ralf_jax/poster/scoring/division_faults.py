"""What is wrong with the words' share of a canvas, whatever the photo: their type, and the room for it."""

import math

from ralf_jax.poster.framing.divisions import Division
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.typeset.scale import Scale

_TINY = 0.2  # type this much under what is comfortable spoils a poster
_STRONG, _WEAK = 3.1, 0.4  # a headline leads at this many sizes of the small print; how much less spoils it
_SLACK = 0.15  # of the canvas's unit: so much spare height in a room is only air
_FULL_ROOM = 0.4  # of the canvas, for boxes that have no words to measure
# Each pair is where a fault starts, and how much more spoils a poster.
_CROWDED = 0.5, 0.25  # of its room, taken by blocks
_LINES = 8, 6  # of type, in one stack
_UNSPANNED = 0.2, 0.35  # of a band's width, left by its widest block
_HOLLOW = 0.25, 0.4  # of the height of the column beside a corner, left by its blocks


def division_faults(division: Division, size: Size, has_words: bool, rtl: bool) -> dict[str, float]:
    packing, rooms = division.packing, max(sum(room.area for room in division.rooms), 1)
    scale, blocks = packing.scale, sum(block.width * block.height for block in packing.blocks.values())
    fullness = max(blocks, 1) / rooms
    smallness = scale.full / scale.headline if has_words else _FULL_ROOM * size.width * size.height / rooms
    return {
        "words last": 1 if division.side in ("left" if rtl else "right", "bottom") else 0,
        "split": 1 if packing.form == "split" else 0,
        "columns": 0 if packing.is_stacked else size.height / size.width,
        "small type": max(0, math.log(smallness)),
        "tiny type": max(0, math.log(scale.comfortable / scale.headline) / _TINY),
        "weak headline": _weakness(scale) if has_words else 0,
        "bad breaks": packing.flaws,
        "many lines": _beyond(packing.lines, _LINES),
        "full room": _beyond(fullness, _CROWDED),
        "empty room": max(0, -math.log(3 * fullness)) if has_words else 0,  # under a third full
        "slack": _slack(division) / size.span,
        "half-empty band": _unspanned(division) if division.is_band else 0,
        "hollow corner": _hollow(division) if packing.form == "corner" else 0,
    }


def _beyond(value: float, limits: tuple[float, float]) -> float:
    return max(0, value - limits[0]) / limits[1]


def _weakness(scale: Scale) -> float:
    return max(0, math.log(min(scale.full, _STRONG * scale.small) / scale.headline)) / _WEAK


def _slack(division: Division) -> float:
    """The height that its rooms have to spare, in pixels."""
    spare = sum(room.height for room in division.rooms) - division.packing.depth
    return max(0, spare - _SLACK * math.sqrt(division.area.area)) if division.packing.depth else 0


def _unspanned(division: Division) -> float:
    widest = max((width for width, depth in division.packing.extents if depth), default=math.inf)
    return _beyond(1 - widest / division.area.width, _UNSPANNED)


def _hollow(division: Division) -> float:
    return _beyond(1 - division.packing.extents[-1][1] / division.rooms[-1].height, _HOLLOW)
