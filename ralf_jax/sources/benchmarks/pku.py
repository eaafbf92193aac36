"""Reads PKU PosterLayout (Hsu et al., CVPR 2023), from its owners' files or the hub's parquet copies."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field

from ralf_jax.errors import InputError
from ralf_jax.files.documents import checked
from ralf_jax.sources.benchmarks.published import read_text
from ralf_jax.sources.parquet import PAPER_STYLE, elements_of, find_shards, read_rows
from ralf_jax.sources.photos import find_photos
from ralf_jax.sources.poster import FourNumbers, Pool, Poster
from ralf_jax.sources.skipping import BAD_BOXES, skipping

HUB_NAME = "creative-graphic-design/PKU-PosterLayout"
LABELS = ("logo", "text", "underlay")
SIZE = 513, 750
# The paper leaves out the first three for their boxes, and the rest for their labels.
SKIPPED = {"183", "208", "827", "1478", "1739", "4038", "5821", "8145", "8433"}

_RAW_CLASSES, _HUB_CLASSES = (None, "text", "logo", "underlay"), ("text", "logo", "underlay", None)
_HUB_MAPS = ("saliency_map", "saliency_map_sub", "basnet_saliency_map", "pfpn_saliency_map")
_COLUMNS = ("poster_path", "cls_elem", "box_elem")
# Folders of posters, erased posters and canvases, and of each one's two maps.
_OWNERS = "train/original_poster", "train/inpainted_poster", "test/image_canvas"
_AUTHORS = "image/train/original", "image/train/input", "image/test/input"  # as RALF's authors arrange them
_RAW_MAPS = {_OWNERS: ("saliencymaps_basnet", "saliencymaps_pfpn"), _AUTHORS: ("saliency", "saliency_sub")}


def _numbers(value: Any) -> Any:
    return re.split(r"\s*,\s*|\s+", value.strip("[]() ")) if isinstance(value, str) else value


class _Element(BaseModel):
    cls_elem: Annotated[float, Field(ge=0, le=3, multiple_of=1)]
    box_elem: Annotated[FourNumbers, BeforeValidator(_numbers)]  # left, top, right, bottom


class _Owner(BaseModel):
    poster_path: Annotated[str, Field(min_length=1)]


class _Row(NamedTuple):
    """An element that is not yet checked, since the posters that the paper skips are faulty."""

    values: Any
    place: str

    @property
    def poster(self) -> str:
        return PureWindowsPath(checked(_Owner, *self).poster_path).stem  # which splits at either slash


def read_pku(source: Path) -> Pool:
    shards = find_shards(source)
    return _read_hub(shards) if shards else _read_raw(source)


def _read_hub(shards: Sequence[Path]) -> Pool:
    pool = Pool("hub", reuses_ids=True)
    pictures = ("original_poster", "inpainted_poster", "canvas", *_HUB_MAPS)
    for file in shards:
        for number, row in enumerate(read_rows(file, ("image_id", "annotations"), pictures)):
            maps = [row[name] for name in _HUB_MAPS if name in row]
            if "saliency_map" in row:
                pool.copy = f"hub, {PAPER_STYLE}"
            place = f"{file}: row {number}: annotations"
            if elements := [_Row(each, place) for each in elements_of(row.get("annotations"))]:
                poster = Poster(elements[0].poster, row.get("original_poster"), maps=maps)
                _add(pool, replace(poster, erased=row.get("inpainted_poster")), elements, _HUB_CLASSES)
            elif (
                "canvas" in row
            ):  # no file name is kept, but the files were numbered from 0 and read in order
                pool.canvases.append(
                    Poster(str(row.get("image_id", len(pool.canvases))), row["canvas"], maps=maps)
                )
            elif "original_poster" in row:
                pool.dropped["posters with no element"] += 1
            else:
                raise InputError(f"{file}: row {number}: has no original_poster or canvas; is this PKU?")
    return pool


def _read_raw(source: Path) -> Pool:
    tables = [file for file in sorted(source.rglob("*")) if re.fullmatch(r"(?i)train.*\.csv", file.name)]
    if len(tables) != 1:
        raise InputError(
            f"{source}: expected a folder with one train_csv_9973.csv, or with parquet files; "
            f"found {', '.join(map(str, tables)) or 'neither'}"
        )
    pool, by_poster = Pool("raw", reuses_ids=True), defaultdict(list)
    for element in _read_table(tables[0]):
        with skipping(pool.dropped, BAD_BOXES):
            by_poster[element.poster].append(element)
    names = _AUTHORS if (source / "image").is_dir() else _OWNERS
    folders = [source / name for name in names]
    originals, erased, canvases = map(_numbered, folders)
    maps = [_numbered(folders[0].with_name(name)) for name in _RAW_MAPS[names]]
    for name, elements in by_poster.items():
        found = [files[name] for files in maps if name in files]
        _add(pool, Poster(name, originals.get(name), erased=erased.get(name), maps=found), elements)
    maps = [_numbered(folders[2].with_name(name)) for name in _RAW_MAPS[names]]
    for name, file in canvases.items():
        pool.canvases.append(Poster(name, file, maps=[files[name] for files in maps if name in files]))
    return pool


def _read_table(file: Path) -> Iterator[_Row]:
    lines = read_text(file).splitlines()
    start = next((row for row, line in enumerate(lines) if all(n in line.lower() for n in _COLUMNS)), None)
    if start is None:
        raise InputError(f"{file}: has no header with poster_path, cls_elem and box_elem")
    rows = csv.reader(lines[start:], delimiter=max(",;\t|", key=lines[start].count), skipinitialspace=True)
    try:
        header = [name.strip().lower() for name in next(rows)]
        for row in rows:
            if any(cells := [cell.strip() for cell in row]):
                values = dict(zip(header, cells, strict=False))
                yield _Row(values, f"{file}: line {start + rows.line_num}")
    except csv.Error as error:
        raise InputError(f"{file}: line {start + rows.line_num}: {error}") from error


def _numbered(folder: Path) -> dict[str, Path]:
    """By poster: 12.png, 12_mask.png and 12_mask_pred.png all belong to 12."""
    return {file.stem.partition("_")[0]: file for file in find_photos(folder)} if folder.is_dir() else {}


def _add(
    pool: Pool, poster: Poster, rows: Sequence[_Row], classes: Sequence[str | None] = _RAW_CLASSES
) -> None:
    if poster.id in SKIPPED:
        pool.dropped["posters that the paper skips"] += 1
        return
    elements = []
    for row in rows:
        with skipping(pool.dropped, BAD_BOXES):
            elements.append(checked(_Element, *row))
    labels = [label for element in elements if (label := classes[int(element.cls_elem)])]
    if len(labels) < len(elements):
        pool.dropped["posters with an invalid label"] += 1
    else:
        edges = np.reshape([element.box_elem for element in elements], (-1, 4)) / np.tile(SIZE, 2)
        pool.posters.append(replace(poster, size=SIZE, labels=labels, edges=edges))
