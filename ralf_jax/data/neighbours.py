"""Which layouts a training sample is shown as its neighbours."""

from pathlib import Path

import numpy as np
from jaxtyping import Int

from ralf_jax.data.dataset import Split
from ralf_jax.data.records import NO_STYLE
from ralf_jax.errors import InputError
from ralf_jax.retrieval.published import published_neighbours

LISTS = "neighbours"  # the folder of the published lists, inside a data set that brings them
PAPER_EMBEDDER = "dreamsim"


def own_lists(dataset: Path) -> Path | None:
    return dataset / LISTS if (dataset / LISTS).is_dir() else None


def check_papers_search(split: Split) -> None:
    if (embedder := split.perception.embedder) != PAPER_EMBEDDER:
        raise InputError(
            f"{split.folder}: its keys are by {embedder}, and the paper retrieves by DreamSim. Give "
            f"--config.data.neighbour_lists=DIR, --config.data.retriever={PAPER_EMBEDDER}, "
            f"or --config.data.retriever={embedder} to train with a stand-in"
        )


class Neighbours:
    """A real search of the split, or for generated posters at times others of the same style.

    The second teaches a model to follow whichever library it is given. Neither returns a sample's own group.
    """

    def __init__(
        self,
        split: Split,
        k: int,
        own_style: float = 0.0,
        short_lists: float = 0.0,
        lists: str = "",
        searched: int = 0,
        by_shape: bool = False,
    ) -> None:
        """`lists` is a folder of published neighbour lists, to read in place of searching.

        A search covers the first `searched` records, or all, and `by_shape` prefers canvases of one shape.
        """
        self._split, self._k, self._own_style, self._short_lists = split, k, own_style, short_lists
        records = np.flatnonzero(split.counts)[: searched or None]
        if lists and k:
            found = published_neighbours(Path(lists), split.name, split.ids, split.library(), k)
        else:
            found = split.library(records).search(
                split.keys, k, split.groups, split.aspects if by_shape else None
            )
        self._nearest = np.append(records, -1)[found]
        self._groups = np.unique(split.groups, return_inverse=True)[1][split.owners]
        self._by_style = np.argsort(split.styles, kind="stable")
        self._sorted_styles = split.styles[self._by_style]

    def __call__(self, row: int, rng: np.random.Generator) -> Int[np.ndarray, " k"]:
        """Rows of the split's layouts, nearest first and padded with -1, for the layout in `row`."""
        split, style = self._split, self._split.styles[row]
        if style != NO_STYLE and rng.random() < self._own_style:
            start, end = np.searchsorted(self._sorted_styles, np.array([style, style + 1], style.dtype))
            found = rng.permutation(self._by_style[start:end])
            found = found[self._groups[found] != self._groups[row]][: self._k]
        else:
            records = self._nearest[split.owners[row]]
            records = records[records >= 0]
            found = split.starts[records] + rng.integers(split.counts[records])
        if len(found) and rng.random() < self._short_lists:
            found = found[: rng.integers(len(found)) + 1]
        rows = np.full(self._k, -1)
        rows[: len(found)] = found
        return rows
