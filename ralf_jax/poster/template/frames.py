"""Fits one photo to a template's frame, around its own subject."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.divisions import Division
from ralf_jax.poster.framing.options import Framing, covering, framings, placements
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.framing.subject import Subject
from ralf_jax.poster.scoring.cut_faults import Faults
from ralf_jax.poster.scoring.framing_faults import framing_faults
from ralf_jax.poster.scoring.ground_faults import Boxes, Ground
from ralf_jax.poster.scoring.scorer import cost, weights
from ralf_jax.poster.view import View

_MOST_LOST = 0.012, 0.08  # of a product; and of one that the photo cuts off already, on those same sides
_CUT_COST = 30  # beyond the scorer's, so that a product is set whole wherever it can be
_HALF_EMPTY = 0.5  # of a frame's height: sooner than leave more of it bare, a close-up is cut further
_HOLLOW_COST = 30  # for each share of the height beyond that
_CLOSER = 1.3, 1.7, 2.2  # the widths that it may then have, over the frame's
# What some faults weigh in a campaign. The scorer's own weights are fitted to single posters.
_WEIGHTS = {
    # One frame for all matters more than a perfect ground, or than a photo that reaches three edges.
    "inset": 5.0,
    "narrow inset": 2.6,
    "rough ground": 0.3,
    "uneven ground": 0.08,
    "corner panel": 1.5,
    # In a frame that was not made for it, a photo is more often pushed to an edge, or drawn out.
    "tight": 4.5,
    "off stage": 1.8,
    "textured ground": 1.7,
    "thin photo": 2.0,
    # Columns that suit one row's words are ragged with the next one's, and most rows leave more room.
    "columns": 1.9,
    "void": 3.2,
}
_AIR = 0.04  # of the photo, beside the subject of one that is set whole
_SLIVER = 0.06  # of the frame: sooner than leave so little of it bare, the photo loses that air
_MOVED_BADGE = 1.5  # the cost of a badge's leaving its place for a corner of the photo
_BADGE_INSET = 0.12  # from the photo's edge, in the badge's widths
_ADRIFT = 4.0  # the cost of a badge that is off a photo that is set whole


class FrameFit(NamedTuple):
    framing: Framing
    cost: float
    badges: Sequence[Box]


def options(view: View, division: Division, badges: Sequence[Box] = ()) -> list[Framing]:
    """The ways for this photo to meet a frame, which is the division's window."""
    subject, canvas, mode = view.subject, Box(0, 0, *view.size[:2]), view.fit.mode
    window, room = division.window, Box.around(division.rooms)
    if window == canvas:
        if not view.is_sized and mode != "extend":
            return [Framing(Placement.whole(*view.size[:2]), division, division.stage)]
        found = framings(subject, view.size, division, "auto" if mode == "panel" else mode)
        covered = Framing(
            Placement("crop", covering(subject, window, window), window, room), division, window
        )
        return [each for each in found if each.placement.mode != "panel"] or [covered]
    stage = (division.stage if division.fade else window).overlap(view.size.seen_box)
    stage = stage if min(stage[2:]) >= 1 else window
    stages = [stage, *(each for badge in badges for each in _clear_of(badge, stage))]
    ways = {
        way._replace(room=room): None for aim in stages for way in placements(subject, aim, window, canvas)
    }
    filling = [way for way in ways if way.filled == window]
    if division.fade:  # a photo that fell short of its frame would show an edge
        return [Framing(way._replace(mode="fade", fade=division.fade), division, stage) for way in filling]
    whole = _whole(subject, window, stage, room, canvas)
    is_sliver = filling and 0 < 1 - whole.filled.area / window.area < _SLIVER
    return [Framing(way, division, stage) for way in (filling if is_sliver else [*filling, whole])]


def emphasised(faults: Faults) -> Faults:
    """Scaled so that the scorer's `cost` gives them a campaign's weights."""
    return faults | {
        name: faults[name] * _WEIGHTS[name] / weights()[name] for name in _WEIGHTS if name in faults
    }


def costs_of(view: View, found: Sequence[Framing]) -> Float[np.ndarray, " n"]:
    """The scorer's, for the photo alone."""
    faults, subject = _faults(view, found), view.subject
    if not subject.is_found or subject.is_portrait or subject.runs_across:
        return cost(faults)
    photo, shown = (
        np.array([getattr(each.placement, name).edges for each in found], float)
        for name in ("photo", "shown")
    )
    open_ended = np.where(np.roll(subject.cut_off, 1), photo, shown)
    newly_lost, lost = (1 - subject.share("kept", photo, each) for each in (open_ended, shown))
    most = _MOST_LOST[1] if subject.is_close_up else _MOST_LOST[0]
    is_cut = (newly_lost > _MOST_LOST[0]) | (lost > most)
    return cost(faults) + np.where(is_cut, _CUT_COST, 0)


def fitted(view: View, division: Division, others: Sequence[Box], badges: Sequence[Box]) -> FrameFit:
    """`badges` lie on the photo, and may move off its subject. `others` are the rest of the elements."""
    found = options(view, division, badges)
    own = costs_of(view, found)
    if _hollowness(view, best := found[int(own.argmin())]):
        found = [best, *_closer(view, best)]
        own = cost(_faults(view, found)) + _HOLLOW_COST * np.array([_hollowness(view, e) for e in found])
    lying = [box for box in others if box.overlap(division.window).area]
    if not (lying or badges):
        return FrameFit(found[int(own.argmin())], float(own.min()), badges)
    rivals = [
        FrameFit(framing, total + extra, boxes)
        for framing, total in zip(found, own.tolist(), strict=True)
        for boxes, extra in _places(badges, framing, others)
    ]
    edges = np.array([[box.edges for box in (*lying, *each.badges)] for each in rivals], float)
    words = np.tile([1.0] * len(lying) + [0.0] * len(badges), (len(rivals), 1))
    faults = Ground(view, ()).faults(
        [each.framing.placement for each in rivals], Boxes(edges, words, 0 * words)
    )
    totals = cost(faults) + [each.cost for each in rivals]
    return rivals[int(totals.argmin())]._replace(cost=float(totals.min()))


def _faults(view: View, found: Sequence[Framing]) -> Faults:
    return emphasised(framing_faults(view, found, True, False))


def _hollowness(view: View, framing: Framing) -> float:
    """How much more than half of a panel's frame a close-up leaves bare, from top to foot."""
    subject, placement = view.subject, framing.placement
    if not subject.is_close_up or placement.mode != "panel":
        return 0
    seen = subject.bounds_on(placement.photo).overlap(placement.shown)
    return max(0, 1 - seen.height / framing.stage.height - _HALF_EMPTY)


def _closer(view: View, framing: Framing) -> list[Framing]:
    """With the subject wider than the frame, but not so wide that only a detail is left."""
    (placement, _, stage), canvas = framing, Box(0, 0, *view.size[:2])
    aims = (stage.grown((wider - 1) * stage.width / 2, 0) for wider in _CLOSER)
    ways = {way: None for aim in aims for way in placements(view.subject, aim, placement.window, canvas)}
    return [
        framing._replace(placement=way._replace(room=placement.room))
        for way in ways
        if view.subject.bounds_on(way.photo).width <= _CLOSER[-1] * stage.width
    ]


def _whole(subject: Subject, window: Box, stage: Box, room: Box, canvas: Box) -> Placement:
    """As much of the frame as the photo can fill with all of its subject. The ground shows beside it."""
    kept = subject.bounds.grown(_AIR, _AIR).overlap(Box(0, 0, 1, 1))
    scale = min(window[2 + at] / (kept[2 + at] * subject.size[at]) for at in (0, 1))
    scale = min(scale, max(window[2 + at] / subject.size[at] for at in (0, 1)))
    lengths, starts = [max(1, math.ceil(scale * side - 1e-6)) for side in subject.size], []
    for at, length in enumerate(lengths):
        ends = window[at], window.edges[2 + at] - length
        middle = 0.5 if length < window[2 + at] else kept[at] + kept[2 + at] / 2
        centre = (stage if length < window[2 + at] else window).edges[at::2]
        starts.append(round(np.clip(sum(centre) / 2 - middle * length, min(ends), max(ends))))
    if lengths[0] < window.width < canvas.width:  # beside the words, it keeps to the canvas's edge
        is_last = window.right == canvas.right
        starts[0] = int(window.right) - lengths[0] if is_last else 0 if window.left == 0 else starts[0]
    return Placement("panel", Box(*starts, *lengths), window, room)


def _clear_of(badge: Box, stage: Box) -> list[Box]:
    """What a badge leaves of the stage beside it, and above or below it."""
    found = []
    for axis in (0, 1):
        edges, (start, end) = list(stage.edges), badge.edges[axis::2]
        if start + end < edges[axis] + edges[2 + axis]:
            edges[axis] = max(edges[axis], (start + 3 * end) / 4)
        else:
            edges[2 + axis] = min(edges[2 + axis], (3 * start + end) / 4)
        found.append(Box.from_edges(*edges))
    return [each for each in found if min(each[2:]) >= 1]


def _places(
    badges: Sequence[Box], framing: Framing, others: Sequence[Box]
) -> list[tuple[Sequence[Box], float]]:
    """Each with its cost. A lone badge may take a corner of the photo, and the nearest costs least."""
    if len(badges) != 1:
        return [(badges, 0)]
    (badge,), filled = badges, framing.placement.filled
    inset = round(_BADGE_INSET * badge.width)
    room = filled.grown(-inset, -inset).overlap(framing.division.area)
    corners = [
        badge._replace(left=left, top=top)
        for top in (room.top, room.bottom - badge.height)
        for left in (room.left, room.right - badge.width)
    ]
    corners = [each for each in corners if room.holds(each) and all(each.gap(box) >= inset for box in others)]
    # Above an app's controls, it would float halfway up the photo.
    corners = [e for e in corners if min(e.top - filled.top, filled.bottom - e.bottom) < badge.height]
    corners.sort(key=lambda each: math.dist(each[:2], badge[:2]))
    if filled.holds(badge):
        return [(badges, 0), *(([each], _MOVED_BADGE) for each in corners)]
    return [(badges, _ADRIFT), *(([each], _MOVED_BADGE if at else 0) for at, each in enumerate(corners))]
