"""A poster for each row of a spreadsheet. A rerun makes only what failed, changed or is missing.

Each row has a note, `.ralf/rows/NAME.json`, with a hash of all that its files depend on. The notes also
tell which names an earlier run used, so that the posters of a row that is gone can go too.
"""

import hashlib
import json
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

import jax
import numpy as np
from PIL import Image
from pydantic import TypeAdapter, ValidationError
from tqdm import tqdm

from ralf_jax.errors import InputError
from ralf_jax.files.folders import file_digest
from ralf_jax.files.outputs import OutputFolder, name_key
from ralf_jax.poster.campaign.jobs import Job, Settings, run_jobs
from ralf_jax.poster.campaign.overview import Outcome, Overview
from ralf_jax.poster.campaign.rows import PHOTO, Row, cell_path, read_rows
from ralf_jax.poster.campaign.template import Template
from ralf_jax.poster.designer import Designer
from ralf_jax.sources.photos import MAX_PIXELS, MIN_SIDE, read_photo


@dataclass(frozen=True)
class _Note:
    sheet: str  # the CSV file's name
    stamp: str = ""
    outcome: Outcome | None = None  # none while the row is being made


_NOTE = TypeAdapter(_Note)


class Campaign:
    """Faults of the whole sheet are refused here, and those of single rows at the start of `run`."""

    def __init__(self, sheet: Path, brief: Path | list[str] | None, out: Path, settings: Settings) -> None:
        self._sheet, self._out, self._settings = sheet, out, settings
        self._notes, self._inputs = (
            out / ".ralf" / "rows",
            {sheet, *([brief] if isinstance(brief, Path) else [])},
        )
        rows = read_rows(sheet)
        self._template = Template(brief, rows[0].cells, sheet.parent)
        self._inputs |= set(map(self._photo, rows))
        self._names = self._distinct_names(rows)
        self._rows = rows[jax.process_index() :: jax.process_count()]  # this host's share
        self._earlier = [file.stem for file in self._notes.glob("*.json")]
        if self._earlier and self._names.isdisjoint(self._earlier):
            note = self._note(self._earlier[0])
            if note and note.sheet != sheet.name:
                raise InputError(
                    f"{out}: holds the posters of {note.sheet}, which this run would remove; "
                    "use another folder"
                )
        Overview(out, self._inputs, jax.process_index()).check()

    def __len__(self) -> int:
        return len(self._rows)

    def run(self, designer: Designer) -> Generator[Outcome]:
        """First the rows that need no work, because they are faulty or up to date, and then the rest."""
        outcomes, hashes = self._check(designer)
        if all(outcome.status == "failed" for outcome in outcomes.values()):
            # Likely one mistake, such as a missing drive, which must not cost the last run's work.
            faults = {outcome.message for outcome in outcomes.values()}
            if len(faults) == 1 < len(outcomes):
                raise InputError(f"{self._sheet}: every row: {faults.pop()}")
            yield from outcomes.values()
            return
        folder, overview = (
            OutputFolder(self._out, self._inputs),
            Overview(self._out, self._inputs, jax.process_index()),
        )
        pending = [row for row in self._rows if outcomes[row.number].status == "pending"]
        try:
            self._clear(folder, outcomes, pending)
            overview.write(outcomes.values())
            yield from (outcome for outcome in outcomes.values() if outcome.status != "pending")
            jobs = (
                Job(row.name, self._photo(row), self._template.fill(row.cells), row.number) for row in pending
            )
            for row, outcome in zip(pending, run_jobs(designer, jobs, self._settings, folder), strict=True):
                outcomes[row.number] = outcome
                if outcome.status == "made":
                    self._save(
                        row.name,
                        _Note(self._sheet.name, _stamp(hashes[row.number], folder, row.name), outcome),
                    )
                yield outcome
        except OSError as error:
            raise InputError(f"{self._notes}: cannot write here: {error.strerror}") from error
        finally:
            overview.write(outcomes.values())

    def _distinct_names(self, rows: list[Row]) -> set[str]:
        seen: dict[str, Row] = {}
        for row in rows:
            try:
                row.check()
            except InputError:
                continue
            if (first := seen.setdefault(name_key(row.name), row)) is not row:
                raise InputError(
                    f"{self._sheet}: row {row.number}: name: the results of {row.name!r} would overwrite "
                    f"those of row {first.number}; give each its own name in a 'name' column"
                )
        return {row.name for row in seen.values()}

    def _check(self, designer: Designer) -> tuple[dict[int, Outcome], dict[int, str]]:
        """By row, whether it is failed, unchanged or pending, and the hash of its inputs."""
        shared, folder = [_identity(designer), repr(self._settings)], OutputFolder(self._out)
        digest, outcomes, hashes = lru_cache(64)(file_digest), {}, {}
        for row in tqdm(self._rows, "checking", leave=False, disable=None):
            photo = self._photo(row)
            outcome = Outcome(row.name, str(photo), row.number, "pending")
            try:
                row.check()
                brief = self._template.fill(row.cells)
                self._inputs.update(brief.assets)
                own = [
                    brief.model_dump(mode="json"),
                    row.name,
                    photo.name,
                    *map(digest, [photo, *brief.assets]),
                ]
                hashes[row.number] = hashlib.sha256(json.dumps([*shared, *own]).encode()).hexdigest()
                if done := self._done(row.name, _stamp(hashes[row.number], folder, row.name)):
                    outcome = replace(done, photo=str(photo), row=row.number, status="unchanged")
                else:
                    self._settings.check(designer, brief)
                    _check_photo(photo)
            except InputError as error:
                outcome = replace(outcome, status="failed", message=str(error))
            outcomes[row.number] = outcome
        return outcomes, hashes

    def _done(self, name: str, stamp: str) -> Outcome | None:
        note = self._note(name)
        if note and note.outcome and note.stamp == stamp:
            return note.outcome if all((self._out / file).exists() for file in note.outcome.files) else None
        return None

    def _clear(self, folder: OutputFolder, outcomes: dict[int, Outcome], pending: list[Row]) -> None:
        """Outdated posters go before any new one comes, so that an interrupted run leaves no old price."""
        outdated = {outcome.name for outcome in outcomes.values() if outcome.status != "unchanged"}
        for name in self._earlier:
            if name in outdated or (name not in self._names and jax.process_index() == 0):
                folder.remove(name)
                (self._notes / f"{name}.json").unlink(missing_ok=True)
        self._notes.mkdir(parents=True, exist_ok=True)
        for row in pending:
            self._save(row.name, _Note(self._sheet.name))

    def _photo(self, row: Row) -> Path:
        return self._sheet.parent / cell_path(row.cells[PHOTO])

    def _note(self, name: str) -> _Note | None:
        with suppress(OSError, ValidationError):  # a row without a whole note is made again
            return _NOTE.validate_json((self._notes / f"{name}.json").read_bytes())
        return None

    def _save(self, name: str, note: _Note) -> None:
        (self._notes / f"{name}.json").write_bytes(_NOTE.dump_json(note))


def _stamp(inputs: str, folder: OutputFolder, name: str) -> str:
    """With the files' own hashes, in case another run has since written under this name."""
    return hashlib.sha256(json.dumps([inputs, folder.recorded(name)]).encode()).hexdigest()


def _identity(designer: Designer) -> str:
    model, library = designer.model, designer.library
    digest = hashlib.sha256(repr([version("ralf-jax"), model.manifest, library and library.ids]).encode())
    for array in jax.tree.leaves(
        [model.weights, model.layout_weights, library and (library.keys, library.layouts)]
    ):
        digest.update(np.asarray(array).tobytes())
    return digest.hexdigest()


def _check_photo(path: Path) -> None:
    """By its header, since decoding each photo twice would double the wait."""
    with suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError), Image.open(path) as image:
        if min(image.size) >= MIN_SIDE and image.width * image.height < MAX_PIXELS:
            return
    read_photo(path)  # for its account of the fault
