"""What is wrong with a framing, before any layout. Each fault is 0 at best, and about 1 when it spoils."""

import math
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from ralf_jax.layout.boxes import area, intersection, overlap
from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.options import SHARP, Framing
from ralf_jax.poster.framing.subject import PLAIN_EDGE
from ralf_jax.poster.framing.voids import GAPING, picture_box, void
from ralf_jax.poster.view import View
from ralf_jax.typeset.scale import Scale

Faults = dict[str, Float[np.ndarray, " n"]]

_FULL_SUBJECT = 0.62  # the root of its bounds' area, over that of the canvas or, on a strip, its height
_CUT = 0.05  # of the subject out of frame spoils a poster
_MOSTLY = 0.6  # of a portrait's height: one that is mostly head and chest has no hands to lose
_AIR = 0.035  # of the shorter side, between the subject and an edge that the photo could have gone beyond
_LEAST_AIR = 7  # pixels, since a banner is seen at its real size
_UNEVEN, _TEXTURED = 0.25, 0.25  # grounds that cannot be extended unseen
_ROUGHEST = 3.5  # plain edges: any rougher is drawn out to the same blur
_OVER_A_PHOTO = 0.5  # how much an empty room matters there, beside one on a panel
_TINY = 0.2  # type this much under what is comfortable spoils a poster
_STRONG, _WEAK = 3.1, 0.4  # a headline leads at this many sizes of the small print; how much less spoils it
_AIRY = 0.16  # a void that is only air
_LEVEL = 0.25  # of its room's height: an inset that differs by this much shares no edge with the words
_FULL_PHOTO = 0.5, 1.7  # of the canvas or, if that is less, of the square on its shorter side
# Each pair is where a fault starts, and how much more spoils a poster.
_BARE = 0.22, 0.3  # of the canvas's unit: the photo beside its subject, on one side
_HALF_LOST = 0.3, 0.3  # of the subject, whatever kind it is
_CROWDED = 0.5, 0.25  # of its room, taken by blocks
_LINES = 8, 6  # of type, in one stack
_UNSPANNED = 0.2, 0.35  # of a band's width, left by its widest block
_HOLLOW = 0.25, 0.4  # of the height of the column beside a corner, left by its blocks
_SLACK = 0.15  # of the canvas's unit: so much spare height in a room is only air
_FULL_MASS = 0.45  # the root of the subject's own area, over that unit
_FULL_HEAD = 60  # pixels, down to the chest
_ROOMY_AIR = 0.08  # of that unit, round a subject
_THIN = 1.8  # the aspect ratio from which a photo is a strip
_FULL_ROOM = 0.4  # of the canvas, for boxes that have no words to measure


def framing_faults(view: View, framings: Sequence[Framing], has_words: bool, rtl: bool) -> Faults:
    subject, size = view.subject, view.size
    photo, shown, filled, stage = (
        np.array([box.edges for box in boxes], float)
        for boxes in zip(*((p.photo, p.shown, p.filled, stage) for p, _, stage in framings), strict=True)
    )
    canvas, sides = np.array([0, 0, *size[:2]]), np.tile(photo[:, 2:] - photo[:, :2], 2)
    bounds = np.tile(photo[:, :2], 2) + sides * subject.bounds.edges
    seen, extent = overlap(bounds, shown), (filled[:, 2:] - filled[:, :2]).clip(1)
    is_panel = np.array([each.placement.mode == "panel" for each in framings])
    is_inset = is_panel & np.array([each.placement.filled != each.division.window for each in framings])
    unit = min(size.unit, 1.35 * min(size[:2]))
    # Left, top, right, bottom. A subject that the photo itself cuts off is meant to touch the edge.
    cut_off, roughness = np.roll(subject.cut_off, 1), np.roll(subject.roughness, 1)
    air = np.concatenate([bounds[:, :2] - filled[:, :2], filled[:, 2:] - bounds[:, 2:]], -1)
    made_up = abs(filled - shown) / np.tile(extent, 2)
    rooms = np.array([sum(room.area for room in each.division.rooms) for each in framings])
    lost = {name: (1 - subject.share(name, photo, shown)).clip(0) for name in ("kept", "heads")}
    # A scene that runs off two of the photo's edges can be cut anywhere. A portrait can be cut further where
    # the photo cuts it off, and a bust at its shoulders too. A product cannot be cut.
    is_portrait, is_scene = subject.heads.any(), subject.is_close_up
    is_bust = is_portrait and cut_off[3] and subject.bust.height > _MOSTLY * subject.bounds.height
    is_faceless = subject.is_faceless(size.height)  # then only the upper half of the figure is wanted
    spare = np.array([is_bust, False, is_bust, is_faceless])
    open_ended = np.where(is_scene | (is_portrait & (cut_off | spare)), photo, shown)
    newly_lost = (1 - subject.share("kept", photo, open_ended)).clip(0)
    further = (lost["kept"] - newly_lost).clip(0)
    # What runs right across the photo is no less whole for being narrower.
    wide = np.where(np.array([True, False, True, False]) & subject.runs_across, photo, shown)
    narrowed = (lost["kept"] - 1 + subject.share("kept", photo, wide)).clip(
        0, further.clip(max=_HALF_LOST[0])
    )
    upper = subject.half_figure if is_faceless else subject.bust if is_portrait else subject.bounds
    if is_portrait and not (is_bust or is_faceless):  # arms weigh little, but are missed
        upper = upper._replace(left=subject.bounds.left, width=subject.bounds.width)
    needed = np.tile(photo[:, :2], 2) + sides * upper.edges
    spared = np.where(cut_off & is_scene, photo, shown)
    safe = np.array(size.safe_box.edges, float)
    hidden = {name: (1 - lost[name] - subject.share(name, photo, safe)).clip(0) for name in lost}
    full_photo = min(_FULL_PHOTO[0] * area(canvas), _FULL_PHOTO[1] * min(size[:2]) ** 2)
    middle, aim = (seen[:, :2] + seen[:, 2:]) / 2, (stage[:, :2] + stage[:, 2:]) / 2
    pictured = overlap(filled, stage)
    beside = np.concatenate([seen[:, :2] - pictured[:, :2], pictured[:, 2:] - seen[:, 2:]], -1) / unit
    packings = [each.division.packing for each in framings]
    mass = subject.density("kept", photo, shown) * area(shown)
    is_band, nothing = np.array([each.form in ("band", "split") for each in packings]), np.zeros(len(photo))
    late = ("left" if rtl else "right"), "bottom"
    joined = 0 if subject.is_cut_out else 1  # a cut-out has no ground of its own
    matters = 1.0 if subject.is_found else 0.15  # without a subject, a crop loses nothing in particular
    return {
        # A crop may take a person's elbow, but not a product's corner.
        "cut body" if is_portrait else "cut": matters * _loss(newly_lost),
        "cut further": matters * _loss(further if is_portrait else narrowed) / 2,
        "cut scene": nothing if is_portrait else matters * _loss(further - narrowed) / 2,
        "cut bounds": matters * (1 - intersection(needed, spared) / area(needed)) / (4 * _CUT),
        "cut head": np.sqrt(lost["heads"] / _CUT).clip(0, 3) if is_portrait else nothing,
        "tight": matters
        * (1 - air / max(_AIR * min(size[:2]), _LEAST_AIR)).clip(0, 1)[:, ~cut_off].sum(-1)
        / 2,
        "small subject": np.log(_FULL_SUBJECT * unit / np.sqrt(area(seen).clip(1))).clip(0),
        "slight subject": matters * np.log(_FULL_MASS * unit / np.sqrt(mass.clip(1))).clip(0),
        "small head": np.log(_FULL_HEAD / (sides[:, 1] * subject.bust.height)).clip(0)
        if is_portrait
        else nothing,
        "near edge": matters * (1 - air / (_ROOMY_AIR * unit)).clip(0, 1)[:, ~cut_off].sum(-1) / 2,
        "off centre": matters * 2 * abs(beside[:, 0] - beside[:, 2]) * is_band,
        "bare photo": matters * ((beside.max(-1) - _BARE[0]) / _BARE[1]).clip(0),
        "half lost": matters * ((lost["kept"] - _HALF_LOST[0]) / _HALF_LOST[1]).clip(0),
        "thin photo": np.log(extent.max(-1) / extent.min(-1) / _THIN).clip(0) / math.log(1.5),
        "off stage": np.hypot(*((middle - aim) / (stage[:, 2:] - stage[:, :2]).clip(1)).T) * 3,
        "under controls": hidden["kept"],
        "hidden head": hidden["heads"],
        "dead panel": 5
        * (area(canvas) - area(filled) - area(safe) + intersection(filled, safe))
        / area(canvas),
        "small photo": np.log(full_photo / area(filled).clip(1)).clip(0),
        "enlarged": np.log(sides[:, 0] / subject.size[0] / SHARP).clip(0),
        "panel": is_panel.astype(float),
        "inset": is_inset.astype(float),
        "narrow inset": 3 * np.array([unfilled(each) for each in framings]),
        "extended": joined * (1 - area(shown) / area(filled)),
        "rough ground": ((made_up > 0) * (roughness / PLAIN_EDGE).clip(max=_ROUGHEST) ** 2).max(-1),
        "uneven ground": joined * ((made_up > 0) * subject.unevenness[[3, 0, 1, 2]] / _UNEVEN).max(-1) ** 2,
        "textured ground": joined * np.sqrt(made_up.sum(-1)) * subject.texture / _TEXTURED,
        "reframed": nothing if view.is_sized else (photo != canvas).any(-1) * 1.0,
        "words last": np.array([1.0 if each.division.side in late else 0.0 for each in framings]),
        "split": np.array([1.0 if each.form == "split" else 0.0 for each in packings]),
        "corner panel": np.where(is_panel & [each.form == "corner" for each in packings], 1.0, 0.0),
        "hollow corner": np.array([_hollow(each) for each in framings]),
        "low inset": 2 * np.array([1 - p.filled.height / p.window.height for p, _, _ in framings]),
        "loose inset": is_inset * np.array([_unlevel(each) for each in framings]),
        "columns": np.array([0 if each.is_stacked else size.height / size.width for each in packings]),
        "small type": np.array([math.log(each.scale.full / each.scale.headline) for each in packings]).clip(0)
        if has_words
        else np.log(_FULL_ROOM * area(canvas) / rooms).clip(0),
        "tiny type": np.array(
            [math.log(each.scale.comfortable / each.scale.headline) / _TINY for each in packings]
        ).clip(0),
        "weak headline": np.array([_weakness(each.scale) if has_words else 0 for each in packings]),
        "void": np.array([emptiness(_likely_void(each, view)) for each in framings]),
        "full room": np.array([max(0, _fullness(each) - _CROWDED[0]) / _CROWDED[1] for each in framings]),
        "many lines": np.array([max(0, each.lines - _LINES[0]) / _LINES[1] for each in packings]),
        "slack": np.array([_slack(each) for each in framings]) / unit,
        "half-empty band": is_band * np.array([_unspanned(each) for each in framings]),
        "bad breaks": np.array([each.flaws for each in packings]),
        "empty room": np.array([_roominess(each) for each in framings]) * np.where(is_panel, 1, _OVER_A_PHOTO)
        if has_words
        else nothing,
    }


def _loss(share: Float[np.ndarray, " n"]) -> Float[np.ndarray, " n"]:
    """The first of the subject to be lost counts the most, and the rest still counts."""
    return np.log1p(share / _CUT) + 2 * share


def unfilled(framing: Framing) -> float:
    """The share of its window's width that a photo leaves, which parts it from the edge of the words."""
    return 1 - framing.placement.filled.width / framing.placement.window.width


def emptiness(width: float) -> float:
    """The fault of a void so wide."""
    return max(0, width - _AIRY) / (GAPING - _AIRY)


def _likely_void(framing: Framing, view: View) -> float:
    """Were the blocks in the middle of each room."""
    division = framing.division
    rooms = zip(division.rooms, division.packing.extents, strict=False)
    boxes: list[Box] = [
        room.grown(0, (depth - room.height) / 2 if depth else 0) for room, (_, depth) in rooms
    ]
    return void([*boxes, picture_box(framing.placement, view.subject)], division.area)


def _weakness(scale: Scale) -> float:
    return max(0, math.log(min(scale.full, _STRONG * scale.small) / scale.headline)) / _WEAK


def _slack(framing: Framing) -> float:
    """The height that its rooms have to spare, in pixels."""
    division = framing.division
    spare = sum(room.height for room in division.rooms) - division.packing.depth
    return max(0, spare - _SLACK * math.sqrt(division.area.area)) if division.packing.depth else 0


def _hollow(framing: Framing) -> float:
    """How empty the column beside a corner is."""
    packing, rooms = framing.division.packing, framing.division.rooms
    if packing.form != "corner":
        return 0
    return max(0, 1 - packing.extents[-1][1] / rooms[-1].height - _HOLLOW[0]) / _HOLLOW[1]


def _unspanned(framing: Framing) -> float:
    widest = max((width for width, depth in framing.division.packing.extents if depth), default=math.inf)
    return max(0, 1 - widest / framing.division.area.width - _UNSPANNED[0]) / _UNSPANNED[1]


def _unlevel(framing: Framing) -> float:
    if not framing.division.is_column:
        return 0
    return min(1, abs(1 - framing.placement.filled.height / framing.division.rooms[0].height) / _LEVEL)


def _roominess(framing: Framing) -> float:
    """The log of how far the rooms are from being a third full of blocks."""
    return max(0, -math.log(3 * _fullness(framing)))


def _fullness(framing: Framing) -> float:
    blocks = sum(block.width * block.height for block in framing.division.packing.blocks.values())
    return max(blocks, 1) / max(sum(room.area for room in framing.division.rooms), 1)
