"""A team's past work: a folder of finished posters and layered designs, with no annotations.

What is found in each file is kept in the user's cache under the hash of its bytes, so no file is read twice.
"""

import io
import json
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ralf_jax.errors import InputError
from ralf_jax.files.cache import Cache, cache_folder
from ralf_jax.files.folders import KINDS, LITTER, file_digest, read_manifest, write_file
from ralf_jax.layout.element import TEXT
from ralf_jax.sources.design_json import linked_files
from ralf_jax.sources.designs import DesignRef, list_designs
from ralf_jax.sources.drawing import render
from ralf_jax.sources.exports import is_coco
from ralf_jax.sources.photos import SUFFIXES, find_photos, read_photo
from ralf_jax.sources.poster import Poster
from ralf_jax.sources.skipping import skip, skipping
from ralf_jax.sources.split import SplitDesign, split
from ralf_jax.vision.text_detection import find_text, require_engine

FLAT, PSD, CRELLO = SUFFIXES, (".psd", ".psb"), (".parquet", ".json")
PREVIEW = 256  # pixels

_SKIPPED = "files that were skipped"


def find_files(source: Path, suffixes: Collection[str], dropped: Counter[str]) -> list[Path]:
    """`source` itself, or the files under it, with each layered design in place of its flat export."""
    found, files = [source] if source.is_file() else users_files(source), []
    wanted = [file for file in found if file.suffix.lower() in suffixes]
    if not wanted:
        raise InputError(f"{source}: holds no file that ends in {', '.join(suffixes)}")
    layered = {str(file.with_suffix("")).casefold(): file for file in wanted if file.suffix.lower() in PSD}
    for file in found:
        suffix, design = file.suffix.lower(), layered.get(str(file.with_suffix("")).casefold())
        if file.is_dir():
            skip(dropped, "linked folders", f"{file}: a link to a folder is not followed")
        elif suffix == ".json" and is_coco(file):
            skip(dropped, "COCO files", f"{file}: its boxes are not used; build from that file to use them")
        elif suffix not in suffixes:
            skip(dropped, "files of other types", f"{file}: is not of a type that is read here")
        elif suffix in FLAT and design:
            skip(dropped, "exports of a layered design", f"{file}: {design.name} is read in its place")
        else:
            files.append(file)
    return files


def users_files(folder: Path) -> list[Path]:
    """Files of every type, and links to folders, without what is hidden, the system's or ours.

    A library or data set that was built into the folder is no poster, though its sheets have text.
    """
    ours = [
        file.parent for kind in KINDS for file in folder.glob(f"*/**/{kind}.json") if _is_manifest(file, kind)
    ]
    entries = list(folder.rglob("[!.]*"))
    found = find_photos(folder, {entry.suffix.lower() for entry in entries})
    found += [entry for entry in entries if entry.is_symlink() and entry.is_dir()]
    return [f for f in found if f.name not in LITTER and not any(f.is_relative_to(each) for each in ours)]


def _is_manifest(file: Path, kind: str) -> bool:
    try:
        return bool(read_manifest(file.parent, kind))
    except InputError:
        return False


def read_archive(source: Path, files: Sequence[Path], dropped: Counter[str]) -> list[Poster]:
    """A file or layer that is of no use is named, and counted in `dropped`."""
    if any(file.suffix.lower() in FLAT for file in files):
        require_engine()  # or its absence would be blamed on each file
    posters, seen, cache = [], dict[str, Path](), Cache(cache_folder("archive"), __file__)
    items: list[tuple[str, Path | DesignRef, str]] = []
    for file in tqdm(sorted(files, key=lambda file: (len(file.name), file)), "listing", leave=False, delay=1):
        name = file.name if file == source else file.relative_to(source).as_posix()
        with skipping(dropped, _SKIPPED):
            if (content := _content(file)) in seen:
                skip(dropped, "duplicates", f"{file}: is a copy of {seen[content]}")
            elif file.suffix.lower() in FLAT:
                items.append((name, file, content))
            else:
                for ref in list_designs(file):
                    part = "" if ref.index is None else f"#{ref.index}"
                    items.append((name + part, ref, content + part))
            seen.setdefault(content, file)
    for name, item, content in tqdm(sorted(items, key=lambda each: each[0]), "reading", leave=False, delay=1):
        with skipping(dropped, _SKIPPED):
            posters.append(_poster(name, item, content, cache, dropped))
    if not posters:
        raise InputError(f"{source}: no poster with any element was found")
    return posters


def _content(file: Path) -> str:
    linked = linked_files(file) if file.suffix.lower() == ".json" else []
    return "".join(file_digest(each) for each in (file, *linked))


def _poster(name: str, item: Path | DesignRef, content: str, cache: Cache, dropped: Counter[str]) -> Poster:
    note, preview = cache.path(content, ".json"), cache.path(content, ".jpg")
    if not (note.exists() and preview.exists()):
        write_file(note, json.dumps(_look(item, preview)).encode())
    size, labels, edges, lost = json.loads(note.read_bytes())
    for cause, layer in lost:
        skip(dropped, cause, f"{item}: layer {layer!r}: shows nothing on the canvas")
    if not labels:
        raise InputError(f"{item}: no {'text' if isinstance(item, Path) else 'element'} was found in it")
    # The artboards of one file are mostly one poster in several sizes.
    is_artboard = isinstance(item, DesignRef) and item.index is not None and item.file.suffix.lower() in PSD
    group = name.rpartition("#")[0] if is_artboard else ""
    return Poster(
        name, item, tuple(size), labels, np.array(edges), content=content, preview=preview, group=group
    )


def _look(item: Path | DesignRef, preview: Path) -> tuple[Any, ...]:
    if isinstance(item, Path):
        image = read_photo(item).image
        size, edges = image.size, find_text(image)
        labels, lost = [TEXT] * len(edges), []
    else:
        parts = split(item.open())
        lost = _lost(parts)
        size, image = parts.design.size, render(parts.design, longest=PREVIEW)
        boxes = np.reshape([piece.box for piece in parts.elements], (-1, 4)) / np.tile(size, 2)
        labels, edges = (
            [piece.label for piece in parts.elements],
            np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]],
        )
    image.thumbnail((PREVIEW, PREVIEW))
    image.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=85)
    write_file(preview, jpeg.getvalue())
    return size, labels, edges.tolist(), lost


def _lost(parts: SplitDesign) -> list[tuple[str, str]]:
    """The cause and name of each visible layer that is in neither an element nor the canvas."""
    kept = {layer for piece in parts.elements for layer in piece.layers}
    kept |= {layer for layer in parts.ground if layer.type != "text" or layer.role}
    causes = {"text": "texts that are empty, covered or off the canvas"}
    return [
        (causes.get(layer.type, "other layers that are empty or off the canvas"), layer.name or layer.id)
        for layer in parts.design.layers
        if layer.type != "group" and layer.visible and layer.opacity > 0 and layer not in kept
    ]
