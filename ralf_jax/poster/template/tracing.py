"""Reads an arrangement off one finished layout: which blocks flow together, and the room that they have."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ralf_jax.layout.element import ALONG, Align, Box, Element
from ralf_jax.poster.framing.divisions import seams
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.template import Area, AreaBlock, Arrangement, pixels
from ralf_jax.typeset.packing import GUTTER
from ralf_jax.typeset.style import Style

_SAME_EDGE = 0.012  # of the canvas's width
_STACKED = 3.5  # gaps: blocks this close, one above the other, flow as one


class Placed(NamedTuple):
    """A block of a finished layout."""

    members: Sequence[Element]  # in reading order, without their underlays
    box: Box
    align: Align
    widest: float = math.inf  # that it may become

    def has(self, role: str) -> bool:
        return any(member.content.role == role for member in self.members)

    @property
    def is_row(self) -> bool:
        """Members other than a price's own stand side by side."""
        roles = {member.content.role for member in self.members}
        boxes = [member.box for member in self.members]
        is_level = all(a.top < b.bottom and b.top < a.bottom for a, b in pairwise(boxes))
        return len(boxes) > 1 and is_level and not roles <= {"price", "old_price", "badge"}


def trace(
    blocks: Sequence[Placed],
    fixed: Sequence[Element],
    frame: Box,
    area: Box,
    size: Size,
    style: Style,
    gap: int,
    fade: int,
    reserved: Sequence[Box] = (),
) -> Arrangement:
    """`fixed` are the elements that do not flow, `area` is inside the margins, and `gap` is the style's."""
    is_bleed = frame == Box(0, 0, *size[:2])
    taken = [each.box for each in blocks] + [each.box for each in fixed if each.content.role != "badge"]
    stage = _stage(taken, size, gap) if is_bleed else None
    across, down = seams(size, style)
    # A block that was dragged close to the frame must not take the seam for a wall at its side.
    seam = min((apart for each in blocks if (apart := frame.gap(each.box)) >= 0), default=math.inf)
    photo = stage or frame.grown(min(across, seam), min(down, seam))
    blocks = [part for block in blocks for part in _parted(block)]
    stacks = _stacks(blocks, [photo, *(each.box for each in fixed)], area, size, gap)
    boxes = [Box.around(each.box for each in stack) for stack in stacks]
    areas = []
    for at, stack in enumerate(stacks):
        others = [*boxes[:at], *boxes[at + 1 :], *(each.box for each in fixed), *reserved]
        walls = [photo, *(_kept_clear(box, boxes[at], gap) for box in others)]
        own, room = (
            boxes[at],
            _room(boxes[at], stack[0].align, min(each.widest for each in stack), walls, area),
        )
        anchor = _anchor(own, room, gap)
        boxes[at] = room  # the headline's grows first, and the others may borrow from it
        if at and area.bottom - own.bottom < gap and room.bottom - own.bottom < 1:
            anchor = "bottom"
        gaps = [0, *(max(0, round(b.box.top - a.box.bottom)) for a, b in pairwise(stack))]
        members = tuple(
            AreaBlock(elements=tuple(member.id for member in each.members), gap=above, row=each.is_row)
            for each, above in zip(stack, gaps, strict=True)
        )
        areas.append(Area(box=pixels(boxes[at]), align=stack[0].align, anchor=anchor, blocks=members))
    texts = [*(member for each in blocks for member in each.members), *fixed]
    return Arrangement(
        frame=pixels(frame),
        stage=stage and pixels(stage),
        fade=fade,
        areas=tuple(areas),
        boxes={each.id: pixels(each.box) for each in fixed},
        font_sizes={each.id: each.content.font_size for each in texts if each.content.font_size},
        dpi=size.dpi,
    )


def _parted(block: Placed) -> list[Placed]:
    """A badge that stands above the price stays there, also in the rows where it would fit beside it."""
    badges = [each for each in block.members if each.content.role == "badge"]
    rest = [each for each in block.members if each.content.role != "badge"]
    if (
        len(badges) != 1
        or not block.has("price")
        or any(each.box.top < badges[0].box.bottom for each in rest)
    ):
        return [block]
    left, _, right, bottom = block.box.edges
    below = Box.from_edges(left, min(each.box.top for each in rest), right, bottom)
    return [
        block._replace(members=badges, box=block.box._replace(height=badges[0].box.bottom - block.box.top)),
        block._replace(members=rest, box=below),
    ]


def _stacks(
    blocks: Sequence[Placed], walls: Sequence[Box], area: Box, size: Size, gap: int
) -> list[list[Placed]]:
    """The headline's first. Small print at the foot of the canvas stays there."""
    stacks: list[list[Placed]] = []
    for block in sorted(blocks, key=lambda each: each.box.top):
        is_foot = (
            all(m.content.role == "legal" for m in block.members) and area.bottom - block.box.bottom < gap
        )
        for stack in () if is_foot else stacks:
            last, along = stack[-1], ALONG[stack[0].align]
            miss = abs(last.box.left + along * last.box.width - block.box.left - along * block.box.width)
            both = Box.around([*(each.box for each in stack), block.box])
            between = [*walls, *(each.box for each in blocks if each is not block and each not in stack)]
            is_clear = all(both.gap(box) >= 0 or block.box.gap(box) < 0 for box in between)
            is_aligned = block.align == stack[0].align or len(block.members) == 1 or block.is_row
            if (
                is_clear
                and is_aligned
                and miss <= _SAME_EDGE * size.width
                and 0 <= block.box.top - last.box.bottom <= _STACKED * gap
            ):
                stack.append(block)
                break
        else:
            stacks.append([block])
    return sorted(stacks, key=lambda stack: not any(each.has("headline") for each in stack))


def _kept_clear(other: Box, box: Box, gap: int) -> Box:
    """With a gutter round it, or what the layout left if that is less."""
    apart = max(0, other.gap(box))
    return other.grown(*[min(round(GUTTER * gap), apart)] * 2)


def _room(box: Box, align: Align, widest: float, walls: Sequence[Box], area: Box) -> Box:
    """Grown sideways from the edge that it is aligned on, and then up and down, until it meets something."""
    left, right = _free(box, walls, area, 0)
    spare = max(0, math.floor(min(widest, area.width) - box.width))
    if align == "center":
        left = right = min(left, right, spare // 2)
    left, right = (0 if align == "left" else min(left, spare)), (0 if align == "right" else min(right, spare))
    wide = Box(box.left - left, box.top, box.width + left + right, box.height)
    up, down = _free(wide, walls, area, 1)
    return Box(wide.left, wide.top - up, wide.width, wide.height + up + down)


def _free(box: Box, walls: Sequence[Box], area: Box, axis: int) -> tuple[int, int]:
    """The room before and after it on one axis. A wall that it lies on does not count."""
    start, end, other = box[axis], box.edges[2 + axis], 1 - axis
    before, after = start - area[axis], area.edges[2 + axis] - end
    for wall in walls:
        is_level = wall[other] < box.edges[2 + other] - 0.5 and box[other] + 0.5 < wall.edges[2 + other]
        if is_level and wall.overlap(box).area < box.area / 2:
            if wall[axis] + wall[2 + axis] / 2 < (start + end) / 2:
                before = min(before, start - wall.edges[2 + axis])
            else:
                after = min(after, wall[axis] - end)
    return max(0, math.floor(before)), max(0, math.floor(after))


def _anchor(box: Box, room: Box, gap: int) -> str | int:
    above, below = box.top - room.top, room.bottom - box.bottom
    if abs(above - below) <= 1:
        return "middle"
    if min(above, below) < 1 and max(above, below) > 2 * gap:
        return "top" if above < below else "bottom"
    return math.ceil(box.top + box.height / 2)


def _stage(boxes: Sequence[Box], size: Size, gap: int) -> Box:
    """The largest band or column of the canvas that has none of these boxes."""
    canvas = Box(0, 0, *size[:2])
    found = []
    for axis in (0, 1):
        start = 0.0
        for first, last in [
            *sorted((box[axis] - gap, box.edges[2 + axis] + gap) for box in boxes),
            (canvas[2 + axis], 0),
        ]:
            edges = list(canvas.edges)
            edges[axis], edges[2 + axis] = start, first
            found += [Box.from_edges(*edges)] if first - start >= 1 else []
            start = max(start, last)
    return max(found, key=lambda box: box.area, default=canvas)
