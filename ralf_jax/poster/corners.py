"""The division with the subject in a lower corner, under the words and beside the offer."""

import math
from collections.abc import Iterator
from itertools import product
from typing import get_args

from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.divisions import Division, seams
from ralf_jax.poster.plan import Plan
from ralf_jax.typeset.packing import LogoPlace, Packing

_SHAPES = 0.75, 1.4  # the aspect ratios of the canvases that suit it
_ASPECTS = 1, 1.3  # of the photo's window
_WINDOWS = 0.23, 0.3, 0.37  # the least of the canvas that the photo has
_RAGGED_OFFER = 1  # flaws: more than one member's leaving the price's line
_OFFER_COLUMNS = 0.3, 0.36, 0.43  # of the usable width


def corners(plan: Plan) -> list[Division]:
    """Each with the largest type that leaves its window large enough."""
    if any(plan.size.safe) or not _SHAPES[0] < plan.size.width / plan.size.height < _SHAPES[1]:
        return []
    found = {}
    for logo in get_args(LogoPlace):
        packings = list(_packings(plan, logo))
        for aspect, least in product(_ASPECTS, _WINDOWS):
            fitting = filter(None, (_corner(plan, each, aspect) for each in packings))
            if first := next((e for e in fitting if e.window.area >= least * math.prod(plan.size[:2])), None):
                found[first.packing.rooms, first.packing.scale, first.window] = first
    return list(found.values())


def _packings(plan: Plan, logo: LogoPlace) -> Iterator[Packing]:
    """At every other scale, down to what is comfortable, with the column that suits the offer best."""
    for scale in plan.scales[::2]:
        widths = (round(share * plan.area.width) for share in _OFFER_COLUMNS)
        found = filter(None, (plan.packer.corner(scale, width, logo) for width in widths))
        best = min(found, key=lambda each: _offer_flaws(plan, each), default=None)
        if best and _offer_flaws(plan, best) <= _RAGGED_OFFER:
            yield best
        if not scale.is_comfortable:
            break


def _offer_flaws(plan: Plan, packing: Packing) -> float:
    return sum(block.flaws for at, block in packing.blocks.items() if plan.groups[at].kind == "offer")


def _corner(plan: Plan, packing: Packing, aspect: float) -> Division | None:
    area, (width, height), ((_, band), (column, depth)) = plan.area, plan.size[:2], packing.extents
    beside, above = seams(plan.size, plan.style)
    across = math.floor(min(width - area.left - column - beside, aspect * (height - area.top - band - above)))
    top = height - math.floor(across / aspect)
    words = area._replace(height=top - above - area.top)
    offer = Box.from_edges(area.left, top, width - across - beside, area.bottom)
    if depth > offer.height:
        return None
    window = Box(width - across, top, across, height - top)
    offer, window = (each.mirrored(width) if plan.rtl else each for each in (offer, window))
    return Division(packing.aired([words.height, offer.height]), None, (words, offer), window, window, area)
