"""Builds a library straight from a source of posters, with no data set in between."""

from pathlib import Path

import numpy as np

from ralf_jax.data.plan import Options, Plan, resumable
from ralf_jax.data.records import layouts_of
from ralf_jax.folders import check_replaceable
from ralf_jax.layout.layouts import concatenate
from ralf_jax.retrieval.library import Library

LIBRARY_SLOTS = 32  # a reference may have more elements than a model can place


def build_library(plan: Plan, options: Options, out: Path) -> Library:
    """From the plan's train split: held-out posters stay out of what a model is shown."""
    check_replaceable(out, "library")
    plan = Plan(plan.labels, {"train": plan.jobs.get("train") or next(iter(plan.jobs.values()))}, plan.files)
    with resumable(plan, options, out) as progress:
        entries = [
            (example["id"], example["group"], example["key"], layouts_of(example, options.slots).take([0]))
            for example in progress.examples("train", plan.jobs["train"])
        ]
        ids, groups, keys, layouts = zip(*entries, strict=True)
        library = Library(ids, groups, np.stack(keys), concatenate(layouts), plan.labels, options.perception)
        library.save(out)
    return library
