"""Real posters with their boxes: a COCO file, or a folder with train.json, val.json and test.json.

A file with no annotations at all is a split of bare canvases.
"""

import os
from pathlib import Path

import numpy as np

from ralf_jax.data.builder import PosterBuilder
from ralf_jax.data.plan import Options, Plan
from ralf_jax.data.posters import plan_posters
from ralf_jax.errors import InputError
from ralf_jax.sources.benchmarks.published import UNANNOTATED
from ralf_jax.sources.coco import read_coco
from ralf_jax.sources.photos import read_photo
from ralf_jax.sources.poster import Poster

SPLITS = ("train", "val", "test", UNANNOTATED)


class RalfCoco(PosterBuilder):
    @classmethod
    def plan(cls, options: Options) -> Plan:
        if len(options.sources) != 1:
            raise InputError(
                "--from: name one COCO file, or one folder with train.json, val.json and test.json"
            )
        source = options.sources[0]
        files = {"train": source}
        if source.is_dir():
            found = {file.name.lower(): file for file in source.iterdir()}
            files = {split: found[f"{split}.json"] for split in SPLITS if f"{split}.json" in found}
            if not files:
                raise InputError(
                    f"{source}: holds no train.json, val.json or test.json; name the COCO file itself"
                )
        splits: dict[str, list[Poster]] = {}
        for split, file in files.items():
            posters = _posters(file)
            annotated = any(poster.labels for poster in posters)
            if annotated and split == UNANNOTATED:
                raise InputError(f"{file}: annotations: should be empty, since its images are bare canvases")
            splits.setdefault(split if annotated else UNANNOTATED, []).extend(posters)
        return plan_posters(splits, list(files.values()), options)


def _posters(file: Path) -> list[Poster]:
    posters = []
    for poster in read_coco(file).posters:
        size = poster.size or read_photo(poster.image).image.size
        starts, sizes = poster.boxes[:, :2], poster.boxes[:, 2:]
        edges = np.concatenate([starts, starts + sizes], -1) / np.tile(size, 2)
        name = Path(os.path.relpath(poster.image, file.parent)).as_posix()
        posters.append(Poster(name, poster.image, size, poster.labels, edges))
    return posters
