"""Builds a library straight from a source of posters, with no data set in between."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ralf_jax.data.archives import plan_archive
from ralf_jax.data.builder import find_builder
from ralf_jax.data.plan import Options, Plan, resumable
from ralf_jax.data.posters import layout_of
from ralf_jax.data.review import Review
from ralf_jax.errors import InputError
from ralf_jax.files.folders import file_digest, write_folder
from ralf_jax.layout.layouts import stack
from ralf_jax.retrieval.library import Library
from ralf_jax.sources.archive import CRELLO, FLAT, PSD
from ralf_jax.sources.benchmarks.published import UNANNOTATED
from ralf_jax.sources.poster import Poster

LIBRARY_SLOTS = 32  # a reference may have more elements than a model can place


class Built(NamedTuple):
    layouts: int
    embedded: int  # the rest were in the library already
    dropped: Counter[str]


def build_library(options: Options, labels: Sequence[str], out: Path) -> Built:
    """For a model with these `labels`, from the train split: held-out posters are never shown to it."""
    review, plan = Review(options, out, "library"), _plan(options, labels)
    posters, perception = plan.posters["train"], plan.perception or options.perception
    digests = [_digest(poster, (perception, plan.notes)) for poster in posters]
    earlier = Library.load(out) if (out / "library.json").exists() else None
    keys = dict(zip(earlier.digests, earlier.keys, strict=False)) if earlier else {}
    new = {digest: job for digest, job in zip(digests, plan.jobs["train"], strict=True) if digest not in keys}
    work = replace(plan, jobs={"train": list(new.values())}, notes={**plan.notes, "new": list(new)})
    with resumable(work, options, out) as progress:
        for digest, example in zip(new, progress.examples("train", work.jobs["train"]), strict=True):
            keys[digest] = example["key"]
        ids, found = [poster.id for poster in posters], np.stack([keys[digest] for digest in digests])
        layouts = stack([layout_of(poster, plan.labels, options.slots) for poster in posters])
        library = Library(ids, ids, found, layouts, plan.labels, perception, digests)
        manifest = library.manifest
        with write_folder(out, "library", manifest) as draft:
            library.write_entries(draft)
            manifest |= review.write(plan, draft)
    return Built(len(library), len(new), plan.dropped)


def _plan(options: Options, labels: Sequence[str]) -> Plan:
    source = options.sources[0]
    names = [file.name.lower() for file in source.iterdir()] if source.is_dir() else []
    if source.suffix.lower() == ".json" or "train.json" in names:
        plan = find_builder("coco").plan(options)
    else:
        plan = plan_archive(options, (*FLAT, *PSD, *CRELLO), labels=labels)
    if unknown := [label for label in plan.labels if label not in labels]:
        raise InputError(
            f"{source}: categories: the model has no {unknown[0]!r}, only {', '.join(labels)}; "
            "rename it, or fine-tune a model on these labels and name that with --model"
        )
    annotated = [split for split, jobs in plan.jobs.items() if jobs and split != UNANNOTATED]
    if not annotated:
        raise InputError(f"{source}: annotations: there are none, and a library holds layouts")
    split = "train" if "train" in annotated else annotated[0]
    return replace(plan, jobs={"train": plan.jobs[split]}, posters={"train": plan.posters[split]})


def _digest(poster: Poster, settings: object) -> str:
    """Of all that a key depends on: the picture, what is erased from it, and how it is looked at."""
    boxes = sorted(poster.edges.round(3).tolist())
    content = poster.content or file_digest(poster.file)
    return hashlib.sha256(repr((content, boxes, settings)).encode()).hexdigest()[:24]
