"""Real posters with their boxes: a COCO file, or a folder as a labelling tool exports it.

A file with no annotations at all is a split of bare canvases.
"""

import os
from collections import Counter
from pathlib import Path

import numpy as np

from ralf_jax.data.builder import PosterBuilder
from ralf_jax.data.plan import BuildPlan, Options
from ralf_jax.data.posters import plan_posters
from ralf_jax.errors import InputError
from ralf_jax.files.folders import file_digest
from ralf_jax.sources.archive import FLAT, PSD, users_files
from ralf_jax.sources.benchmarks.published import UNANNOTATED
from ralf_jax.sources.coco import CocoPoster, read_coco
from ralf_jax.sources.exports import find_exports
from ralf_jax.sources.photos import read_photo
from ralf_jax.sources.poster import Poster
from ralf_jax.sources.skipping import BAD_PICTURES, skip, skipping


class RalfCoco(PosterBuilder):
    @classmethod
    def plan(cls, options: Options) -> BuildPlan:
        if len(options.sources) != 1:
            raise InputError("--from: name one COCO file, or one folder that a labelling tool exported")
        source, dropped = options.sources[0], Counter[str]()
        files, home = (
            (find_exports(source), source) if source.is_dir() else ({source: "train"}, source.parent)
        )
        if not files:
            raise InputError(
                f"{source}: holds no COCO file; export it in that format, or name the file itself"
            )
        splits: dict[str, list[Poster]] = {}
        listed: set[Path] = set()
        for file, split in files.items():
            coco = read_coco(file, dropped)
            if coco.labels and split == UNANNOTATED:
                raise InputError(f"{file}: annotations: should be empty, since its images are bare canvases")
            for poster in coco.posters:
                listed.add(poster.image.resolve())
                with skipping(dropped, BAD_PICTURES):
                    splits.setdefault(split if coco.labels else UNANNOTATED, []).append(_poster(poster, home))
        others = listed | {folder.resolve() for folder in options.saliency_maps}
        for file in users_files(source) if source.is_dir() else ():
            if file.suffix.lower() in (*FLAT, *PSD) and others.isdisjoint(
                [file.resolve(), *file.resolve().parents]
            ):
                skip(
                    dropped, "pictures that are not listed", f"{file}: no COCO file has a usable entry for it"
                )
        return plan_posters(splits, source, options, dropped)


def _poster(poster: CocoPoster, home: Path) -> Poster:
    size = poster.size or read_photo(poster.image).image.size
    starts, sizes = poster.boxes[:, :2], poster.boxes[:, 2:]
    edges = np.concatenate([starts, starts + sizes], -1) / np.tile(size, 2)
    name = Path(os.path.relpath(poster.image, home)).as_posix()
    # Roboflow names its augmented copies of one picture ORIGINAL.rf.HASH.jpg.
    group = poster.image.name.rpartition(".rf.")[0]
    return Poster(
        name, poster.image, size, poster.labels, edges, content=file_digest(poster.image), group=group
    )
