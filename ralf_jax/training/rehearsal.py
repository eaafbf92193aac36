"""Layouts that keep a fine-tuned model from forgetting the labels that its new posters lack.

The starting model adds such elements, a logo or a button, to copies of the posters. The posters' own boxes
stay, so a brief with a logo still gets their style.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Int
from tqdm import trange

from ralf_jax.data.dataset import Split
from ralf_jax.data.pipeline import Rehearsal
from ralf_jax.decoding.rules import PAPER_CANVAS, Rules, rules_of
from ralf_jax.decoding.sampler import Sampling
from ralf_jax.evaluation.sampling import to_layouts
from ralf_jax.generators.model import Model
from ralf_jax.layout.conditions import Condition, importance
from ralf_jax.layout.element import UNDERLAY
from ralf_jax.layout.layouts import Layout, concatenate, stack
from ralf_jax.layout.relations import COVERS, true_relations
from ralf_jax.models.inputs import Inputs
from ralf_jax.retrieval.library import Library
from ralf_jax.training.warm_start import label_sources

DRAWN = 1024
_BATCH = 32


class _Addition(NamedTuple):
    """Elements to add to a poster. Their boxes are for the model to choose."""

    elements: Layout
    covers: Bool[np.ndarray, "n n"]  # i is the underlay of j


def no_rehearsal(slots: int) -> Rehearsal:
    return Rehearsal(np.zeros(DRAWN, np.int32), Layout.empty(DRAWN, slots))


def rehearse(model: Model, library: Library | None, split: Split, seed: int) -> Rehearsal:
    """`library` is the model's own, whose layouts say what to add. Without one, it is one of each label."""
    lacking = sorted(set(range(len(split.labels))) - set(np.unique(split.layouts.labels).tolist()))
    lacking = [label for label in lacking if split.labels[label] in model.labels]
    if not lacking:
        return no_rehearsal(model.config.slots)
    rng, k = np.random.default_rng(seed), model.config.neighbours
    records = np.resize(rng.permutation(np.flatnonzero(split.counts)), DRAWN).astype(np.int32)
    one_of_each = Layout.of(lacking, np.zeros((len(lacking), 4)))
    additions = [_Addition(one_of_each, np.zeros((len(lacking),) * 2, bool))] * DRAWN
    references, rows = Layout.empty(1, 1), np.full((DRAWN, k), -1)
    if library is not None:
        examples = library.layouts.relabelled(library.labels, split.labels)
        if len(useful := np.flatnonzero(np.isin(examples.labels, lacking).any(-1))):
            chosen = rng.choice(useful, DRAWN)
            additions = [_addition(examples.take(row), lacking, split.labels) for row in chosen]
            references, rows = library.layouts, library.search(library.keys[chosen], k)
    parts = []
    for start in trange(0, DRAWN, _BATCH, desc="rehearsing the labels that the posters lack", leave=False):
        part, key = slice(start, start + _BATCH), jax.random.fold_in(jax.random.key(seed), start)
        neighbours = model.neighbours(references, rows[part]), rows[part] >= 0
        parts.append(_added(model, split, records[part], additions[part], neighbours, key))
    return Rehearsal(records, concatenate(parts))


def _addition(example: Layout, lacking: Sequence[int], labels: Sequence[str]) -> _Addition:
    """The example's elements of those labels. An underlay that holds just one element brings it along."""
    example = example.take(example.present)
    wanted = np.isin(example.labels, lacking)
    underlay = np.array([labels[label] == UNDERLAY for label in example.labels])
    covers = true_relations(example.boxes)[..., COVERS] & (underlay & wanted)[:, None] & ~underlay
    covers &= covers.sum(1, keepdims=True) == 1
    wanted |= covers.any(0)
    return _Addition(example.take(wanted), covers[wanted][:, wanted])


def _added(
    model: Model,
    split: Split,
    records: Int[np.ndarray, " n"],
    additions: Sequence[_Addition],
    neighbours: tuple[np.ndarray, np.ndarray],
    key: jax.Array,
) -> Layout:
    """Each record's layout with its addition; an empty one where the model found no room."""
    posed = [_pose(model, split, *each) for each in zip(records, additions, strict=True)]
    layouts, conditions, slots = zip(*posed, strict=True)
    inputs = Inputs(split.images_of(records, model.config.image), *neighbours, stack(conditions))
    rules, keys = stack([_tidy(each) for each in conditions]), jax.random.split(key, (len(records), 1))
    samples = model.sample(inputs, rules, keys, Sampling())
    boxes = to_layouts(samples.labels[:, 0], samples.boxes[:, 0]).boxes
    return stack(
        [
            layout._replace(boxes=placed[slot]) if valid else Layout.empty(len(slot))
            for layout, placed, slot, valid in zip(layouts, boxes, slots, samples.valid[:, 0], strict=True)
        ]
    )


def _pose(
    model: Model, split: Split, record: int, addition: _Addition
) -> tuple[Layout, Condition, Int[np.ndarray, " slots"]]:
    """The poster's elements and then the added ones; a condition that pins the former; each one's slot."""
    slots, own = model.config.slots, split.layouts.take(split.starts[record])
    own = own.take(own.present)
    joined = concatenate([own, addition.elements]).take(slice(slots))
    pins, count = len(own.labels), len(joined.labels)
    labels = label_sources(model.labels, split.labels)[joined.labels]
    covers = np.pad(addition.covers, (pins, 0))[:count, :count]

    def condition(order: Sequence[int]) -> Condition:
        found = Condition.blank(slots, split.sizes[record, 0] / split.sizes[record, 1], add_more=False)
        found.labels[:count], found.lengths[:count] = labels[order], joined.lengths[order]
        found.importance[:count] = importance([model.labels[label] for label in labels])[order]
        found.has_box[:count] = found.has_size[:count] = np.less(order, pins)
        found.boxes[:count] = joined.boxes[order] * found.has_box[:count, None]
        found.relations[:count, :count, COVERS] = covers[order][:, order]
        return found

    order = model.trained_on.order(condition(list(range(count))), model.labels)
    padded = Layout.of(joined.labels, joined.boxes, joined.lengths, slots)
    return padded, condition(order), np.r_[np.argsort(order), count:slots]


def _tidy(condition: Condition) -> Rules:
    """What is added stays on the canvas and overlaps nothing, as in a brief."""
    rules, free = rules_of(condition), ~condition.has_box
    rules.start[free] = rules.end[free] = [[0, extent] for extent in PAPER_CANVAS]
    return rules._replace(apart=np.asarray(True))
