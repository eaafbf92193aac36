"""What is wrong with a framing, before any layout. Each fault is 0 at best, and about 1 when it spoils."""

import math
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float

from ralf_jax.layout.boxes import area, intersection, overlap
from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.extension import reaches
from ralf_jax.poster.framing.options import SHARP, Framing
from ralf_jax.poster.framing.subject import PLAIN_EDGE, BoxEdges, Subject
from ralf_jax.poster.framing.voids import GAPING, picture_box, void
from ralf_jax.poster.scoring.cut_faults import Faults, cut_faults, mattering
from ralf_jax.poster.scoring.division_faults import division_faults
from ralf_jax.poster.view import View

_FULL_SUBJECT, _FULL_MASS = 0.62, 0.45  # the root of its bounds' area, and of its own, over the canvas's span
_FULL_HEAD = 60  # pixels, down to the chest
_AIR = 0.035  # of the shorter side, between the subject and an edge that the photo could have gone beyond
_LEAST_AIR = 7  # pixels, since a banner is seen at its real size
_ROOMY_AIR = 0.08  # of the canvas's span
_BARE = (
    0.22,
    0.3,
)  # likewise, of the photo beside its subject: where that is a fault, and how much more spoils
_UNEVEN, _TEXTURED = 0.25, 0.25  # grounds that cannot be extended unseen
_BLURRED_FLOOR = 0.15  # of the photo's window: below a rough edge, a blur shows more than above one
_SHOWS = 0.65, 1  # how much a ground's faults show where it is stretched, and where it is blurred
_ROUGHEST = 3.5  # plain edges: any rougher is drawn out to the same blur
_OVER_A_PHOTO = 0.5  # how much an empty room matters there, beside one on a panel
_AIRY = 0.16  # a void that is only air
_LEVEL = 0.25  # of its room's height: an inset that differs by this much shares no edge with the words
_FULL_PHOTO = 0.5, 1.7  # of the canvas or, if that is less, of the square on its shorter side
_TINY = 0.7, 2  # the log of how much smaller than that a photo is tiny, and how much more it then counts
_THIN = 1.8  # the aspect ratio from which a photo is a strip


def framing_faults(view: View, framings: Sequence[Framing], has_words: bool, rtl: bool) -> Faults:
    subject, size = view.subject, view.size
    photo, window, stage, asked = np.array(
        [(p.photo.edges, p.window.edges, stage.edges, each.window.edges) for p, each, stage in framings],
        float,
    ).swapaxes(0, 1)
    is_panel, is_faded, is_extended, is_band, is_column, is_corner = np.array(
        [
            (
                p.has_panel,
                bool(p.fade),
                bool(p.feather),
                each.is_band,
                each.is_column,
                each.packing.form == "corner",
            )
            for p, each, _ in framings
        ]
    ).T
    shown = overlap(photo, window)
    filled = np.where(is_extended[:, None], window, shown)
    canvas, safe = np.array([0, 0, *size[:2]]), np.array(size.safe_box.edges, float)
    extent, is_inset = (filled[:, 2:] - filled[:, :2]).clip(1), is_panel & (filled != asked).any(-1)
    unfilled = 1 - extent / (window[:, 2:] - window[:, :2])
    unlevel = abs(1 - extent[:, 1] / [each.division.rooms[0].height for each in framings]) / _LEVEL
    full_photo = min(_FULL_PHOTO[0] * area(canvas), _FULL_PHOTO[1] * min(size[:2]) ** 2)
    words = _of_divisions(view, framings, has_words, rtl)
    feathers = np.array([each.placement.feather or (0, 0, 0, 0) for each in framings])
    # Of a photo that fades, only the part on the stage is plain to see.
    clear = np.array([(each.stage if p.fade else p.filled).edges for p, each, _ in framings], float)
    smallness = np.log(full_photo / area(clear).clip(1)).clip(0)
    return {
        **words,
        **cut_faults(subject, size, photo, shown),
        **_of_the_subject(view, photo, shown, clear, stage, is_band),
        **_of_the_ground(subject, shown, filled, reaches(photo, np.roll(feathers, 1, -1))),
        "empty room": words["empty room"] * np.where(is_panel, 1, _OVER_A_PHOTO),
        "void": np.array([emptiness(_likely_void(each, view)) for each in framings]),
        "thin photo": np.log(extent.max(-1) / extent.min(-1) / _THIN).clip(0) / math.log(1.5),
        "small photo": smallness + _TINY[1] * (smallness - _TINY[0]).clip(0),
        "enlarged": np.log((photo[:, 2] - photo[:, 0]) / subject.size[0] / SHARP).clip(0),
        "reframed": np.where((photo != canvas).any(-1) & (not view.is_sized), 1.0, 0.0),
        "panel": np.where(is_panel & ~is_faded, 1.0, 0.0),
        "fade": np.where(is_faded, 1.0, 0.0),
        "corner panel": np.where(is_panel & is_corner, 1.0, 0.0),
        "dead panel": 5 * (1 - (area(filled) + area(safe) - intersection(filled, safe)) / area(canvas)),
        "inset": np.where(is_inset, 1.0, 0.0),
        "narrow inset": 3 * unfilled[:, 0],
        "low inset": 2 * unfilled[:, 1],
        "loose inset": np.where(is_inset & is_column, unlevel.clip(max=1), 0),
    }


def emptiness(width: float) -> float:
    """The fault of a void so wide."""
    return max(0, width - _AIRY) / (GAPING - _AIRY)


def _of_divisions(view: View, framings: Sequence[Framing], has_words: bool, rtl: bool) -> Faults:
    """Many framings share each."""
    divisions = {id(each.division): each.division for each in framings}
    found = {key: division_faults(each, view.size, has_words, rtl) for key, each in divisions.items()}
    rows = [found[id(each.division)] for each in framings]
    return dict(zip(rows[0], np.array([list(row.values()) for row in rows], float).T, strict=True))


def _of_the_subject(
    view: View,
    photo: BoxEdges,
    shown: BoxEdges,
    filled: BoxEdges,
    stage: BoxEdges,
    is_band: Bool[np.ndarray, " n"],
) -> Faults:
    """Its size and its place."""
    subject, span, matters = view.subject, view.size.span, mattering(view.subject)
    sides = np.tile(photo[:, 2:] - photo[:, :2], 2)
    bounds = np.tile(photo[:, :2], 2) + sides * subject.bounds.edges
    seen, mass = overlap(bounds, shown), subject.density("kept", photo, shown) * area(shown)
    # A subject that the photo itself cuts off is meant to touch that edge.
    air = _margins(bounds, filled)[:, ~np.roll(subject.cut_off, 1)]
    beside = _margins(seen, overlap(filled, stage)) / span
    missed = (seen[:, :2] + seen[:, 2:] - stage[:, :2] - stage[:, 2:]) / 2
    head = sides[:, 1] * subject.bust.height if subject.is_portrait else np.full(len(photo), _FULL_HEAD)
    return {
        "tight": matters * (1 - air / max(_AIR * min(view.size[:2]), _LEAST_AIR)).clip(0, 1).sum(-1) / 2,
        "near edge": matters * (1 - air / (_ROOMY_AIR * span)).clip(0, 1).sum(-1) / 2,
        "small subject": np.log(_FULL_SUBJECT * span / np.sqrt(area(seen).clip(1))).clip(0),
        "slight subject": matters * np.log(_FULL_MASS * span / np.sqrt(mass.clip(1))).clip(0),
        "small head": np.log(_FULL_HEAD / head).clip(0),
        "off centre": np.where(is_band, matters * 2 * abs(beside[:, 0] - beside[:, 2]), 0),
        "off stage": 3 * np.hypot(*(missed / (stage[:, 2:] - stage[:, :2]).clip(1)).T),
        "bare photo": matters * ((beside.max(-1) - _BARE[0]) / _BARE[1]).clip(0),
    }


def _of_the_ground(
    subject: Subject, shown: BoxEdges, filled: BoxEdges, reach: Float[np.ndarray, "n 4"]
) -> Faults:
    """Where it is extended."""
    made_up = abs(filled - shown) / np.tile((filled[:, 2:] - filled[:, :2]).clip(1), 2)
    shows = np.interp(1 - reach / abs(filled - shown).clip(1), (0, 1), _SHOWS)
    roughness, unevenness = (
        np.where(made_up > 0, np.roll(each, 1) * np.sqrt(shows), 0).max(-1)
        for each in (subject.roughness, subject.unevenness)
    )
    made_up = made_up * shows**2
    floor = made_up[:, 3] / _BLURRED_FLOOR if subject.closed[2] else 0
    joined = 0 if subject.is_cut_out else 1  # a cut-out has no ground of its own
    return {
        "extended": joined * (1 - area(shown) / area(filled)),
        "rough ground": (roughness / PLAIN_EDGE).clip(max=_ROUGHEST) ** 2,
        "uneven ground": joined * (unevenness / _UNEVEN) ** 2,
        "textured ground": joined * (np.sqrt(made_up.sum(-1)) * subject.texture / _TEXTURED + floor),
    }


def _margins(inner: BoxEdges, outer: BoxEdges) -> BoxEdges:
    return (inner - outer) * [1, 1, -1, -1]


def _likely_void(framing: Framing, view: View) -> float:
    """Were the blocks in the middle of each room."""
    division = framing.division
    rooms = zip(division.rooms, division.packing.extents, strict=False)
    boxes: list[Box] = [
        room.grown(0, (depth - room.height) / 2 if depth else 0) for room, (_, depth) in rooms
    ]
    return void([*boxes, picture_box(framing.placement, view.subject)], division.area)
