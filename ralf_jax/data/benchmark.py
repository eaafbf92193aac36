"""PKU and CGL as the paper has them: all of a copy's posters pooled, filtered, and split by RALF's lists."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ralf_jax.data.plan import BuildPlan, Options
from ralf_jax.data.posters import plan_posters, unusable
from ralf_jax.errors import InputError
from ralf_jax.sources.benchmarks.published import STEMS, UNANNOTATED, download_lists, read_splits
from ralf_jax.sources.parquet import locate
from ralf_jax.sources.poster import Pool, Poster

MAX_OVERSHOOT = 0.005


def plan_benchmark(
    name: str, hub_name: str, read: Callable[[Path], Pool], labels: tuple[str, ...], options: Options
) -> BuildPlan:
    if len(options.sources) != 1:
        raise InputError(f"--from: name one folder, or the hub's copy, {hub_name}")
    if options.splits:  # before a download of gigabytes
        read_splits(options.splits)
    source = locate(options.sources[0], hub_name)
    pool = read(source)
    folder = options.splits or download_lists(name, "splits")
    lists, dropped = read_splits(folder), pool.dropped

    # Posters keep the source's order, so that a parquet file is read from front to back.
    splits: dict[str, list[Poster]] = {split: [] for split in STEMS}
    owners = {(stem, split == UNANNOTATED): split for split, stems in lists.items() for stem in stems}
    seen = set()
    for poster in map(_unreversed, (*pool.posters, *pool.canvases)):
        key = poster.id, poster.size is None
        kind = "canvases" if poster.size is None else "posters"
        if key in seen:
            dropped[f"{kind} that repeat an id"] += 1
        elif (np.abs(poster.edges - 0.5) > 0.5 + MAX_OVERSHOOT).any():
            dropped["posters with a box off the canvas"] += 1
        elif key not in owners:
            if poster.size is None or not unusable(poster, options.slots, dropped):
                dropped[f"{kind} in no split list"] += 1
        elif poster.image or poster.erased:
            splits[owners[key]].append(poster)
        else:
            dropped[f"{kind} whose image is missing"] += 1
        seen.add(key)
    dropped["listed ids that the source lacks"] += len(owners.keys() - seen)
    if not any(splits.values()):
        causes = ", ".join(f"{count} {cause}" for cause, count in (+dropped).items())
        raise InputError(f"{source}: holds no picture that the lists in {folder} name ({causes})")

    plan = plan_posters(splits, source, options, dropped, labels)
    notes = {**plan.notes, "copy": pool.copy, "listed": {split: len(ids) for split, ids in lists.items()}}
    return replace(plan, notes=notes)


def _unreversed(poster: Poster) -> Poster:
    """Some boxes were drawn from right to left, or from the bottom up."""
    return replace(poster, edges=np.sort(poster.edges.reshape(-1, 2, 2), axis=1).reshape(-1, 4))
