"""Neighbours from the DreamSim lists that RALF's authors publish, in place of a search."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml
from jaxtyping import Int32

from ralf_jax.errors import InputError
from ralf_jax.retrieval.library import Library
from ralf_jax.sources.benchmarks.published import STEMS, UNANNOTATED, read_text


def published_neighbours(
    folder: Path, split: str, ids: Sequence[str], library: Library, k: int = 16
) -> Int32[np.ndarray, "queries k"]:
    """Rows of `library` for each of a split's `ids`, nearest first and padded with -1.

    A poster is left out of its own list, and so is any that the library does not hold.
    """
    file = folder / f"{STEMS.get(split, split)}.yaml"
    lists, known = _read(file), {name: row for row, name in enumerate(library.ids)}
    rows = np.full((len(ids), k), -1, np.int32)
    for query, name in enumerate(ids):
        if name not in lists:
            raise InputError(f"{file}: has no list for {name!r}; is it for this data set and split?")
        # An unannotated canvas that shares a poster's number is another picture.
        own = None if split == UNANNOTATED else name
        found = [known[other] for other in lists[name] if other in known and other != own][:k]
        rows[query, : len(found)] = found
    if rows.size and rows.max() < 0:
        raise InputError(f"{file}: names no poster that is in the library; is it for this data set?")
    return rows


def _read(file: Path) -> dict[str, list[str]]:
    try:
        lists = yaml.load(read_text(file), yaml.CBaseLoader)  # every id stays a string, quoted or not
    except yaml.YAMLError as error:
        raise InputError(f"{file}: is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(lists, dict):
        raise InputError(f"{file}: should map each id to a list of ids")
    for name, others in lists.items():
        if not isinstance(others, list) or not all(isinstance(other, str) for other in others):
            raise InputError(f"{file}: {name}: should be a list of ids")
    return lists
