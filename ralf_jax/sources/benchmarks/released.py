"""The archive that RALF's authors release: where its files are, its parquet data and its retrieval tables."""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, model_validator
from tqdm import tqdm

from ralf_jax.errors import InputError
from ralf_jax.files.documents import FieldError, checked
from ralf_jax.layout.layouts import Layout
from ralf_jax.sources.benchmarks import cgl, pku
from ralf_jax.sources.benchmarks.published import SET_NAMES, STEMS
from ralf_jax.sources.benchmarks.torch_files import read_torch
from ralf_jax.sources.parquet import Cell, opened, read_rows

LABELS = {"pku": pku.LABELS, "cgl": cgl.LABELS}
CHECKPOINT, SETTINGS_FILE, _FID = "gen_final_model.pt", "config.yaml", "model_best.pth.tar"

_FOLDERS = {folder: name for name, folder in SET_NAMES.items()}
_SPLITS = {stem: split for split, stem in STEMS.items()}
_SHARD = re.compile(rf"({'|'.join(_SPLITS)})-\d{{5}}-of-(\d{{5}})\.parquet")
_TABLE = re.compile(
    rf"(pku|cgl)_({'|'.join(_SPLITS)})_dreamsim_wo_head_table_between_dataset_indexes_top_k32\.pt"
)
_BOX = ("center_x", "center_y", "width", "height")
_LISTED = 17  # the 16 that a model reads, and one for a poster that is in its own list


@dataclass
class Holdings:
    """What there is of the archive. All but the checkpoints are by data set."""

    checkpoints: list[Path] = field(default_factory=list)
    fid_networks: dict[str, Path] = field(default_factory=dict)
    data: dict[str, Path] = field(default_factory=dict)  # a folder of parquet files
    tables: dict[str, dict[str, Path]] = field(default_factory=lambda: defaultdict(dict))  # then by split
    unplaced: set[Path] = field(default_factory=set)  # in a folder that is named for neither data set


class ReleasedPoster(NamedTuple):
    id: str
    image: Cell
    saliency: Cell
    layout: Layout


class _Row(BaseModel, coerce_numbers_to_str=True):
    id: Annotated[str, Field(min_length=1)]
    label: list[str] = []
    center_x: list[FiniteFloat] = []
    center_y: list[FiniteFloat] = []
    width: list[FiniteFloat] = []
    height: list[FiniteFloat] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in _BOX:
            if len(getattr(self, name)) != len(self.label):
                raise FieldError("must have one value for each label", name)
        return self


@contextmanager
def open_archive(source: Path, room: Path) -> Iterator[Holdings]:
    """`source` is the zip, or any folder or file in it. What is needed of a zip is unpacked under `room`."""
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    if source.is_dir() or source.suffix.lower() != ".zip":
        yield _find(source)
        return
    with tempfile.TemporaryDirectory(prefix=".unpacked-", dir=room) as folder:
        _unpack(source, Path(folder))
        yield _find(Path(folder))


def _is_wanted(name: str) -> bool:
    return name in (CHECKPOINT, SETTINGS_FILE, _FID) or bool(_SHARD.fullmatch(name) or _TABLE.fullmatch(name))


def _unpack(file: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            members = [each for each in archive.infolist() if _is_wanted(Path(each.filename).name)]
            if (size := sum(each.file_size for each in members)) > shutil.disk_usage(folder).free:
                raise InputError(f"{file}: needs {size / 1e9:.1f} GB free in {folder.parent} to be unpacked")
            for member in tqdm(members, "unpacking", leave=False, delay=1):
                archive.extract(member, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{file}: is not a whole zip file ({error}); download it again") from error


def _find(source: Path) -> Holdings:
    found = Holdings()

    def keep(places: dict[str, Path], key: str, path: Path) -> None:
        if places.setdefault(key, path) != path:
            raise InputError(f"{places[key]} and {path} are the same part of the archive; move one away")

    for file in _files(source, set()):
        if file.name == CHECKPOINT:
            found.checkpoints.append(file)
        elif table := _TABLE.fullmatch(file.name):
            keep(found.tables[table[1]], _SPLITS[table[2]], file)
        elif file.name == _FID or (_SHARD.fullmatch(file.name) and is_released(file)):
            places, path = (found.fid_networks, file) if file.name == _FID else (found.data, file.parent)
            if dataset := _FOLDERS.get(file.absolute().parent.name.lower()):
                keep(places, dataset, path)
            else:
                found.unplaced.add(path)
    return found


def _files(path: Path, seen: set[Path]) -> Iterator[Path]:
    """Links are followed, since a part of 13 GB is often kept on another disk."""
    if not path.is_dir():
        yield path
    elif path.resolve() not in seen:
        seen.add(path.resolve())
        for entry in sorted(path.glob("[!.]*")):
            yield from _files(entry, seen)


def is_released(file: Path) -> bool:
    """Whether a parquet file is one of the authors', and not of the hub's copies."""
    try:
        with opened(file) as table:
            return "center_x" in table.schema_arrow.names
    except InputError:  # whichever reader gets it names the fault
        return bool(_SHARD.fullmatch(file.name))


def read_released(folder: Path, labels: Sequence[str]) -> dict[str, list[ReleasedPoster]]:
    """Each split's posters in row order, with their boxes exactly as they are stored."""
    return {
        split: [poster for file in files for poster in _posters(file, labels)]
        for split, files in _shards(folder).items()
    }


def _shards(folder: Path) -> dict[str, list[Path]]:
    shards: dict[str, list[Path]] = defaultdict(list)
    for file in sorted(folder.glob("*.parquet")):
        if name := _SHARD.fullmatch(file.name):
            shards[_SPLITS[name[1]]].append(file)
    for split, files in shards.items():
        if len(files) != (count := int(files[0].stem[-5:])):
            raise InputError(f"{folder}: has {len(files)} of the {count} parquet files of {STEMS[split]}")
    return shards


def _posters(file: Path, labels: Sequence[str]) -> Iterator[ReleasedPoster]:
    for number, values in enumerate(read_rows(file, list(_Row.model_fields), ("image", "saliency"))):
        place = f"{file}: row {number}"
        row = checked(_Row, values, place)
        if lacking := {"image", "saliency"} - values.keys():
            raise InputError(f"{place}: {min(lacking)}: is missing")
        if strange := set(row.label) - set(labels):
            raise InputError(f"{place}: label: {min(strange)!r} is not one of {', '.join(labels)}")
        boxes = np.transpose([getattr(row, name) for name in _BOX])
        layout = Layout.of([labels.index(name) for name in row.label], boxes)
        yield ReleasedPoster(row.id, values["image"], values["saliency"], layout)


def train_ids(folder: Path) -> list[str]:
    """In the order that the retrieval tables count rows in."""
    files = _shards(folder).get("train", [])
    return [str(row.get("id")) for file in files for row in read_rows(file, ("id",), ())]


def read_table(file: Path, ids: Sequence[str]) -> dict[str, list[str]]:
    """The neighbours of each poster, by id. `ids` are those of the training rows."""
    lists = {}
    for name, listed in read_torch(file).items():
        rows: Any = np.asarray(listed)
        if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
            raise InputError(f"{file}: {name}: should be a list of row numbers")
        if ((rows < 0) | (rows >= len(ids))).any():
            raise InputError(f"{file}: {name}: names a row past the {len(ids)} of the train split")
        lists[str(name)] = [ids[row] for row in rows[:_LISTED]]
    return lists
