"""A data set folder, opened for reading."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds
from jaxtyping import Int
from tqdm import tqdm

from ralf_jax.data.builder import RECORDS
from ralf_jax.data.records import layouts_of, percept_of
from ralf_jax.errors import InputError
from ralf_jax.folders import read_manifest
from ralf_jax.layout.layouts import concatenate
from ralf_jax.retrieval.library import Library
from ralf_jax.vision.perception import Percept, Perception, image_inputs

_CACHE_BYTES = 2**28


class Split:
    """Keys and layouts are held in memory, and pictures are read as they are needed.

    Layouts of all records run together: `owners` gives the record of each.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self.manifest = read_manifest(folder, "dataset")
        if name not in self.manifest["splits"]:
            raise InputError(f"{folder}: has no {name!r} split, only {', '.join(self.manifest['splits'])}")
        self.name = name
        self.labels: tuple[str, ...] = tuple(self.manifest["labels"])
        self.perception = Perception.of(self.manifest, folder)
        undecoded = {field: tfds.decode.SkipDecoding() for field in ("canvas", "saliency")}
        self._source = tfds.builder_from_directory(folder / RECORDS).as_data_source(name, decoders=undecoded)
        self._cache: dict[tuple[int, str], dict[str, np.ndarray]] = {}

        rows = [self._summary(row) for row in tqdm(range(len(self._source)), f"reading {name}", leave=False)]
        self.ids, self.groups, sizes, keys, layouts, styles = zip(*rows, strict=True)
        self.sizes, self.keys = np.stack(sizes), np.stack(keys)
        self.layouts, self.styles = concatenate(layouts), np.concatenate(styles)
        self.counts = np.array([len(part) for part in styles])
        self.starts = self.counts.cumsum() - self.counts
        self.owners = np.repeat(np.arange(len(self)), self.counts)

    def __len__(self) -> int:
        return len(self.ids)

    def percept(self, record: int) -> Percept:
        return percept_of(self._source[int(record)])

    def images(self, record: int, encoder: str) -> dict[str, np.ndarray]:
        if (record, encoder) in self._cache:
            return self._cache[record, encoder]
        images = image_inputs(self.percept(record), encoder)
        if len(self._cache) * sum(array.nbytes for array in images.values()) < _CACHE_BYTES:
            self._cache[record, encoder] = images
        return images

    def library(self, records: Int[np.ndarray, " n"] | None = None) -> Library:
        """The first layout of each of `records`; by default, of every record that has one."""
        records = np.flatnonzero(self.counts) if records is None else records
        return Library(
            ids=[self.ids[record] for record in records],
            groups=[self.groups[record] for record in records],
            keys=self.keys[records],
            layouts=self.layouts.take(self.starts[records]),
            labels=self.labels,
            perception=self.perception,
        )

    def _summary(self, record: int) -> tuple[Any, ...]:
        example = self._source[record]
        names = example["id"].decode(), example["group"].decode()
        # Copies, so that the rest of the record can be freed.
        size, key, styles = (np.array(example[field]) for field in ("size", "key", "styles"))
        return *names, size, key, layouts_of(example, self.manifest["slots"]), styles
