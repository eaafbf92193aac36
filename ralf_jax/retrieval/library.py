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
_SHAPE_WEIGHT, _TURN = 1.4, 0.85  # a square is then about as far from a story as one photo from an unlike one


@dataclass(frozen=True, eq=False)
class Library:
    ids: Sequence[str]
    groups: Sequence[str]  # a poster's own id, or the photo that several entries were cropped from
    keys: Float[np.ndarray, "n key"]
    layouts: Layout
    labels: tuple[str, ...]
    perception: Perception
    digests: Sequence[str] = ()  # of what each key was made from, so that a rebuild can keep it
    # Of each entry, or NaN: its canvas's width over height, and 1 if its photo is beside a panel or else 0.
    framings: Float[np.ndarray, "n 2"] | None = None
    palette: Sequence[str] = ()  # the colours that its posters keep to, if they do
    lines: Layout | None = None  # where `layouts` has blocks, the same with each text as it was found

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
            framings=arrays.get("framings"),
            palette=manifest.get("palette", ()),
            lines=Layout(**arrays["lines"]) if "lines" in arrays else None,
        )

    @property
    def manifest(self) -> dict[str, object]:
        entries = {"ids": self.ids, "groups": self.groups, "digests": self.digests}
        return {"labels": self.labels, **asdict(self.perception), "palette": self.palette, **entries}

    def write_entries(self, folder: Path) -> None:
        arrays = {"keys": self.keys.astype("f2"), "layouts": self.layouts._asdict()}
        arrays |= {"lines": self.lines._asdict()} if self.lines else {}
        write_arrays(
            folder / _ARRAYS, arrays | ({} if self.framings is None else {"framings": self.framings})
        )

    def save(self, folder: Path) -> None:
        with write_folder(folder, "library", self.manifest) as draft:
            self.write_entries(draft)

    @property
    def in_lines(self) -> Layout:
        return self.lines or self.layouts

    @property
    def panels(self) -> Float[np.ndarray, " n"]:
        return np.full(len(self), np.nan) if self.framings is None else self.framings[:, 1]

    def search(
        self,
        keys: Float[np.ndarray, "q key"],
        k: int,
        without: Sequence[str] | None = None,
        aspects: Float[np.ndarray, " q"] | None = None,
    ) -> Int[np.ndarray, "q k"]:
        """Rows of the nearest entries, padded with -1. Query i gets none from the group `without[i]`.

        With `aspects`, an entry is also the nearer for having a canvas of that shape.
        """
        by_shape = aspects is not None and self.framings is not None
        index = self._shaped_index if by_shape else self._index
        keys = _with_shape(keys, aspects) if by_shape and aspects is not None else keys
        if without is None:
            return index.search(keys, k)
        sizes = Counter(self.groups)
        found = index.search(keys, k + max((sizes[group] for group in without), default=0))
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
        lines = self.lines and self.lines.relabelled(self.labels, labels)
        return replace(self, layouts=layouts, lines=lines, labels=tuple(labels))

    @cached_property
    def _index(self) -> Index:
        return Index(self.keys)

    @cached_property
    def _shaped_index(self) -> Index:
        assert self.framings is not None
        return Index(_with_shape(self.keys, self.framings[:, 0]))


def _with_shape(
    keys: Float[np.ndarray, "n key"], aspects: Float[np.ndarray, " n"]
) -> Float[np.ndarray, "n key+2"]:
    """The inner product of two of these gains the cosine of the difference between their log aspects."""
    angles = _TURN * np.log(aspects)[:, None]
    return np.hstack(
        [keys, _SHAPE_WEIGHT * np.nan_to_num(np.hstack([np.cos(angles), np.sin(angles)]))], dtype="f4"
    )
