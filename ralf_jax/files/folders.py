"""Versioned folders (models, libraries, data sets) that are written whole or not at all."""

import errno
import glob
import hashlib
import json
import os
import secrets
import shutil
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from ralf_jax.errors import InputError
from ralf_jax.files.documents import read_json

FORMAT_VERSION = 1
KINDS = ("model", "library", "dataset", "run", "report", "pairs", "adapter", "miner")

# The manifest's list of what we wrote, which tells our files from the user's.
_WRITTEN = "written_files"
# File managers leave these behind in any folder they show.
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
_NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


class WriteError(InputError):
    """The fault is the disk's, so there is no use in going on to the next file."""


@contextmanager
def needing_room(path: Path | str) -> Iterator[None]:
    """Gives one line for a full disk, whichever library was writing to `path`."""
    try:
        yield
    except Exception as error:
        # ArrayRecord and Orbax raise errors of their own, which only quote the system's.
        told = "".join(traceback.format_exception(error))
        cause = next((cause for cause in _NO_ROOM if cause in told), None)
        if cause is None or isinstance(error, InputError):
            raise
        raise WriteError(f"{path}: {cause}; make room, and run the same command again") from error


@contextmanager
def holding(path: Path, lock_file: Path) -> Iterator[None]:
    """One run writes to `path` at a time. The lock ends with its process, however that ends."""
    lock = FileLock(lock_file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{path}: another run is using this folder") from None
    except OSError as error:
        raise WriteError(f"{path}: cannot write here: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def write_folder(path: Path, kind: str, manifest: dict[str, Any]) -> Iterator[Path]:
    """Yields an empty sibling of `path` to fill, and puts it in place if the block succeeds.

    `manifest` is read when the block ends, so the block may still add to it.
    """
    check_replaceable(path, kind)
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.new")
    try:
        draft.mkdir(parents=True)
    except OSError as error:
        raise WriteError(f"{path}: cannot write here: {error.strerror}") from error
    try:
        with needing_room(path):
            yield draft
            content = {"format_version": FORMAT_VERSION, "kind": kind, **manifest}
            text = json.dumps(content | {_WRITTEN: _contents(draft)}, indent=1)
            (draft / f"{kind}.json").write_text(text + "\n", encoding="utf-8")
        check_replaceable(path, kind)  # Filling can take hours.
        _swap(draft, target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def clear_drafts(path: Path) -> None:
    """Removes what a killed `write_folder` left beside `path`. Only for a run that is `holding` it."""
    target = path.resolve()
    for draft in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.*"):
        if draft.suffix == ".old" and not target.exists():  # killed between the two renames
            draft.rename(target)
        elif draft.suffix in (".new", ".old"):
            shutil.rmtree(draft)


def check_replaceable(path: Path, kind: str) -> None:
    """Refuses `path` unless it is absent, empty, or a `kind` folder that holds only what we wrote."""
    if not os.path.exists(path):
        return
    if not path.is_dir():
        raise InputError(f"{path}: is a file, not {_a(kind)} folder; choose another path")
    if path.resolve() == Path.cwd() or os.path.ismount(path.resolve()):
        raise InputError(f"{path}: the current folder or a mount cannot be replaced; name a folder inside it")
    if all(entry.name in LITTER for entry in path.iterdir()):
        return
    try:
        written = {f"{kind}.json", *_read(path, kind).get(_WRITTEN, ())}
    except InputError as error:
        raise InputError(f"{error}; it is not empty, so choose another folder to write to") from error
    if added := [name for name in _contents(path) if name not in written]:
        more = f" and {len(added) - 1} more" if len(added) > 1 else ""
        raise InputError(
            f"{path}: replacing this {kind} would delete {added[0]}{more}, added since it was written; "
            "move that away or choose another folder"
        )


def read_manifest(path: Path, kind: str) -> dict[str, Any]:
    """The manifest that `write_folder` was given, with `format_version` and `kind`."""
    manifest = _read(path, kind)
    manifest.pop(_WRITTEN, None)
    return manifest


def open_folder(path: Path, kind: str, manifest: dict[str, Any]) -> dict[str, Any]:
    """For a folder that grows file by file: its manifest, after making it with `manifest` if it is new."""
    if not os.path.exists(path / f"{kind}.json"):
        with write_folder(path, kind, manifest):
            pass
    return read_manifest(path, kind)


def write_file(file: Path, data: bytes) -> None:
    """The file appears whole or not at all."""
    draft = file.with_name(f".{file.name}.{secrets.token_hex(4)}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        draft.replace(file)
    except OSError as error:
        raise WriteError(f"{file}: cannot be written: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_arrays(file: Path, tree: dict[str, Any]) -> None:
    """Nested dicts of arrays, as safetensors."""
    write_file(file, save(dict(_leaves(tree))))


def _leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{name}/")
        else:
            yield prefix + name, np.asarray(value, order="C")


def read_arrays(file: Path) -> dict[str, Any]:
    try:
        arrays = load_file(file)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{file}: is missing or damaged: {error}") from error
    tree: dict[str, Any] = {}
    for path, array in arrays.items():
        *parents, name = path.split("/")
        reduce(lambda branch, parent: branch.setdefault(parent, {}), parents, tree)[name] = array
    return tree


def file_digest(path: Path) -> str:
    try:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error


def _read(path: Path, kind: str) -> dict[str, Any]:
    file = path / f"{kind}.json"
    if not os.path.isdir(path):
        cause = "is a file" if os.path.exists(path) else "no such folder"
        raise InputError(f"{path}: {cause}; expected {_a(kind)} folder")
    if not os.path.exists(file):
        for other in KINDS:
            if os.path.exists(path / f"{other}.json"):
                raise InputError(f"{path}: is {_a(other)} folder, not {_a(kind)} folder")
        raise InputError(f"{path}: is not {_a(kind)} folder (it has no {file.name})")
    manifest = read_json(file, "manifest", max_bytes=None)
    if not isinstance(manifest, dict) or manifest.get("kind") != kind:
        raise InputError(f"{file}: kind: is not that of a ralf-jax {kind}")
    version = manifest.get("format_version")
    if not isinstance(version, int):
        raise InputError(f"{file}: format_version: is missing or damaged")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file}: format_version: {version} is newer than the {FORMAT_VERSION} that this ralf-jax reads; "
            "upgrade ralf-jax"
        )
    return manifest


def _a(kind: str) -> str:
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"


def _contents(folder: Path) -> list[str]:
    files = (entry for entry in folder.rglob("*") if entry.is_symlink() or not entry.is_dir())
    return sorted(file.relative_to(folder).as_posix() for file in files if file.name not in LITTER)


def _swap(draft: Path, target: Path) -> None:
    # A rename cannot replace a full folder, so the old one steps aside until the new one is in.
    old = draft.with_suffix(".old")
    try:
        if target.exists():
            target.rename(old)
        draft.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
    shutil.rmtree(old, ignore_errors=True)
