"""A team's past work: a folder of finished posters and layered designs, with no annotations.

What is found in each file is kept in the user's cache under the hash of its bytes, so no file is read twice.
"""

import io
import json
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ralf_jax.errors import InputError
from ralf_jax.files.cache import Cache, cache_folder
from ralf_jax.files.folders import KINDS, file_digest, read_manifest, write_file
from ralf_jax.layout.element import TEXT
from ralf_jax.sources.designs import DesignRef, list_designs
from ralf_jax.sources.drawing import render
from ralf_jax.sources.photos import SUFFIXES, find_photos, read_photo
from ralf_jax.sources.poster import Poster
from ralf_jax.sources.split import split
from ralf_jax.vision.text_detection import find_text, require_engine

FLAT, PSD, CRELLO = SUFFIXES, (".psd", ".psb"), (".parquet", ".json")
PREVIEW = 256  # pixels


def find_files(source: Path, suffixes: Collection[str]) -> list[Path]:
    """`source` itself, or the files under it, with each layered design in place of its flat export."""
    files = [source] if source.is_file() else _outside_results(source, find_photos(source, suffixes))
    if not files or files[0].suffix.lower() not in suffixes:
        raise InputError(f"{source}: holds no file that ends in {', '.join(suffixes)}")
    layered = {str(file.with_suffix("")).casefold() for file in files if file.suffix.lower() in PSD}
    return [
        f for f in files if f.suffix.lower() not in FLAT or str(f.with_suffix("")).casefold() not in layered
    ]


def _outside_results(source: Path, files: Sequence[Path]) -> list[Path]:
    """A library or data set that was built into the folder is no poster, though its sheets have text."""
    ours = [
        file.parent for kind in KINDS for file in source.glob(f"*/**/{kind}.json") if _is_manifest(file, kind)
    ]
    return [file for file in files if not any(file.is_relative_to(folder) for folder in ours)]


def _is_manifest(file: Path, kind: str) -> bool:
    try:
        return bool(read_manifest(file.parent, kind))
    except InputError:
        return False


def read_archive(source: Path, files: Sequence[Path], dropped: Counter[str]) -> list[Poster]:
    """A file that is of no use is named on standard error, and counted in `dropped`, as copies are."""
    if any(file.suffix.lower() in FLAT for file in files):
        require_engine()  # or its absence would be blamed on each file
    posters, seen, cache = [], set(), Cache(cache_folder("archive"), __file__)

    def skip(fault: object) -> None:
        tqdm.write(f"ralf: skipped {fault}", file=sys.stderr)
        dropped["files that were skipped"] += 1

    items: list[tuple[str, Path | DesignRef, str]] = []
    for file in tqdm(sorted(files, key=lambda file: (len(file.name), file)), "listing", leave=False, delay=1):
        name = file.name if file == source else file.relative_to(source).as_posix()
        try:
            if (digest := file_digest(file)) in seen:
                dropped["duplicates"] += 1
            elif file.suffix.lower() in FLAT:
                items.append((name, file, digest))
            else:
                for ref in list_designs(file):
                    part = "" if ref.index is None else f"#{ref.index}"
                    items.append((name + part, ref, digest + part))
            seen.add(digest)
        except InputError as error:
            skip(error)
    for name, item, digest in tqdm(sorted(items, key=lambda each: each[0]), "reading", leave=False, delay=1):
        try:
            posters.append(_poster(name, item, digest, cache))
        except InputError as error:
            skip(error)
    if not posters:
        raise InputError(f"{source}: no poster with any element was found")
    return posters


def _poster(name: str, item: Path | DesignRef, content: str, cache: Cache) -> Poster:
    note, preview = cache.path(content, ".json"), cache.path(content, ".jpg")
    if not (note.exists() and preview.exists()):
        write_file(note, json.dumps(_look(item, preview)).encode())
    size, labels, edges = json.loads(note.read_bytes())
    if not labels:
        raise InputError(f"{item}: no {'text' if isinstance(item, Path) else 'element'} was found in it")
    return Poster(name, item, tuple(size), labels, np.array(edges), content=content, preview=preview)


def _look(item: Path | DesignRef, preview: Path) -> tuple[Any, ...]:
    if isinstance(item, Path):
        image = read_photo(item).image
        size, edges = image.size, find_text(image)
        labels = [TEXT] * len(edges)
    else:
        parts = split(item.open())
        size, image = parts.design.size, render(parts.design, longest=PREVIEW)
        boxes = np.reshape([piece.box for piece in parts.elements], (-1, 4)) / np.tile(size, 2)
        labels, edges = (
            [piece.label for piece in parts.elements],
            np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]],
        )
    image.thumbnail((PREVIEW, PREVIEW))
    image.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=85)
    write_file(preview, jpeg.getvalue())
    return size, labels, edges.tolist()
