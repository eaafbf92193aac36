"""Lays what was changed by hand over words that have been set. Moving one block changes no other."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ralf_jax.layout.element import Box, Element
from ralf_jax.poster.brief.spec import Spec
from ralf_jax.poster.framing.options import feather_of
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.plan import Plan
from ralf_jax.poster.template import Arrangement
from ralf_jax.poster.template.words import set_words
from ralf_jax.poster.view import View
from ralf_jax.server.boards.pins import PinSetter, pinned_blocks
from ralf_jax.server.boards.records import Hand, Pin

_STRETCHES = 0, 0.1, 0.25, 0.5, 1  # of an area's height, above and below, for type that was enlarged


def blocks_in(arrangement: Arrangement) -> list[list[str]]:
    flowing = [list(block.elements) for area in arrangement.areas for block in area.blocks]
    return flowing + [[name] for name in arrangement.boxes]


def held_blocks(plan: Plan, hand: Hand, arrangement: Arrangement) -> list[list[str]]:
    blocks = pinned_blocks(plan, hand, blocks_in(arrangement))
    return [[plan.spec.parts[at].id for at in block] for block in blocks]


def with_handwork(
    plan: Plan, arrangement: Arrangement, set_there: Sequence[Element], hand: Hand, spec: Spec
) -> tuple[list[Element], list[list[str]]]:
    """The elements with each block's together, and the ids of the blocks. `spec` gave `set_there`."""
    free, placed = {each.id: each for each in set_there}, blocks_in(arrangement)
    held = held_blocks(plan, hand, arrangement)
    by_hand = {name for ids in held for name in ids}
    blocks = [*held, *_free_blocks(free, placed, by_hand)]
    if adjusted := (hand.font_sizes.keys() | hand.aligns.keys()) & free.keys() - by_hand:
        if again := _adjusted(plan, spec, arrangement, free, hand, adjusted):
            free = again
        else:  # they have no room, so they grow where they stand
            pins = {n: _pin(free[n], ids) for ids in blocks if adjusted.intersection(ids) for n in ids}
            hand = hand.model_copy(update={"pins": pins | hand.pins})
    setter = PinSetter(plan, hand, free, Box(*arrangement.frame))
    found = setter.elements(pinned_blocks(plan, hand, placed))
    # An earlier block has the first choice of colours, so no move may change their order.
    order = {part.id: at for at, part in enumerate(plan.spec.parts)}
    ordered = sorted(blocks, key=lambda ids: (min(order[name] for name in ids), -len(ids)))
    return [found[name] for name in dict.fromkeys(name for ids in ordered for name in ids)], blocks


def _adjusted(
    plan: Plan,
    spec: Spec,
    arrangement: Arrangement,
    free: Mapping[str, Element],
    hand: Hand,
    adjusted: Collection[str],
) -> dict[str, Element] | None:
    """With the sizes and alignments that were set by hand. The other texts keep theirs, and make way."""
    sizes = {name: size for name, size in hand.font_sizes.items() if name in adjusted}
    aligns = {name: align for name, align in hand.aligns.items() if name in adjusted}
    if any(name in arrangement.boxes for name in sizes):
        return None
    parts = []
    for part in spec.parts:
        size = sizes.get(part.id, free[part.id].content.font_size)
        content = replace(part.content, font_size=size, align=aligns.get(part.id, part.content.align))
        parts.append(replace(part, content=content) if content.text else part)
    for stretch in _STRETCHES if sizes else _STRETCHES[:1]:
        areas = []
        for area in arrangement.areas:
            box, ids = Box(*area.box), set(area.ids)
            if not ids.isdisjoint(sizes):
                box = box.grown(0, round(stretch * box.height)).overlap(Box.around([box, plan.area]))
            # A block that is given an alignment takes the others of its area with it.
            align = next((aligns[name] for name in reversed(aligns) if name in ids), area.align)
            areas.append(area.model_copy(update={"box": tuple(box), "align": align}))
        wider = arrangement.model_copy(update={"areas": tuple(areas)})
        if found := set_words(replace(spec, parts=tuple(parts)), wider, plan.style, plan.size):
            return {each.id: each for each in found.elements}
    return None


def _free_blocks(
    free: Mapping[str, Element], placed: Sequence[Sequence[str]], by_hand: set[str]
) -> list[list[str]]:
    """A text that the arrangement does not know is in the first block of its group."""
    homes = {name: at for at, ids in enumerate(placed) for name in ids if name in free}
    firsts = {free[name].content.group: at for name, at in reversed(homes.items())}
    blocks: dict[int | str | None, list[str]] = {}
    for name, element in free.items():
        group = element.content.group
        blocks.setdefault(homes.get(name, firsts.get(group, group)), []).append(name)
    return [ids for ids in blocks.values() if not set(ids) <= by_hand]


def _pin(element: Element, block: Sequence[str]) -> Pin:
    content = element.content
    return Pin(box=element.box, font_size=content.font_size, align=content.align, block=tuple(block))


def reframed(view: View, placement: Placement, hand: Hand) -> Placement:
    """A photo that filled its frame goes on filling it."""
    if hand.photo:
        (width, height), photo, window = view.image.size, Box(*hand.photo), placement.window
        is_filling = placement.photo.holds(window) and placement.mode != "extend"
        least = window[2:] if is_filling else (1, 1)
        across = max(photo.width, least[0], math.ceil(least[1] * width / height - 0.5))
        down = max(least[1], round(across * height / width))
        # However it was dragged, some of it stays in the frame.
        kept = [min(side, seen) for side, seen in zip((across, down), least, strict=True)]
        left = min(max(photo.left, window.left + kept[0] - across), window.right - kept[0])
        top = min(max(photo.top, window.top + kept[1] - down), window.bottom - kept[1])
        photo = Box(*map(int, (left, top, across, down)))
        is_continued = placement.feather or placement.mode == "extend"
        feather = feather_of(view.subject, photo, window) if is_continued else ()
        placement = placement._replace(photo=photo, feather=feather)
    return placement._replace(color=hand.ground) if hand.ground and placement.has_panel else placement
