"""Hides part of a layout, to make the condition that a model is trained or tested on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool

from ralf_jax.layout.conditions import Condition, decoding_order, importance
from ralf_jax.layout.element import UNDERLAY
from ralf_jax.layout.layouts import Layout, canonical_order
from ralf_jax.layout.relations import COVERS, LARGER, OVERLAPS, paper_relations, regions, true_relations

NOISE = 0.01
_ALL_SIZED = 0.35  # of mixed conditions, as when typesetting has measured every block


class _Known(NamedTuple):
    listed: Bool[np.ndarray, " n"]
    sized: Bool[np.ndarray, " n"]
    pinned: Bool[np.ndarray, " n"]
    rough: Bool[np.ndarray, " n"]
    add_more: bool


def pose(
    task: str, layout: Layout, labels: Sequence[str], aspect: float, paper: bool, rng: np.random.Generator
) -> tuple[Condition, Layout]:
    """The condition, and the layout in the order that it is decoded.

    With `paper`, that is the true top-to-bottom order, and nothing is told beyond the task's own fields.
    """
    slots, layout = len(layout.labels), layout.take(layout.present)
    if paper:
        layout = layout.take(canonical_order(layout))
    names = [labels[label] for label in layout.labels]
    known = _mixed(names, rng) if task == "mixed" else _pattern(task, len(names), paper, rng)
    order = np.argsort(~known.listed, kind="stable")
    if not paper:
        order = np.array(decoding_order(names, known.pinned.tolist(), known.listed.tolist()))
    target, listed = layout.take(order), order[known.listed[order]]

    condition, count = Condition.blank(slots, aspect, known.add_more), len(listed)
    boxes = layout.boxes[listed]
    condition.labels[:count] = layout.labels[listed]
    condition.has_box[:count] = known.pinned[listed]
    condition.has_size[:count] = (known.sized | known.pinned)[listed]
    condition.has_rough[:count] = known.rough[listed]
    condition.boxes[:count, :2] = boxes[:, :2] * condition.has_box[:count, None]
    condition.boxes[:count, 2:] = boxes[:, 2:] * condition.has_size[:count, None]
    noisy = (boxes + rng.normal(0, NOISE, boxes.shape)).clip(0, 1)
    condition.rough[:count] = noisy * condition.has_rough[:count, None]
    if task == "relations":
        _relate(condition, boxes, paper_relations(boxes), max(1, count**2 // 10), rng)
    elif task == "mixed" and rng.random() < 0.35:
        _relate(condition, boxes, true_relations(boxes), int(rng.integers(1, 4)), rng)
    if not paper:
        ranks = np.zeros(len(names), int)
        ranks[known.listed] = importance([names[i] for i in np.flatnonzero(known.listed)])
        condition.importance[:count] = ranks[listed]
        if rng.random() < 0.75:
            condition.lengths[:count] = layout.lengths[listed] * (rng.random(count) < 0.93)
        if rng.random() < 0.75:
            _tie_underlays(condition, boxes, np.array([names[i] == UNDERLAY for i in listed], bool))
    return condition, Layout.of(*target, slots=slots)


def _pattern(task: str, count: int, paper: bool, rng: np.random.Generator) -> _Known:
    none, every = np.zeros(count, bool), np.ones(count, bool)
    if task == "completion":
        pinned = np.arange(count) == 0 if paper else rng.permutation(count) <= rng.integers(count)
        return _Known(pinned, none, pinned, none, add_more=True)
    return {
        "unconstrained": _Known(none, none, none, none, add_more=True),
        "labels": _Known(every, none, none, none, add_more=False),
        "sizes": _Known(every, every, none, none, add_more=False),
        "refinement": _Known(every, none, none, every, add_more=False),
        "relations": _Known(every, none, none, none, add_more=False),
    }[task]


def _mixed(names: Sequence[str], rng: np.random.Generator) -> _Known:
    """Like a brief: mostly labels, with a size, a pin or a rough box here and there."""
    count, add_more = len(names), bool(rng.random() < 0.2)
    sized, pinned, rough = rng.random((3, count)) < (rng.random((3, 1)) < 0.2) * rng.uniform(0.2, 0.6)
    sized |= rng.random() < _ALL_SIZED
    listed = np.ones(count, bool)
    if add_more:  # people list what matters most, and leave the rest
        share = {name: rng.integers(names.count(name) + 1) for name in sorted(set(names))}
        listed = pinned | (importance(names) < np.array([share[name] for name in names]))
    return _Known(listed, sized, pinned, rough & ~pinned, add_more)


def _relate(
    condition: Condition, boxes: np.ndarray, holds: np.ndarray, wanted: int, rng: np.random.Generator
) -> None:
    """Tells `wanted` of the n * n facts: a location and a size for each pair, and each element's third."""
    count = len(boxes)
    for fact in rng.permutation(count * count)[:wanted]:
        a, b = divmod(fact, count)
        if a == b:
            condition.regions[a] = regions(boxes)[a]
            continue
        kinds = np.arange(OVERLAPS + 1) if a < b else np.arange(LARGER, COVERS)
        a, b = min(a, b), max(a, b)
        condition.relations[a, b, rng.choice(kinds[holds[a, b, kinds]])] = True


def _tie_underlays(condition: Condition, boxes: np.ndarray, is_underlay: Bool[np.ndarray, " n"]) -> None:
    """An underlay that holds just one element is what a brief's `underlay: true` asks for."""
    if is_underlay.any():
        holds = true_relations(boxes)[..., COVERS] & is_underlay[:, None] & ~is_underlay
        condition.relations[: len(boxes), : len(boxes), COVERS] = holds & (holds.sum(1, keepdims=True) == 1)
