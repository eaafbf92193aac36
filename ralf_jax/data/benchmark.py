"""PKU and CGL as the paper has them: all of a copy's posters pooled, filtered, and split by RALF's lists."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ralf_jax.data.plan import BuildPlan, Options, PictureError
from ralf_jax.data.posters import plan_posters, unusable
from ralf_jax.data.records import Record
from ralf_jax.errors import InputError
from ralf_jax.sources.benchmarks.published import STEMS, UNANNOTATED, download_lists, read_splits
from ralf_jax.sources.benchmarks.released import ReleasedPoster, is_released, read_released
from ralf_jax.sources.parquet import find_shards, locate
from ralf_jax.sources.pictures import read_picture
from ralf_jax.sources.poster import Pool, Poster
from ralf_jax.vision.perception import GIVEN_MAPS, Perception

MAX_OVERSHOOT = 0.005


def plan_benchmark(
    name: str, hub_name: str, read: Callable[[Path], Pool], labels: tuple[str, ...], options: Options
) -> BuildPlan:
    if len(options.sources) != 1:
        raise InputError(f"--from: name one folder, or the hub's copy, {hub_name}")
    if options.splits:  # before a download of gigabytes
        read_splits(options.splits)
    source = locate(options.sources[0], hub_name)
    if (shards := find_shards(source)) and is_released(shards[0]):
        return _plan_released(shards[0].parent, labels, options)
    pool = read(source)
    folder = options.splits or download_lists(name, "splits")
    lists, dropped = read_splits(folder), pool.dropped

    # Posters keep the source's order, so that a parquet file is read from front to back.
    splits: dict[str, list[Poster]] = {split: [] for split in STEMS}
    owners = {(stem, split == UNANNOTATED): split for split, stems in lists.items() for stem in stems}
    seen = set()
    for poster in map(_unreversed, (*pool.posters, *pool.canvases)):
        if not pool.reuses_ids and (poster.id, True) in owners:  # whatever annotations this copy gives it
            poster = Poster(poster.id, poster.image or poster.erased, maps=poster.maps)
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


def _plan_released(folder: Path, labels: tuple[str, ...], options: Options) -> BuildPlan:
    """The authors' own parquet files are filtered, erased and split already, so nothing is done again."""
    if options.eraser or options.decoys or options.saliency_maps:
        raise InputError(f"{folder}: has no originals, so takes no --eraser, --decoys or --saliency-maps")
    splits, perception = read_released(folder, labels), options.perception
    if options.prefer_maps and not perception.reads_maps:
        perception = replace(perception, saliency=GIVEN_MAPS)
    most = max((len(each.layout.labels) for posters in splits.values() for each in posters), default=0)
    if most > options.slots:
        raise InputError(f"--slots: {folder} has layouts of {most} elements")
    jobs = {
        split: [partial(_released_record, poster, split != UNANNOTATED, perception) for poster in posters]
        for split, posters in splits.items()
    }
    return BuildPlan(
        labels, jobs, perception=perception, notes={"eraser": "given", "decoys": 0, "copy": "released"}
    )


def _released_record(poster: ReleasedPoster, is_annotated: bool, perception: Perception) -> Record:
    try:
        canvas, saliency = read_picture(poster.image).image, read_picture(poster.saliency).image
    except InputError as error:
        raise PictureError(str(error)) from None
    group, layouts = (poster.id, [poster.layout]) if is_annotated else (f"{UNANNOTATED}/{poster.id}", [])
    return Record(poster.id, group, canvas.size, perception(canvas, maps=[saliency.convert("L")]), layouts)


def _unreversed(poster: Poster) -> Poster:
    """Some boxes were drawn from right to left, or from the bottom up."""
    return replace(poster, edges=np.sort(poster.edges.reshape(-1, 2, 2), axis=1).reshape(-1, 4))
