"""The ways to divide a canvas between the room for the words and the stage for the subject."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.placement import gaps_around
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.render.scene import Side
from ralf_jax.typeset.packing import Packing
from ralf_jax.typeset.style import Style

_WIDEST_MARGIN = 0.085, 0.125  # of the canvas's width and height
_LEAST_BAND = 0.15  # of the height
_DEEPER_BANDS = 0.34, 0.5, 0.66  # for a subject that needs a low window more than the words need room
_DEEPEST_BAND = 0.82
_FADE = 0.3, 0.42  # of the root of the canvas's area, and the most of the window
_VEILED = 0.6  # of the fade, which the subject is aimed clear of
_SEAM = 0.85  # between the words and a panel's edge, over the margin
_CLEARANCE = 0.65  # between the words and the stage on a full-bleed photo, likewise


class Division(NamedTuple):
    packing: Packing
    side: Side | None  # of the words; none if they are at both ends, or take the whole canvas
    rooms: tuple[Box, ...]
    window: Box  # of a photo beside a panel; it has no area if the words take the whole canvas
    stage: Box  # for a photo under the words
    area: Box  # inside the margins
    fade: int = 0  # how far into the window the panel's colour reaches

    @property
    def is_column(self) -> bool:
        return self.side in ("left", "right")

    @property
    def is_band(self) -> bool:
        return self.packing.form in ("band", "split")


def margins(size: Size, style: Style) -> tuple[int, int]:
    wanted = style.margin * size.unit
    across, down = (
        round(min(wanted, most * side)) for most, side in zip(_WIDEST_MARGIN, size[:2], strict=True)
    )
    return across, down


def seams(size: Size, style: Style) -> tuple[int, int]:
    """Between the words and a panel's edge, across and down."""
    across, down = margins(size, style)
    return round(_SEAM * across), round(_SEAM * down)


def usable_area(size: Size, style: Style, inside: Box) -> Box:
    """What the style's margins leave of `inside`, in whole pixels. A safe zone is margin enough."""
    across, down = margins(size, style)
    left, top, right, bottom = Box(0, 0, *size[:2]).grown(-across, -down).overlap(inside).edges
    return Box.from_edges(math.ceil(left), math.ceil(top), math.floor(right), math.floor(bottom))


def fitted_room(area: Box, size: Size, style: Style, aspect: float) -> int:
    """The width that is left for words beside a window of this aspect ratio."""
    return math.floor(area.right - aspect * size.height - _SEAM * margins(size, style)[0])


def faded(division: Division, size: Size) -> Division | None:
    """With no seam: the window starts at the words, and the photo comes up slowly in it."""
    if not division.side:
        return None
    at, edges = ("left", "top", "right", "bottom").index(division.side), list(division.window.edges)
    edges[at] = division.rooms[0].edges[(at + 2) % 4]
    window = Box.from_edges(*edges)
    fade = round(min(_FADE[0] * math.sqrt(size.width * size.height), _FADE[1] * window[2 + at % 2]))
    return division._replace(window=window, stage=unveiled(window, fade, size), fade=fade)


def unveiled(window: Box, fade: int, size: Size) -> Box:
    """The part of a window that is plain to see, where it fades at the edges that are not the canvas's."""
    depth = round(_VEILED * fade)
    top, right, bottom, left = (depth if gap > 0 else 0 for gap in gaps_around(window, Box(0, 0, *size[:2])))
    clear = Box.from_edges(window.left + left, window.top + top, window.right - right, window.bottom - bottom)
    return clear if min(clear[2:]) > 0 else window


def divisions(
    packings: Sequence[Packing], area: Box, size: Size, style: Style, narrowest: float = 0
) -> Iterator[Division]:
    """Some bands leave a window of the aspect ratio `narrowest`, if one is given."""
    across, down = margins(size, style)
    canvas, deepened = Box(0, 0, *size[:2]), set()

    def divided(packing: Packing, side: Side | None, rooms: tuple[Box, ...], axis: int) -> Division:
        def rest(gap: int) -> Box:
            edges = list(canvas.edges)
            if side not in ("right", "bottom"):
                edges[axis] = rooms[0].edges[2 + axis] + gap
            if side not in ("left", "top"):
                edges[2 + axis] = rooms[-1].edges[axis] - gap
            return Box.from_edges(*edges).overlap(canvas)

        margin = (across, down)[axis]
        packing = packing.aired([room.height for room in rooms])
        return Division(
            packing, side, rooms, rest(seams(size, style)[axis]), rest(round(_CLEARANCE * margin)), area
        )

    for packing in packings:
        if packing.form == "column":
            width = packing.extents[0][0]
            if width >= area.width:
                yield Division(packing, None, (area,), Box(0, 0, 0, 0), canvas, area)
                continue
            yield divided(packing, "left", (area._replace(width=width),), 0)
            yield divided(packing, "right", (Box(area.right - width, area.top, width, area.height),), 0)
            continue
        depths = [extent[1] for extent in packing.extents]
        totals = [max(sum(depths), _LEAST_BAND * area.height)]
        if (packing.form, packing.rooms) not in deepened:  # only the first, which has the largest type
            deepened.add((packing.form, packing.rooms))
            deeper = [share * area.height for share in _DEEPER_BANDS]
            if narrowest:
                rim = 2 * _SEAM * down if packing.form == "split" else _SEAM * down - area.top
                deeper.append(min(area.height - size.width / narrowest - rim, _DEEPEST_BAND * area.height))
            totals += [depth for depth in deeper if depth > 1.1 * totals[0]]
        for total in totals:
            first, last = (
                round(total * depth / sum(depths) if sum(depths) else total)
                for depth in (depths[0], depths[-1])
            )
            top, bottom = area._replace(height=first), Box(area.left, area.bottom - last, area.width, last)
            if packing.form == "split":
                yield divided(packing, None, (top, bottom), 1)
            else:
                yield divided(packing, "top", (top,), 1)
                yield divided(packing, "bottom", (bottom,), 1)
