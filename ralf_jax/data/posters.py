"""Real posters as records: the paper's filters, then erasing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from jaxtyping import Float

from ralf_jax.data.plan import Job, Options, Plan
from ralf_jax.data.records import Record
from ralf_jax.errors import InputError
from ralf_jax.layout.boxes import area, from_edges
from ralf_jax.layout.layouts import Layout
from ralf_jax.sources.photos import read_photo
from ralf_jax.vision.erasing import erase

MIN_AREA = 0.001


@dataclass(frozen=True)
class Poster:
    id: str
    image: Path
    size: tuple[int, int]  # as its annotations have it
    labels: Sequence[str]
    edges: Float[np.ndarray, "n 4"]  # fractions


def plan_posters(splits: Mapping[str, Sequence[Poster]], files: Sequence[Path], options: Options) -> Plan:
    """`files` are the annotation files."""
    dropped: Counter[str] = Counter()
    kept: dict[str, list[Poster]] = {split: [] for split in splits}
    labels: set[str] = set()
    for split, posters in splits.items():
        for poster in posters:
            poster = replace(poster, edges=poster.edges.clip(0, 1))
            large = area(poster.edges) > MIN_AREA
            dropped["elements too small"] += int((~large).sum())
            if not large.any():
                dropped["posters with no element"] += 1
            elif large.sum() > options.slots:
                dropped[f"posters with more than {options.slots} elements"] += 1
            else:
                kept[split].append(poster)
                labels.update(name for name, is_large in zip(poster.labels, large, strict=True) if is_large)
    if not labels:
        causes = ", ".join(f"{count} {cause}" for cause, count in (+dropped).items())
        raise InputError(f"{files[0]}: has no usable poster ({causes})")

    names, rng = tuple(sorted(labels)), np.random.default_rng(options.seed)
    jobs: dict[str, list[Job]] = {split: [] for split in splits}
    for split, posters in kept.items():
        for poster in posters:
            others = (posters[row].edges for row in rng.integers(len(posters), size=options.decoys))
            decoys = np.reshape([rng.choice(edges) for edges in others], (-1, 4))
            jobs[split].append(partial(_record, poster, names, decoys, options))
    return Plan(names, jobs, [*files, *(p.image for posters in kept.values() for p in posters)], +dropped)


def _record(
    poster: Poster, labels: Sequence[str], decoys: Float[np.ndarray, "n 4"], options: Options
) -> Record:
    photo = read_photo(poster.image)
    image, (width, height) = photo.image, poster.size
    if abs(np.log(image.width / image.height * height / width)) > 0.05:
        raise InputError(
            f"{poster.image}: size: it is {image.width}x{image.height} when upright, "
            f"but its boxes are for {width}x{height}"
        )
    if options.erase:  # elements too small to keep are erased too
        percept = options.perception(erase(image, np.concatenate([poster.edges, decoys])))
    else:
        percept = options.perception(image, photo.mask)
    areas = area(poster.edges)
    order = [index for index in np.argsort(-areas, kind="stable") if areas[index] > MIN_AREA]  # by importance
    layout = Layout.of(
        [labels.index(poster.labels[index]) for index in order], from_edges(poster.edges[order])
    )
    return Record(poster.id, poster.id, image.size, percept, [layout])
