"""The split lists and neighbour lists that RALF's authors publish for PKU and CGL."""

import urllib.request
from http.client import HTTPException
from pathlib import Path

from platformdirs import user_cache_path

from ralf_jax.errors import InputError

COMMIT = "c51db6032acbd0bd0ce72433becce08317e7874d"
REPOSITORY = f"https://raw.githubusercontent.com/CyberAgentAILab/RALF/{COMMIT}"

SET_NAMES = {"pku": "pku10", "cgl": "cgl"}  # in the names of the authors' folders
UNANNOTATED = "unannotated"
# Our name for each split, and the stem of its files there.
STEMS = {"train": "train", "val": "val", "test": "test", UNANNOTATED: "with_no_annotation"}
_SUFFIXES = {"splits": ".txt", "retrieval": ".yaml"}


def download_lists(dataset: str, kind: str) -> Path:
    """A folder with the "splits" or "retrieval" lists of "pku" or "cgl". Each file is fetched once."""
    folder = user_cache_path("ralf-jax") / "lists" / COMMIT / kind / dataset
    for stem in STEMS.values():
        file = folder / f"{stem}{_SUFFIXES[kind]}"
        if file.exists():
            continue
        address = f"{REPOSITORY}/data_splits/{kind}/{dataset}/{file.name}"
        try:
            with urllib.request.urlopen(address, timeout=60) as response:
                content = response.read()
            folder.mkdir(parents=True, exist_ok=True)
            file.with_suffix(".part").write_bytes(content)
        except (OSError, HTTPException) as error:
            raise InputError(
                f"{address}: cannot be downloaded ({error}); "
                f"copy that repository's data_splits/{kind}/{dataset} folder here, and name it instead"
            ) from error
        file.with_suffix(".part").replace(file)
    return folder


def read_splits(folder: Path) -> dict[str, list[str]]:
    """The file stems in each split. Only the unannotated list may be absent."""
    splits = {}
    for split, stem in STEMS.items():
        file = folder / f"{stem}.txt"
        if split != UNANNOTATED or file.exists():
            lines = (line.strip() for line in read_text(file).splitlines())
            splits[split] = list(dict.fromkeys(filter(None, lines)))
    owners: dict[str, str] = {}
    for split in ("train", "val", "test"):  # PKU numbers its unannotated canvases afresh
        for name in splits[split]:
            if owners.setdefault(name, split) != split:
                raise InputError(f"{folder / split}.txt: {name!r} is also in {owners[name]}.txt")
    return splits


def read_text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{file}: is not UTF-8 text; save it as UTF-8") from error
