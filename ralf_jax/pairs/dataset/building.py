"""Adds designs to a data set: the user's, or generated ones."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ralf_jax.errors import InputError
from ralf_jax.files.folders import file_digest
from ralf_jax.pairs.dataset.records import SPLITS, Sample, SplitName
from ralf_jax.pairs.dataset.staging import PURPOSES, Art, stage
from ralf_jax.pairs.dataset.store import Dataset
from ralf_jax.pairs.hashing import dice
from ralf_jax.pairs.mining import check_count, mine
from ralf_jax.sources.designs import DesignRef

_ARTS: tuple[Art, ...] = ("pair", "decoy", "plain")


def add_file(
    data: Dataset,
    ref: DesignRef,
    source: str,
    split: SplitName | None,
    pixels: bool = True,
    filters: bool = True,
) -> bool:
    """With the pairs that the rules find. False if the data set has the design already."""
    design = ref.open()
    # The artboards of one file are mostly one design in several sizes.
    family = (
        file_digest(ref.file) if ref.index is not None and ref.file.suffix.lower() != ".parquet" else None
    )
    try:
        if not design.shown:
            raise InputError("layers: none is shown")
        samples = [
            Sample(**pair._asdict(), found_by="rules") for pair in check_count(mine(design, pixels, filters))
        ]
        return data.add(design, source, split, samples, family)
    except InputError as error:
        raise InputError(f"{ref}: {error}") from None


def add_planted(
    data: Dataset,
    count: int,
    source: str = "planted",
    split: SplitName | None = None,
    seed: int = 0,
    decoys: float = 0,
    plain: float = 0,
    photos: Sequence[Path] = (),
) -> Iterator[bool]:
    """`decoys` and `plain` are the shares of designs with no pair. Each split has designs of its own."""
    for index in range(count):
        seeds = [seed, [*SPLITS, None].index(split), index]
        art = dice(seeds).choices(_ARTS, (1 - decoys - plain, decoys, plain))[0]
        design, pairs, _ = stage(seeds, art, photos)
        samples = [
            Sample(**pair._asdict(), found_by="planting", planted_purpose=PURPOSES[variant])
            for pair, variant in pairs.items()
        ]
        yield data.add(design, source, split, samples)
