"""The blocks of a placed layout: members of one group that lie together, and share an ink and a backing."""

from collections.abc import Mapping, Sequence

from ralf_jax.layout.element import UNDERLAY, Box, Element
from ralf_jax.render.color import luminance, rgb
from ralf_jax.typeset.roles import default_group

_TOGETHER = 1.8  # members are at most this many ems of the larger apart
_MIDDLE_TONE = 0.18  # black and white have the same contrast against it


def group_of(element: Element) -> str | None:
    content = element.content
    return content.group or (content.role and default_group(content.role))


def blocks_of(elements: Sequence[Element], own: Mapping[int, int]) -> list[list[int]]:
    """Indices, back to front, of all but the underlays in `own`, which go with what they hold."""
    blocks: list[list[int]] = []
    for at, element in enumerate(elements):
        if at in own.values():
            continue
        if blocks and _joins(element, elements[own.get(at, at)].box, elements, blocks[-1], own):
            blocks[-1].append(at)
        else:
            blocks.append([at])
    return blocks


def is_light(color: str) -> bool:
    return bool(luminance(rgb(color)) > _MIDDLE_TONE)


def _joins(
    element: Element, box: Box, elements: Sequence[Element], block: Sequence[int], own: Mapping[int, int]
) -> bool:
    members = [elements[at] for at in block]
    if element.label == UNDERLAY or not group_of(element) or group_of(element) != group_of(members[0]):
        return False
    # No backing suits both a light ink and a dark one.
    bare = [elements[at] for at in block if at not in own] + ([element] if box == element.box else [])
    inks = (e.content.color for e in bare if e.content.role not in ("button", "badge"))
    if len({is_light(ink) for ink in inks if ink}) > 1:
        return False
    em = max(each.content.font_size or each.box.height for each in (*members, element))
    return 0 <= min(box.gap(elements[own.get(at, at)].box) for at in block) <= _TOGETHER * em
