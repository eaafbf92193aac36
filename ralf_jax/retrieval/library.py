"""Reference layouts, each with the key of its canvas. They are stored raw, so they outlive any model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from ralf_jax.errors import InputError
from ralf_jax.files.folders import read_arrays, read_manifest, write_arrays, write_folder
from ralf_jax.layout.layouts import Layout
from ralf_jax.retrieval.index import Index
from ralf_jax.vision.perception import Perception

_ARRAYS = "entries.safetensors"


@dataclass(frozen=True, eq=False)
class Library:
    ids: Sequence[str]
    groups: Sequence[str]  # a poster's own id, or the photo that several entries were cropped from
    keys: Float[np.ndarray, "n key"]
    layouts: Layout
    labels: tuple[str, ...]
    perception: Perception
    digests: Sequence[str] = ()  # of what each key was made from, so that a rebuild can keep it

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def load(cls, folder: Path) -> "Library":
        manifest = read_manifest(folder, "library")
        arrays = read_arrays(folder / _ARRAYS)
        return cls(
            ids=manifest["ids"],
            groups=manifest["groups"],
            keys=arrays["keys"].astype(np.float32),
            layouts=Layout(**arrays["layouts"]),
            labels=tuple(manifest["labels"]),
            perception=Perception.of(manifest, folder),
            digests=manifest.get("digests", ()),
        )

    @property
    def manifest(self) -> dict[str, object]:
        entries = {"ids": self.ids, "groups": self.groups, "digests": self.digests}
        return {"labels": self.labels, **asdict(self.perception), **entries}

    def write_entries(self, folder: Path) -> None:
        write_arrays(folder / _ARRAYS, {"keys": self.keys.astype("f2"), "layouts": self.layouts._asdict()})

    def save(self, folder: Path) -> None:
        with write_folder(folder, "library", self.manifest) as draft:
            self.write_entries(draft)

    def search(
        self, keys: Float[np.ndarray, "q key"], k: int, without: Sequence[str] | None = None
    ) -> Int[np.ndarray, "q k"]:
        """Rows of the nearest entries, padded with -1. Query i gets none from the group `without[i]`."""
        if without is None:
            return self._index.search(keys, k)
        sizes = Counter(self.groups)
        found = self._index.search(keys, k + max((sizes[group] for group in without), default=0))
        rows = np.full((len(keys), k), -1, np.int32)
        for query, group in enumerate(without):
            kept = [row for row in found[query] if row >= 0 and self.groups[row] != group][:k]
            rows[query, : len(kept)] = kept
        return rows

    def for_model(self, labels: Sequence[str], perception: Perception, name: str = "library") -> "Library":
        """This library in a model's own label ids. Raises InputError if the two do not go together."""
        if self.perception.embedder != perception.embedder:
            raise InputError(
                f"{name}: embedder: its keys come from {self.perception.embedder}, "
                f"but the model searches with {perception.embedder}; build it again for this model"
            )
        if unknown := [label for label in self.labels if label not in labels]:
            raise InputError(f"{name}: labels: the model has no {unknown[0]!r}, only {', '.join(labels)}")
        layouts = self.layouts.relabelled(self.labels, labels)
        return replace(self, layouts=layouts, labels=tuple(labels))

    @cached_property
    def _index(self) -> Index:
        return Index(self.keys)
