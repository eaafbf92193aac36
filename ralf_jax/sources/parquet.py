"""Data sets as the Hugging Face hub stores them. Pictures are read when needed, a row group at a time."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import snapshot_download

from ralf_jax.errors import InputError

PAPER_STYLE = "ralf-style"  # the hub's copy that was erased and mapped by the paper's recipe
_READING = threading.Lock()  # or each thread would read the same row group


@dataclass(frozen=True)
class Cell:
    """One picture in a parquet file."""

    file: Path
    column: str
    group: int
    row: int  # within the row group

    def read(self) -> bytes:
        with _READING:
            column = _pictures(self.file, self.file.stat().st_mtime_ns, self.column, self.group)
        return column[self.row].as_py() or b""

    def __str__(self) -> str:
        return f"{self.file}: row group {self.group}, row {self.row}: {self.column}"


def locate(source: Path, hub_name: str) -> Path:
    """`source` if it exists. If it is `hub_name`, with or without `@revision`, that data set's download."""
    name, _, revision = source.as_posix().partition("@")
    if source.exists():
        return source
    if name.casefold() != hub_name.casefold():
        raise InputError(f"{source}: no such folder; name one, or the hub's copy, {hub_name}")
    try:
        return Path(
            snapshot_download(
                hub_name, repo_type="dataset", revision=revision or None, allow_patterns=f"{PAPER_STYLE}/*"
            )
        )
    except Exception as error:  # the client raises its transport's errors as well as its own
        raise InputError(
            f"{source}: cannot be downloaded ({type(error).__name__}). On a machine that is online, run "
            f"`hf download {hub_name} --repo-type dataset --include '{PAPER_STYLE}/*' --local-dir DIR`, "
            "and name that folder"
        ) from error


def find_shards(source: Path) -> list[Path]:
    """The parquet files of one copy of a data set, and of the paper's style if there are several."""
    if source.is_file():
        return [source] if source.suffix.lower() == ".parquet" else []
    found = (sorted((source / name).glob("[!.]*.parquet")) for name in (PAPER_STYLE, "data", "."))
    return next(filter(None, found), [])


def read_rows(file: Path, values: Sequence[str], pictures: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Each row's `values`, and a `Cell` for each of its `pictures`. What is absent or null is left out."""
    with opened(file) as table:
        values, pictures = (
            [n for n in names if n in table.schema_arrow.names] for names in (values, pictures)
        )
        for group in range(table.num_row_groups):
            # A picture is a struct of bytes and path. The path alone tells whether the struct is null.
            columns = [*values, *(f"{name}.path" for name in pictures)]
            for index, row in enumerate(table.read_row_group(group, columns).to_pylist()):
                yield {
                    name: Cell(file, name, group, index) if name in pictures else value
                    for name, value in row.items()
                    if value is not None
                }


def elements_of(annotations: Any) -> Any:
    """A sequence of records is stored as a record of lists, or by newer writers as it is."""
    if not isinstance(annotations, dict):
        return annotations or []
    columns = (values or [] for values in annotations.values())
    return [dict(zip(annotations, values, strict=False)) for values in zip(*columns, strict=False)]


@lru_cache(maxsize=6)  # three pictures a poster, and threads may straddle two row groups
def _pictures(file: Path, modified: int, column: str, group: int) -> pa.ChunkedArray:
    with opened(file) as table:
        return table.read_row_group(group, [f"{column}.bytes"]).flatten().column(0)


@contextmanager
def opened(file: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(file) as table:
            yield table
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{file}: is not a whole parquet file: {' '.join(str(error).split())}") from error
