"""A spreadsheet of posters, saved as CSV. Every cell stays the text that was typed."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ralf_jax.errors import InputError

MAX_BYTES, MAX_ROWS = 50_000_000, 100_000
PHOTO, NAME = "photo", "name"

_HEADER_WITHIN = 50  # lines, which leaves room for a title
_MAX_NAME = 150  # bytes; a size and a rank must still fit in a file's name
_NOT_A_NAME = re.compile(r'[/\\:*?"<>|\x00-\x1f\x7f-\x9f]|^\.|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)


class Row(NamedTuple):
    number: int  # as a spreadsheet counts
    cells: dict[str, str]  # by `column_key`
    overflows: bool  # it has cells beyond the header's

    @property
    def name(self) -> str:
        """What its files are called after."""
        return self.cells.get(NAME, "").strip() or cell_path(self.cells[PHOTO]).stem

    def check(self) -> None:
        if self.overflows:
            raise InputError(
                "has more cells than the header; name every column, and quote values that hold the separator"
            )
        if not self.cells[PHOTO].strip():
            raise InputError("photo: is blank")
        if not self.name or _NOT_A_NAME.search(self.name) or len(self.name.encode()) > _MAX_NAME:
            raise InputError(
                f"name: {self.name[:_MAX_NAME]!r} cannot be a file's name: it must have at most {_MAX_NAME} "
                'bytes, none of / \\ : * ? " < > |, no line break or control character, no dot first, '
                "and not be a device such as NUL"
            )


def column_key(name: str) -> str:
    """Columns are matched whatever their case, and whether words are joined by spaces, _ or -."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name)).strip().casefold()


def cell_path(cell: str) -> Path:
    return Path(cell.strip().replace("\\", "/"))


def read_rows(path: Path) -> list[Row]:
    """The rows under the header, which is the first line with a `photo` cell. Empty ones are skipped."""
    text = _read_text(path)
    headers = {delimiter: _header(text, delimiter) for delimiter in ",;\t|"}
    delimiter = max(headers, key=lambda delimiter: len(headers[delimiter][1]))
    start, columns = headers[delimiter]
    if not columns:
        raise InputError(f"{path}: no header with a {PHOTO!r} column in its first {_HEADER_WITHIN} rows")
    for column, count in Counter(filter(None, columns)).items():
        if count > 1:
            raise InputError(f"{path}: row {start}: the column {column!r} is there twice")
    rows, width = [], max(at for at, column in enumerate(columns, 1) if column)
    for number, cells in islice(_records(path, text, delimiter), start, None):
        if "".join(cells).strip() and list(map(column_key, cells)) != columns:
            padded = cells + [""] * len(columns)  # Excel leaves out the empty cells that end some rows
            by_column = {column: cell for column, cell in zip(columns, padded, strict=False) if column}
            rows.append(Row(number, by_column, bool("".join(cells[width:]).strip())))
        if len(rows) > MAX_ROWS:
            raise InputError(f"{path}: more than {MAX_ROWS:,} rows, the limit for one run")
    if not rows:
        raise InputError(f"{path}: has no rows under its header")
    return rows


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path}: larger than {MAX_BYTES // 10**6} MB, the limit for rows")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot read the rows: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{path}: not UTF-8 text; save it as "CSV UTF-8"') from error


def _header(text: str, delimiter: str) -> tuple[int, list[str]]:
    """Its row's number and its columns, or none if this is not the delimiter."""
    records = csv.reader(
        io.StringIO(text[: csv.field_size_limit()], newline=""), delimiter=delimiter, skipinitialspace=True
    )
    for number, cells in enumerate(islice(records, _HEADER_WITHIN), 1):
        if PHOTO in (columns := list(map(column_key, cells))):
            return number, columns
    return 0, []


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    number, lines = 0, io.StringIO(text, newline="")
    try:
        for number, cells in enumerate(
            csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1
        ):
            yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{path}: row {number + 1}: not valid CSV ({error}); look for a stray quote"
        ) from error
