"""The framings that a plan may have on one photo, given the brief's `fit`."""

from ralf_jax.errors import naming
from ralf_jax.layout.element import Box
from ralf_jax.poster.corners import corners
from ralf_jax.poster.framing.divisions import Division, divisions, faded, fitted_room
from ralf_jax.poster.framing.options import Framing, framings
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.plan import Plan
from ralf_jax.poster.view import View
from ralf_jax.typeset.packing import Packing, narrowest_column

_SHORTEST_FADE = 110  # pixels; on a banner, which is seen at its real size, a fade looks like a smear
_COLUMN = 0.26, 0.62  # of the usable width


def offered(view: View, plan: Plan, share: float = 1) -> list[Framing]:
    """Each has room for the plan's blocks, which take at most `share` of what they might."""
    size, fit, canvas = view.size, view.fit, Box(0, 0, *view.size[:2])
    with naming(plan.spec.source):
        pinned = fit.placement(view.image.size, size)
    if not pinned and not _may_reframe(view, plan):
        pinned = Placement.whole(*size[:2])
    if pinned and (pinned.room != canvas or not plan.groups):
        room = pinned.room.overlap(plan.area)
        if packing := plan.packer.column(plan.scales, room.width, room.height * share):
            return [
                Framing(pinned, Division(packing, None, (room,), pinned.window, canvas, plan.area), canvas)
            ]
    narrowest = view.subject.narrowest
    found = list(divisions(_packings(plan, share, narrowest), plan.area, size, plan.style, narrowest))
    if share == 1 and not pinned:
        found += corners(plan)
    found = [each for each in found if each.side == fit.side] or found if fit.side else found
    if pinned:
        return [Framing(pinned, each, each.stage) for each in found]
    may_fade = fit.mode == "fade" or (fit.mode == "auto" and plan.groups and not view.subject.is_cut_out)
    fading = list(filter(None, (faded(each, size) for each in found))) if may_fade else []
    fading = [each for each in fading if fit.mode == "fade" or each.fade >= _SHORTEST_FADE]
    options = [framing for each in found + fading for framing in framings(view.subject, size, each, fit.mode)]
    options += filter(None, [_level_with_inset(plan, each, share) for each in options])
    return options or [framing for each in found for framing in framings(view.subject, size, each, "crop")]


def _level_with_inset(plan: Plan, framing: Framing, share: float) -> Framing | None:
    """Beside a photo that is lower than their column, the words are packed again between its top and foot."""
    placement, division, _ = framing
    room, photo = division.rooms[0], placement.filled
    if not plan.groups or not division.is_column or photo.height >= room.height:
        return None
    room = room._replace(top=photo.top, height=photo.height)
    packing = plan.packer.column(plan.scales, room.width, room.height * share)
    if not packing:
        return None
    division = division._replace(packing=packing.aired([room.height * share]), rooms=(room,))
    return framing._replace(placement=placement._replace(room=room), division=division)


def _may_reframe(view: View, plan: Plan) -> bool:
    """With no size asked for, the photo stays as it is unless words need room and no box refers to it."""
    spec = plan.spec
    is_tied = spec.avoid or any(part.box or part.near for part in spec.parts)
    has_words = any(group.kind != "logo" for group in plan.groups)
    return (
        view.is_sized
        or view.fit.mode in ("panel", "fade", "extend")
        or (has_words and not is_tied and view.fit.mode == "auto")
    )


def _packings(plan: Plan, share: float, narrowest: float) -> list[Packing]:
    if share == 1:
        # One more column, just so wide that the photo fills the rest with its whole subject.
        width = fitted_room(plan.area, plan.size, plan.style, narrowest)
        least = max(_COLUMN[0] * plan.area.width, narrowest_column(plan.scales[0]))
        is_usual = least < width < _COLUMN[1] * plan.area.width
        fitted = plan.packer.column(plan.scales, width, plan.area.height) if is_usual else None
        return [*plan.packings, fitted] if fitted else plan.packings
    return plan.packings_within(share)
