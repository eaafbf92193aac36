"""Plans for a folder of finished posters or layered designs."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from ralf_jax.data.plan import BuildPlan, Options
from ralf_jax.data.posters import plan_posters
from ralf_jax.errors import InputError
from ralf_jax.sources.archive import find_files, read_archive
from ralf_jax.sources.poster import Poster


def plan_archive(
    options: Options,
    suffixes: Collection[str],
    split_of: Callable[[Path], str] = lambda file: "train",
    labels: Collection[str] | None = None,
) -> BuildPlan:
    """With `labels`, elements of any other are left out: those labels are our guess, not the user's word."""
    if len(options.sources) != 1:
        raise InputError("--from: name one folder or file")
    source, splits = options.sources[0], dict[str, list[Poster]]()
    dropped = Counter[str]()
    for poster in read_archive(source, find_files(source, suffixes, dropped), dropped):
        kept = [index for index, label in enumerate(poster.labels) if labels is None or label in labels]
        dropped["elements of a label that the model lacks"] += len(poster.labels) - len(kept)
        own = replace(poster, labels=[poster.labels[index] for index in kept], edges=poster.edges[kept])
        splits.setdefault(split_of(poster.file), []).append(own)
    return plan_posters(splits, source, options, dropped)
