"""Folders in a bucket, such as gs://bucket/run. Work is done in a local copy, which is kept in step.

The bucket's `contents.json` lists a run's files and is written last, so an upload that is cut short leaves
the earlier state whole.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import fsspec
from platformdirs import user_cache_path
from tqdm import tqdm

from ralf_jax.errors import InputError
from ralf_jax.files.folders import file_digest

_CONTENTS = "contents.json"


def is_remote(place: str) -> bool:
    return "://" in place


def local_copy(place: str) -> Path:
    """A local path as it is; or the copy of a URL, brought up to date."""
    if not is_remote(place):
        return Path(place)
    folder = _mirror(place)
    with _bucket(place) as (files, root):
        wanted, record = _listing(files, root), folder / ".fetched.json"
        had = json.loads(record.read_bytes()) if record.exists() else {}
        for name in tqdm([name for name in wanted if had.get(name) != wanted[name]], place, leave=False):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            files.get_file(f"{root}/{name}", str(folder / name))
    for name in had.keys() - wanted.keys():
        (folder / name).unlink(missing_ok=True)
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(wanted), encoding="utf-8")
    return folder


def upload(place: str) -> None:
    """Sends what has changed in the local copy of a run. It does nothing for a local path."""
    if not is_remote(place):
        return
    folder = _mirror(place)
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    own = {name: file_digest(path) for name, path in paths.items() if not name.startswith(".")}
    with _bucket(place) as (files, root):
        if not files.exists(f"{root}/{_CONTENTS}"):
            files.pipe_file(f"{root}/{_CONTENTS}", b"{}")
        there = _listing(files, root)
        for name in own:
            if there.get(name) != own[name]:
                files.put_file(str(paths[name]), f"{root}/{name}")
        files.pipe_file(f"{root}/{_CONTENTS}", json.dumps(own).encode())
        for name in there.keys() - own.keys():
            files.rm_file(f"{root}/{name}")
    (folder / ".fetched.json").write_text(json.dumps(own), encoding="utf-8")


def _mirror(place: str) -> Path:
    return (
        user_cache_path("ralf-jax") / "remote" / hashlib.sha256(place.rstrip("/").encode()).hexdigest()[:16]
    )


def _listing(files: Any, root: str) -> dict[str, str]:
    """Each file's name under `root`, and something that changes when the file does."""
    if files.exists(f"{root}/{_CONTENTS}"):
        listing = json.loads(files.cat_file(f"{root}/{_CONTENTS}"))
    else:
        names = (name for name in files.find(root) if not name.endswith("/"))
        listing = {name.removeprefix(f"{root}/"): str(files.ukey(name)) for name in names}
    return {name: mark for name, mark in listing.items() if ".." not in name.split("/") and name[0] != "/"}


@contextmanager
def _bucket(place: str) -> Iterator[tuple[Any, str]]:
    try:
        files, root = fsspec.url_to_fs(place)
        files.invalidate_cache()
        yield files, root.rstrip("/")
    except Exception as error:  # each kind of storage raises errors of its own
        raise InputError(f"{place}: cannot be reached: {' '.join(str(error).split())}") from error
