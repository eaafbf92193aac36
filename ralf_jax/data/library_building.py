"""Builds a library straight from a source of posters, with no data set in between."""

from pathlib import Path

import numpy as np

from ralf_jax.data.plan import Options, Plan, resumable
from ralf_jax.data.records import layouts_of
from ralf_jax.errors import InputError
from ralf_jax.folders import check_replaceable
from ralf_jax.layout.layouts import concatenate
from ralf_jax.retrieval.library import Library
from ralf_jax.sources.published import UNANNOTATED

LIBRARY_SLOTS = 32  # a reference may have more elements than a model can place


def build_library(plan: Plan, options: Options, out: Path) -> Library:
    """From the plan's train split: held-out posters stay out of what a model is shown."""
    check_replaceable(out, "library")
    annotated = [jobs for split, jobs in plan.jobs.items() if jobs and split != UNANNOTATED]
    if not annotated:
        raise InputError(f"{options.sources[0]}: annotations: there are none, and a library holds layouts")
    perception = plan.perception or options.perception
    plan = Plan(plan.labels, {"train": plan.jobs.get("train") or annotated[0]}, plan.files)
    with resumable(plan, options, out) as progress:
        entries = [
            (example["id"], example["group"], example["key"], layouts_of(example, options.slots).take([0]))
            for example in progress.examples("train", plan.jobs["train"])
        ]
        ids, groups, keys, layouts = zip(*entries, strict=True)
        library = Library(ids, groups, np.stack(keys), concatenate(layouts), plan.labels, perception)
        library.save(out)
    return library
