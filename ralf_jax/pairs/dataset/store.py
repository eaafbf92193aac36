"""A data set's folder. It grows one whole file at a time, so any command may be stopped and run again."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from ralf_jax.folders import open_folder, read_manifest, write_file
from ralf_jax.pairs.dataset.records import Record, Sample, Split, digest
from ralf_jax.sources.design_json import load_json, to_json
from ralf_jax.sources.designs import read_design
from ralf_jax.sources.drawing import scaled
from ralf_jax.sources.layers import Design, Layer
from ralf_jax.sources.poster import checked

LONGEST = 1024  # pixels, of a stored layer


class Dataset:
    def __init__(self, path: str | Path, create: bool = False) -> None:
        self.path, self.replies = Path(path), Path(path) / "replies"
        if create:
            open_folder(self.path, "pairs", {})
        read_manifest(self.path, "pairs")

    def records(self) -> list[Record]:
        """In the order of their keys, which is as good as random."""
        return [self.record(file.stem) for file in sorted((self.path / "records").glob("[!.]*.json"))]

    def record(self, key: str) -> Record:
        file = self._file("records", key)
        return checked(Record, load_json(file), str(file))

    def design(self, key: str) -> Design:
        return read_design(self._file("designs", key))

    def add(self, design: Design, source: str, split: Split, pairs: Sequence[Sample]) -> bool:
        """False if the design is there already, under any name. It then gains the pairs that it lacks."""
        fields = to_json(replace(design, layers=tuple(map(_shrunk, design.layers))))
        key = digest(design.size, fields["layers"])
        if self._file("records", key).exists():
            with self.edit(key) as record:
                known = {(sample.lower, sample.upper) for sample in record.pairs}
                record.pairs += [sample for sample in pairs if (sample.lower, sample.upper) not in known]
            return False
        write_file(self._file("designs", key), json.dumps(fields).encode())
        layers = Counter(str(layer.type) for layer in design.shown)
        self._save(Record(key=key, name=design.id, source=source, split=split, layers=layers, pairs=[*pairs]))
        return True

    @contextmanager
    def edit(self, key: str) -> Iterator[Record]:
        """The record as it is now, since another command may be writing to the data set too."""
        with FileLock(self.path / ".lock"):
            yield (record := self.record(key))
            self._save(record)

    def _save(self, record: Record) -> None:
        write_file(self._file("records", record.key), json.dumps(record.model_dump(), indent=1).encode())

    def _file(self, folder: str, key: str) -> Path:
        return self.path / folder / f"{key}.json"


def _shrunk(layer: Layer) -> Layer:
    if layer.pixels is None or max(layer.pixels.size) <= LONGEST:
        return layer
    return replace(
        layer, pixels=layer.pixels.resize(scaled(layer.pixels.size, LONGEST / max(layer.pixels.size)))
    )
