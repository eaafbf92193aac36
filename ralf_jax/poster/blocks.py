"""Sets a sample again as one block that fills its room, with the sample's alignment and logo's side.

The model has seen whole photos only. In a cleared room, and above all on a banner, its boxes come out small.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ralf_jax.layout.element import Align, Box, Element
from ralf_jax.poster.check import violations
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.search import Candidate, is_legible
from ralf_jax.poster.solve.problem import Problem
from ralf_jax.render.alignment import alignment
from ralf_jax.render.compose import SUBORDINATE
from ralf_jax.render.scene import ALONG

_LARGEST, _LEAST_BODY = (
    0.135,
    0.036,
)  # the headline's size and the others', over the root of the canvas's area
_BODY, _LOGO, _GAP, _GUTTER = 0.45, 0.95, 0.3, 0.6  # in sizes of the headline
_PADDING = 0.9, 0.5  # of a button, in sizes of its text
_LONG_LABEL = 10  # ems from which the text of a button may wrap
_SMALL_PRINT = 12  # pixels that later texts keep while the headline allows

Columns = tuple[tuple[int, ...], ...]  # indices of parts, from left to right and top to bottom


def padded(room: Box, size: Size) -> Box:
    """The room without a border of air, which a safe zone already gives."""
    unit = math.sqrt(size.width * size.height)
    across, down = (round(min(0.06 * unit, 0.12 * length)) for length in room[2:])
    left = room.left + across * (not 0 < size.safe[3] == room.left)
    top = room.top + down * (not 0 < size.safe[0] == room.top)
    right = room.right - across * (not 0 < size.safe[1] == size.width - room.right)
    bottom = room.bottom - down * (not 0 < size.safe[2] == size.height - room.bottom)
    return Box(left, top, right - left, bottom - top)


def blocks(problem: Problem, samples: Sequence[Candidate]) -> list[Candidate]:
    """Those that meet the brief. There are none if it has elements without content, which have no shape."""
    spec = problem.spec
    free = [at for at, p in enumerate(spec.parts) if not (p.box or p.near) and p.covers is None]
    shaped = (at in problem.texts or spec.parts[at].aspect or spec.parts[at].size for at in free)
    if not set(free) & set(problem.texts) or not all(shaped):
        return []
    found, seen = [], set()
    for sample in sorted(samples, key=lambda sample: -sample.likelihood):
        elements = sample.elements[: len(spec.parts)]
        headline = elements[next(iter(problem.texts))]
        above = [at for at in free if at not in problem.texts and elements[at].box.top <= headline.box.top]
        order = sorted(free, key=lambda at: (at not in above, at not in problem.texts))
        align = alignment(headline, elements, (spec.width, spec.height))
        for columns in _arrangements(problem, order):
            plan = columns, align if len(columns) == 1 else "left"
            if plan not in seen:
                seen.add(plan)
                block = _largest(problem, elements, *plan)
                if block and not violations(spec, block) and is_legible(problem, block):
                    found.append(sample._replace(elements=block))
    return found


def _arrangements(problem: Problem, order: Sequence[int]) -> Iterator[Columns]:
    """A stack. In a wide room, also with the logos, the buttons, or both beside the other texts."""
    yield (tuple(order),)
    room, parts = problem.spec.inside, problem.spec.parts
    if room.width < 2 * room.height:
        return
    logos = tuple(at for at in order if at not in problem.texts)
    words = tuple(at for at in problem.texts if at in order)
    buttons = tuple(at for at in words[1:] if any(part.covers == at for part in parts))
    plain = tuple(at for at in words if at not in buttons)
    plans: list[Columns] = [(words, logos)]
    if room.width > 4.2 * room.height:
        plans = [(logos, plain, buttons), (logos, *zip(plain), buttons)]
    elif room.width > 3.3 * room.height:
        plans.append((plain, logos + buttons))
    for columns in plans:
        yield tuple(column for column in columns if column)


def _largest(problem: Problem, elements: list[Element], columns: Columns, align: Align) -> list[Element]:
    most = max(_LARGEST * math.sqrt(problem.spec.width * problem.spec.height), problem.legible)
    sizes = np.geomspace(most, problem.legible, 64).tolist()
    first = bisect_left(sizes, True, key=lambda size: bool(_set(problem, columns, align, size)))
    if first == len(sizes):
        return []
    boxes = _set(problem, columns, align, sizes[first])
    return [replace(e, box=boxes.get(at, e.box)) for at, e in enumerate(elements)]


def _set(problem: Problem, columns: Columns, align: Align, size: float) -> dict[int, Box]:
    """The boxes for a headline of this size, or none if they do not fit."""
    room, parts = problem.spec.inside, problem.spec.parts
    gutter, first_text = round(_GUTTER * size), min(at for c in columns for at in c if at in problem.texts)
    main = next(column for column in columns if first_text in column)
    shapes = {at: _shape(problem, at, size, room.width) for c in columns if c is not main for at in c}
    spare = room.width - sum(max(shapes[at][0] for at in c) + gutter for c in columns if c is not main)
    shapes |= {at: _shape(problem, at, size, spare) for at in main}
    if max(shapes[at][0] for at in main) > spare:
        return {}

    boxes: dict[int, Box] = {}
    left = room.left
    for column in columns:
        width = spare if column is main else max(shapes[at][0] for at in column)
        # Plain texts sit close; a logo or a button stands further off.
        apart = [at not in problem.texts or shapes[at][2] > 0 for at in column]
        gaps = [round(_GAP * size * (1.5 if a or b else 0.8)) for a, b in pairwise(apart)]
        height = sum(shapes[at][1] for at in column) + sum(gaps)
        if height > room.height:
            return {}
        top = room.top + (room.height - height) // 2
        is_last = column is not main and column is columns[-1]
        if is_last and column[0] not in problem.texts:  # a logo in the corner
            top = min(top, boxes[main[0]].top)
        for at, gap in zip(column, [*gaps, 0], strict=True):
            across, down, x, y = shapes[at]
            start = left + math.floor(ALONG["right" if is_last else align] * (width - across))
            boxes[at] = Box(start + x, top + y, across - 2 * x, down - 2 * y)
            boxes |= {i: Box(start, top, across, down) for i, part in enumerate(parts) if part.covers == at}
            top += down + gap
        left += width + gutter
    return boxes


def _shape(problem: Problem, at: int, headline: float, widest: float) -> tuple[float, float, int, int]:
    """A part's width and height with its underlay, and the underlay's padding on each axis."""
    part, size = problem.spec.parts[at], headline
    # One long word makes a headline small, which is no reason for the rest to shrink in step.
    body = max(_SMALL_PRINT, _LEAST_BODY * math.sqrt(problem.spec.width * problem.spec.height))
    if at != next(iter(problem.texts)):
        size = max(_BODY * headline, min(body, SUBORDINATE * headline), problem.legible)
    backed = any(other.covers == at for other in problem.spec.parts)
    x, y = (round(backed * pad * min(size, 0.6 * headline)) for pad in _PADDING)
    if part.size:
        width, height = part.size
    elif part.aspect:
        side = max(_LOGO * headline, 2 * min(body, headline))
        height = max(1, round(min(side / part.aspect**0.35, widest / part.aspect)))
        width = max(1, math.floor(height * part.aspect))
    else:
        wraps = [(math.ceil(w.width * size), math.ceil(w.height * size)) for w in problem.texts[at].wraps]
        if backed and problem.texts[at].length < _LONG_LABEL:
            wraps = wraps[:1]
        width, height = next((wrap for wrap in wraps if wrap[0] + 2 * x <= widest), wraps[0])
    return width + 2 * x, height + 2 * y, x, y
