"""Layouts that keep a fine-tuned model from forgetting the labels that its new posters lack.

The starting model draws them on the new canvases, and they are mixed in with the posters.
"""

from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Bool, Int
from tqdm import trange

from ralf_jax.data.dataset import Split
from ralf_jax.data.pipeline import Rehearsal
from ralf_jax.data.tasks import pose
from ralf_jax.decoding.rules import PAPER_CANVAS, Rules, rules_of
from ralf_jax.decoding.sampler import Sampling
from ralf_jax.evaluation.sampling import to_layouts
from ralf_jax.generators.model import Model
from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import EMPTY, Layout, concatenate, stack
from ralf_jax.models.inputs import Inputs
from ralf_jax.retrieval.library import Library

DRAWN = 1024
_BATCH = 32


def no_rehearsal(slots: int) -> Rehearsal:
    return Rehearsal(np.zeros(DRAWN, np.int32), Layout.empty(DRAWN, slots))


def rehearse(model: Model, library: Library | None, split: Split, seed: int) -> Rehearsal:
    """`library` is the model's own, whose layouts say what to ask for. Without one, the model chooses."""
    shown = {split.labels[label] for label in np.unique(split.layouts.labels[split.layouts.present])}
    lacking = [name for name in model.labels if name in split.labels and name not in shown]
    if not lacking:
        return no_rehearsal(model.config.slots)
    rng = np.random.default_rng(seed)
    records = np.resize(rng.permutation(np.flatnonzero(split.counts)), DRAWN).astype(np.int32)
    parts = [
        _draw(model, library, lacking, split, records[start : start + _BATCH], rng)
        for start in trange(0, DRAWN, _BATCH, desc=f"rehearsing {', '.join(lacking)}", leave=False)
    ]
    return Rehearsal(records, concatenate(parts).relabelled(model.labels, split.labels))


def _draw(
    model: Model,
    library: Library | None,
    lacking: Sequence[str],
    split: Split,
    records: Int[np.ndarray, " n"],
    rng: np.random.Generator,
) -> Layout:
    """One layout on each record's canvas; an empty one where it is of no use."""
    config, count = model.config, len(records)
    aspects = split.sizes[records, 0] / split.sizes[records, 1]
    conditions = [Condition.blank(config.slots, aspect) for aspect in aspects]
    rows, references = np.full((count, config.neighbours), -1), Layout.empty(1, 1)
    if library is not None and (useful := _shows(library.layouts, model.labels, lacking)).any():
        examples = rng.choice(np.flatnonzero(useful), count)
        rows, references = library.search(library.keys[examples], config.neighbours), library.layouts
        conditions = [
            pose("labels", references.take(example), model.labels, aspect, model.trained_on.paper_order, rng)[
                0
            ]
            for example, aspect in zip(examples, aspects, strict=True)
        ]
    asked = stack(conditions)
    inputs = Inputs(
        split.images_of(records, config.image), model.neighbours(references, rows), rows >= 0, asked
    )
    keys = jax.random.split(jax.random.key(rng.integers(2**31)), (count, 1))
    samples = model.sample(inputs, stack([_tidy(each) for each in conditions]), keys, Sampling())
    layouts = to_layouts(samples.labels[:, 0], samples.boxes[:, 0])._replace(lengths=asked.lengths)
    kept = samples.valid[:, 0] & _shows(layouts, model.labels, lacking)
    return layouts._replace(labels=np.where(kept[:, None], layouts.labels, EMPTY))


def _shows(layouts: Layout, labels: Sequence[str], wanted: Sequence[str]) -> Bool[np.ndarray, " n"]:
    return np.isin(layouts.labels, [labels.index(name) for name in wanted]).max(-1)


def _tidy(condition: Condition) -> Rules:
    """On the canvas and without overlaps, as in a brief."""
    rules = rules_of(condition)
    rules.start[:] = rules.end[:] = [[0, extent] for extent in PAPER_CANVAS]
    return rules._replace(apart=np.asarray(True))
