"""Adds designs to a data set, each to one split."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ralf_jax.errors import InputError
from ralf_jax.folders import file_digest
from ralf_jax.pairs.dataset.records import SPLITS, Sample, Split, dice
from ralf_jax.pairs.dataset.staging import PURPOSES, Art, stage
from ralf_jax.pairs.dataset.store import Dataset
from ralf_jax.pairs.mining import check_count, mine
from ralf_jax.sources.designs import DesignRef
from ralf_jax.sources.layers import Design

_SHARES = (0.8, 0.1, 0.1)
_ARTS: tuple[Art, ...] = ("pair", "decoy", "plain")


def add_file(
    data: Dataset, ref: DesignRef, source: str, split: Split | None, pixels: bool = True, filters: bool = True
) -> bool:
    """With the pairs that the rules find. False if the data set has the design already."""
    design = ref.open()
    try:
        if not design.shown:
            raise InputError("layers: none is shown")
        pairs = check_count(mine(design, pixels, filters))
    except InputError as error:
        raise InputError(f"{ref}: {error}") from None
    # The artboards of one file are mostly one design in several sizes.
    artboard = ref.index is not None and ref.file.suffix.lower() != ".parquet"
    split = split or _split(file_digest(ref.file) if artboard else _template(design))
    return data.add(design, source, split, [Sample(**pair._asdict(), found_by="rules") for pair in pairs])


def add_planted(
    data: Dataset,
    count: int,
    source: str = "planted",
    split: Split | None = None,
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
        yield data.add(design, source, split or _split(_template(design)), samples)


def _template(design: Design) -> object:
    """Equal for copies of a design with other words or pictures, which must not straddle two splits."""
    return [(layer.type, *(round(side) for side in layer.box)) for layer in design.shown]


def _split(group: object) -> Split:
    return dice("split", group).choices(SPLITS, _SHARES)[0]
