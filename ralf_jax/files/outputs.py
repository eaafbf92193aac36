"""The output folder of `ralf generate`, where nothing of the user's is overwritten.

Each stem has its own record, `.ralf/STEM.json`, of the hashes of the files written for it. A file is ours
only while it still has a recorded hash. Nothing lists the folder, so its size costs nothing.
"""

import hashlib
import json
import os
import shutil
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints, TypeAdapter, ValidationError

from ralf_jax.errors import InputError

# Keyed by what follows the stem ("-1.png"), so that the stem's letter case is the file system's business.
_Record = dict[str, list[str]]
_RECORD = TypeAdapter(dict[Annotated[str, StringConstraints(pattern=r"^[^/\\]+$")], list[str]])


def name_key(name: str) -> str:
    """Equal for names that some file system takes for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def check_names(photos: Sequence[Path]) -> None:
    """Refuses photos that would share an output name on any file system, such as a.jpg and A.png.

    Different stems never do: a.jpg writes a.json and a-1.png, and a-1.jpg writes a-1.json and a-1-1.png.
    """
    seen: dict[str, Path] = {}
    for photo in photos:
        stem = name_key(photo.stem)
        if stem in seen:
            raise InputError(
                f"{photo}: name: its results would overwrite those of {seen[stem]}; "
                "rename one, or give them different output folders"
            )
        seen[stem] = photo


class OutputFolder:
    """A folder that is made on the first write. `inputs` are never touched, even if we once wrote them."""

    def __init__(self, path: Path, inputs: Iterable[Path] = (), records: str = ".ralf") -> None:
        if os.path.lexists(path) and not os.path.isdir(path):
            raise InputError(f"{path}: is not a folder")
        self.path = Path(path)
        self._records = self.path / records
        self._inputs = {_identity(file) for file in inputs if os.path.exists(file)}

    def check(self, stem: str, names: Iterable[str] | None = None) -> None:
        """Refuses early if one of `names` is the user's. They default to the JSON and first PNG and SVG."""
        if names is None:
            names = [f"{stem}.json", f"{stem}-1.png", f"{stem}-1.svg"]
        self._refuse_others(stem, names, self._owned(stem))

    def write(self, stem: str, files: Mapping[str, bytes]) -> None:
        """Writes all of `files`, named `stem...`, or none, and removes what else we wrote for `stem`."""
        if strays := [name for name in files if not name.startswith(stem) or Path(name).name != name]:
            raise ValueError(f"{strays} are not file names that start with {stem!r}")
        old = self._owned(stem)
        self._refuse_others(stem, files, old)
        new = {name.removeprefix(stem): [hashlib.sha256(data).hexdigest()] for name, data in files.items()}
        stage = self._records / f"{stem}.tmp"
        try:
            shutil.rmtree(stage, ignore_errors=True)  # left by a run that was killed
            (stage / "old").mkdir(parents=True)
            for name, data in files.items():
                (stage / name).write_bytes(data)
            # Both versions count as ours meanwhile, so a rerun can clear up after a kill at any point.
            self._save(stem, {end: old.get(end, []) + new.get(end, []) for end in old | new}, stage)
            self._swap([stem + end for end in old], list(files), stage)
            self._save(stem, new, stage)
        except OSError as error:
            raise InputError(f"{self.path}: cannot write the results for {stem}: {error.strerror}") from error
        finally:
            shutil.rmtree(stage, ignore_errors=True)

    def remove(self, stem: str, keep: Collection[str] = ()) -> None:
        """Removes what we wrote for `stem`, but for the names in `keep`."""
        try:
            for name in {stem + end for end in self._owned(stem)}.difference(keep):
                (self.path / name).unlink()
            if not keep:
                (self._records / f"{stem}.json").unlink(missing_ok=True)
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot remove the old results for {stem}: {error.strerror}"
            ) from error

    def recorded(self, stem: str) -> _Record:
        try:
            return _RECORD.validate_json((self._records / f"{stem}.json").read_bytes())
        except (OSError, ValidationError):
            return {}  # Without a record, nothing is known to be ours.

    def _owned(self, stem: str) -> _Record:
        """The stem's files that are still as we wrote them."""
        record = self.recorded(stem)
        hashes = {end: self._hash(self.path / (stem + end)) for end in record}
        return {end: [found] for end, found in hashes.items() if found and found in record[end]}

    def _hash(self, file: Path) -> str | None:
        if file.is_symlink() or not file.is_file() or _identity(file) in self._inputs:
            return None
        try:
            return hashlib.sha256(file.read_bytes()).hexdigest()
        except OSError:
            return None

    def _refuse_others(self, stem: str, names: Iterable[str], owned: _Record) -> None:
        for name in names:
            file = self.path / name
            if os.path.lexists(file) and name.removeprefix(stem) not in owned:
                is_input = os.path.exists(file) and _identity(file) in self._inputs
                cause = "is an input" if is_input else "was not written by ralf, or has been changed since"
                raise InputError(f"{file}: {cause}, so it is not overwritten; move it or use another folder")

    def _save(self, stem: str, record: _Record, stage: Path) -> None:
        (stage / "record").write_text(json.dumps(record), encoding="utf-8")
        os.replace(stage / "record", self._records / f"{stem}.json")

    def _swap(self, old: list[str], new: list[str], stage: Path) -> None:
        moves = [(self.path / name, stage / "old" / name) for name in old]
        moves += [(stage / name, self.path / name) for name in new]
        try:
            for source, target in moves:
                os.replace(source, target)
        except BaseException:  # Ctrl-C too
            for source, target in reversed(moves):
                if not os.path.lexists(source):
                    os.replace(target, source)
            raise


def _identity(file: Path) -> tuple[int, int]:
    status = os.stat(file)
    return status.st_dev, status.st_ino
