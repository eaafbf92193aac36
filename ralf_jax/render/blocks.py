"""The blocks of a placed layout: members of one group that lie together, and share an ink and a backing."""

from collections.abc import Mapping, Sequence

from ralf_jax.layout.element import UNDERLAY, Element
from ralf_jax.render.color import luminance, rgb
from ralf_jax.typeset.roles import group_of

_TOGETHER = 1.8  # members are at most this many ems of the larger apart
_MIDDLE_TONE = 0.18  # black and white have the same contrast against it


def blocks_of(elements: Sequence[Element], own: Mapping[int, int]) -> list[list[int]]:
    """Indices, back to front, of all but the underlays in `own`, which go with what they hold."""
    blocks: list[list[int]] = []
    for at in range(len(elements)):
        if at in own.values():
            continue
        if blocks and _joins(at, blocks[-1], elements, own):
            blocks[-1].append(at)
        else:
            blocks.append([at])
    return blocks


def is_light(color: str) -> bool:
    return bool(luminance(rgb(color)) > _MIDDLE_TONE)


def _joins(at: int, block: Sequence[int], elements: Sequence[Element], own: Mapping[int, int]) -> bool:
    group, members = group_of(elements[at].content), {each: elements[each] for each in (*block, at)}
    if elements[at].label == UNDERLAY or not group or group != group_of(elements[block[0]].content):
        return False
    # No backing suits both a light ink and a dark one.
    bare = (element.content for each, element in members.items() if each not in own)
    inks = (content.color for content in bare if content.role not in ("button", "badge"))
    if len({is_light(ink) for ink in inks if ink}) > 1:
        return False
    *others, box = (elements[own.get(each, each)].box for each in members)
    em = max(element.content.font_size or element.box.height for element in members.values())
    return 0 <= min(map(box.gap, others)) <= _TOGETHER * em
