"""The framings of a photo: cropped, on its own extended ground, or fading into, beside or inside a panel."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.divisions import Division
from ralf_jax.poster.framing.placement import FitMode, Placement, gaps_around
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.framing.subject import CLOSED, Closing, Subject

SHARP = 2.0  # the enlargement past which a photo looks soft

_FILL = 0.84  # of its stage, the most that a subject takes on either axis
_ZOOM = 2.2  # over the size at which the whole photo fits: a small subject was photographed with its setting
_CROP_ZOOMS = 1, 1.15, 1.35
_HEADROOM = 0.085  # of the stage, above a subject that is too tall for it
_SLOWEST = 1.5  # a fade, over its usual length
_SMALLEST_WINDOW = 24  # pixels


class Framing(NamedTuple):
    placement: Placement
    division: Division
    stage: Box  # where the subject was aimed


def framings(subject: Subject, size: Size, division: Division, mode: FitMode) -> Iterator[Framing]:
    canvas, room = Box(0, 0, *size[:2]), Box.around(division.rooms)
    seen = size.seen_box

    def each(mode: FitMode, window: Box, stage: Box, closing: Closing) -> Iterator[Framing]:
        for photo in _boxes(subject, stage, window, closing) if min(stage[2:]) >= 1 else ():
            feather = feather_of(subject, photo, window)
            if closing == CLOSED or feather or mode == "extend":
                yield Framing(
                    Placement(mode, photo, window, room, None, feather, division.fade), division, stage
                )

    stage, window = division.stage.overlap(seen), division.window
    if division.fade:
        for found in each("fade", window, stage, CLOSED) if min(window[2:]) >= _SMALLEST_WINDOW else ():
            yield found._replace(placement=_slowest_fade(subject, found.placement, size))
        return
    if mode in ("auto", "crop"):
        yield from each("crop", canvas, stage, CLOSED)
    if mode == "extend":
        yield from each("extend", canvas, stage, subject.closing(subject.cut_off))
    for closing in subject.closings[1:] if mode == "auto" else ():
        yield from (found for found in each("extend", canvas, stage, closing) if found.placement.feather)
    if mode in ("auto", "panel") and min(window[2:]) >= _SMALLEST_WINDOW:
        for closing in subject.closings:
            yield from each("panel", window, window.overlap(seen), closing)
        margin = division.area.left
        inset = window.overlap(canvas.grown(-margin, -min(margin, division.area.top)))
        if min(inset[2:]) >= _SMALLEST_WINDOW:
            yield Framing(
                Placement("panel", _inset(subject, inset), inset, room), division, inset.overlap(seen)
            )


def _slowest_fade(subject: Subject, placement: Placement, size: Size) -> Placement:
    """The longer a fade, the less it shows, so it goes on as far as the subject."""
    clear = subject.bounds_on(placement.photo).gap(placement.fading(placement.faded_sides(size)[0], 0))
    most = _SLOWEST * placement.fade
    return placement._replace(fade=round(min(max(placement.fade, clear), most) if subject.is_found else most))


def placements(subject: Subject, stage: Box, window: Box, canvas: Box) -> Iterator[Placement]:
    """Those that fill a given window, by a crop or by extending a ground however rough."""
    places = (box for closing in subject.every_closing for box in _boxes(subject, stage, window, closing))
    for photo in dict.fromkeys(places):
        feather = feather_of(subject, photo, window)
        mode: FitMode = "panel" if window != canvas else "extend" if feather else "crop"
        yield Placement(mode, photo, window, canvas, feather=feather)


def covering(subject: Subject, stage: Box, window: Box) -> Box:
    """The first place for the photo that fills the window, and aims its subject at the stage."""
    return next(_boxes(subject, stage, window, CLOSED))


def _boxes(subject: Subject, stage: Box, window: Box, closing: Closing) -> Iterator[Box]:
    """Places for the photo that centre its subject on the stage, as far as its ground may go on."""
    ends = (closing[3], closing[1]), (closing[0], closing[2])
    least = max(window[2 + at] / subject.size[at] / (1 + sum(ends[at])) for at in (0, 1))
    full = _full_scale(subject, stage)
    scales = {max(least, full), max(least, 0.86 * full)}
    if subject.is_faceless(stage.height):
        halves = np.multiply(subject.half_figure[2:], subject.size) / _FILL
        scales.add(max(least, full, float(min(*np.divide(stage[2:], halves), SHARP))))
    if closing == CLOSED:
        scales |= {least * zoom for zoom in _CROP_ZOOMS[: 3 if window.area > 1.2 * stage.area else 1]}
    for scale in sorted(scales):
        lengths = [max(1, math.ceil(scale * side - 1e-6)) for side in subject.size]
        starts = [_aimed(subject, stage, lengths[at], at) for at in (0, 1)]
        for at, (first, last) in enumerate(ends):
            latest, earliest = (
                window[at] + first * lengths[at],
                window.edges[2 + at] - (1 + last) * lengths[at],
            )
            starts[at] = round(max(min(starts[at], latest), earliest))
        if (box := Box(*starts, *lengths)).overlap(window).area:
            yield box


def _full_scale(subject: Subject, stage: Box) -> float:
    """At which the subject fills the stage. One that the photo cuts off needs no air on that side."""
    cuts = subject.cut_off[[[3, 1], [0, 2]]].mean(1)
    fills = _FILL + (1 - _FILL) * cuts
    full = min(fills[at] * stage[2 + at] / (subject.bounds[2 + at] * subject.size[at]) for at in (0, 1))
    whole = min(stage[2 + at] / subject.size[at] for at in (0, 1))
    return float(min(full, max(whole, min(_ZOOM * whole, SHARP))))


def _aimed(subject: Subject, stage: Box, length: int, axis: int) -> int:
    """Where the photo starts. A subject too tall for the stage keeps its top, unless that is cut off."""
    start, extent, room = subject.bounds[axis] * length, subject.bounds[2 + axis] * length, stage[2 + axis]
    centred = stage[axis] + (room - extent) / 2 - start
    is_tall_scene = subject.runs_across and extent > room
    if axis and subject.cut_off[0] and not subject.is_portrait and not is_tall_scene:
        return round(centred if subject.cut_off[2] else min(centred, stage.bottom - start - extent))
    if axis and not is_tall_scene:
        return round(centred if extent < room else stage.top + _HEADROOM * room - start)
    spare = max(0, extent - room) / 2
    focused = stage[axis] + room / 2 - subject.focus[axis] * length
    return round(min(max(focused, centred - spare), centred + spare))


def _inset(subject: Subject, inset: Box) -> Box:
    scale = max(min(inset[2 + at] / subject.size[at] for at in (0, 1)), _full_scale(subject, inset))
    lengths, starts = [max(1, int(scale * side)) for side in subject.size], []
    for at, length in enumerate(lengths):
        spare = int(inset[2 + at]) - length
        aimed = min(max(_aimed(subject, inset, length, at) - int(inset[at]), spare), 0)
        starts.append(int(inset[at]) + (spare // 2 if spare > 0 else aimed))
    return Box(*starts, *lengths)


def feather_of(subject: Subject, photo: Box, window: Box) -> tuple[int, ...]:
    """Its strip on each side where it falls short of the window."""
    if photo.holds(window):
        return ()
    sides = zip(subject.strips(photo), gaps_around(photo, window), strict=True)
    return tuple(math.ceil(strip) if gap > 0 else 0 for strip, gap in sides)
