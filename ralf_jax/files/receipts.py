"""What an output folder remembers about the files written for each name, under `.ralf`."""

import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import StringConstraints, TypeAdapter

from ralf_jax.files.folders import write_file

RESULTS, RESIZED, REPORTS = "results", "resized", "reports"  # each has its own names

Stored = TypeVar("Stored")
# What follows the name in a file's name ("-1.png"), so that the name's case is the file system's business.
Ending = Annotated[str, StringConstraints(pattern=r"^[^/\\]+$")]


@dataclass(frozen=True)
class Origin:
    """The photo, design or sheet that results come from."""

    digest: str
    absolute: str
    relative: str  # to the output folder, which holds when a project is moved as a whole

    @classmethod
    def of(cls, file: Path, digest: str, out: Path) -> Self:
        place = file.parent.resolve() / file.name
        relative = os.path.relpath(place, out.resolve()) if place.drive == out.resolve().drive else place
        return cls(digest, str(place), Path(relative).as_posix())

    def lies_at(self, other: "Origin") -> bool:
        return self.absolute == other.absolute or self.relative == other.relative

    def is_version_of(self, other: "Origin") -> bool:
        """An edit keeps a file's place, and a move keeps its contents."""
        return self.digest == other.digest or self.lies_at(other)


@dataclass(frozen=True)
class Written:
    """One file. It is ours only while it has one of `hashes`."""

    hashes: list[str]  # two while it is replaced; none if it was asked for, and there was no such result
    content: str = ""  # a digest of what it shows; empty if that is not known
    stamp: str = ""  # a digest of all that it depends on; empty if that is not known


@dataclass
class Receipt:
    files: dict[Ending, Written] = field(default_factory=dict)
    origin: Origin | None = None
    sheet: str = ""  # for a row's files, the sheet's file name
    notes: dict[str, Any] = field(default_factory=dict)  # by stem, its newest "stamp" and its "note"


RECEIPT, ORIGIN = TypeAdapter(Receipt), TypeAdapter(Origin)
_FIRST_RECORD = TypeAdapter(dict[Ending, list[str]])


def load(file: Path, shape: TypeAdapter[Stored]) -> Stored | None:
    """None if it is missing or damaged: nothing is then known to be ours."""
    with suppress(OSError, ValueError):
        return shape.validate_python(json.loads(file.read_bytes()))
    return None


def save(file: Path, value: Any) -> None:
    write_file(file, json.dumps(value, default=asdict).encode())


def upgrade(records: Path) -> None:
    """Turns the records of version 0.1.0 into receipts. They gave hashes, but not what a file came from."""
    for file in sorted(records.glob("*.json")):
        name, hashes = file.name.removesuffix(".json"), load(file, _FIRST_RECORD) or {}
        section, size = RESULTS, ""
        if ".psd" in hashes and (sized := re.fullmatch(r"(.+)(-[0-9]+x[0-9]+)", name)):
            section, name, size = RESIZED, sized[1], sized[2]
        target, note = records / section / f"{name}.json", records / "rows" / file.name
        receipt = load(target, RECEIPT) or Receipt()
        receipt.files |= {size + ending: Written(found) for ending, found in hashes.items()}
        receipt.sheet = (load(note, TypeAdapter(dict[str, Any])) or {}).get("sheet", receipt.sheet)
        save(target, receipt)
        file.unlink()
        note.unlink(missing_ok=True)
    for file in records.glob("overview*/.json"):
        for name, found in (load(file, _FIRST_RECORD) or {}).items():
            stem, suffix = os.path.splitext(name)
            save(records / REPORTS / f"{stem}.json", Receipt({suffix: Written(found)}))
        file.unlink()
