"""Work that is kept for reuse, under the hash of its inputs and of the code that did it."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from ralf_jax.files.folders import write_file

UNUSED_SECONDS = 7 * 24 * 3600  # until then, another installation may still want its entries

_PACKAGE = Path(__file__).resolve().parents[1]
_IMPORT = re.compile(rb"^\s*(?:from|import) ralf_jax([\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


class Cache:
    """`Cache(cache_folder("keys"), __file__)` holds what that file's code makes.

    Opening one deletes the entries of other code that have not been used for `patience` seconds.
    """

    def __init__(self, home: Path, *code: str | Path, patience: float = UNUSED_SECONDS) -> None:
        self.folder = home / code_digest(*code)
        with suppress(OSError):  # a folder that cannot be written is reported by the first write
            self.folder.mkdir(parents=True, exist_ok=True)
            os.utime(self.folder)
            for other in set(home.glob("[!.]*")) - {self.folder}:
                if time.time() - other.stat().st_mtime >= patience:
                    shutil.rmtree(other) if other.is_dir() else other.unlink()

    def path(self, key: object, suffix: str = "") -> Path:
        """Where the entry for `key` belongs. See `digest` for what a key may be."""
        return self.folder / f"{digest(key)}{suffix}"

    def get(self, key: object, make: Callable[[], bytes]) -> bytes:
        file = self.path(key)
        with suppress(FileNotFoundError, NotADirectoryError):
            return file.read_bytes()
        write_file(file, data := make())
        return data


def cache_folder(name: str) -> Path:
    """In the user's cache, all of which may be deleted."""
    return user_cache_path("ralf-jax") / name


def digest(key: object) -> str:
    """The `repr` of `key` must show all of it: give an array as its `tobytes()`."""
    return hashlib.sha256(repr(key).encode()).hexdigest()[:32]


def code_digest(*code: str | Path) -> str:
    """Of these files and folders, and all that they import from ralf_jax, wherever it is installed."""
    places = [Path(place).resolve(strict=True) for place in code]
    waiting = [file for place in places for file in (place.rglob("*.py") if place.is_dir() else [place])]
    found: dict[Path, str] = {}
    while waiting:
        if (file := waiting.pop()) not in found:
            found[file], imports = _scan(file.read_bytes())
            waiting += imports
    return digest(sorted(found.values()))[:16]


@cache
def _scan(source: bytes) -> tuple[str, list[Path]]:
    files = []
    for module, names in _IMPORT.findall(source):
        path = _PACKAGE.joinpath(*module.decode().split("."))
        for each in (path, *(path / name for name in re.findall(r"\w+", names.decode()))):
            files += [each.with_suffix(".py"), each / "__init__.py"]
    return hashlib.sha256(source).hexdigest(), [file for file in files if file.is_file()]


def trim(folder: Path, max_bytes: int) -> None:
    """Deletes the files that were used longest ago, until the rest fit."""
    with suppress(OSError):  # another process may be trimming it too
        files = {file: file.stat() for file in folder.rglob("*") if file.is_file()}
        excess = sum(status.st_size for status in files.values()) - max_bytes
        for file in sorted(files, key=lambda file: max(files[file].st_atime, files[file].st_mtime)):
            if excess <= 0:
                return
            file.unlink()
            excess -= files[file].st_size
