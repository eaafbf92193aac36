"""The layered designs in a file, listed cheaply and opened one at a time."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from ralf_jax.errors import InputError
from ralf_jax.files.documents import read_json
from ralf_jax.sources.design_json import MAX_BYTES, from_json
from ralf_jax.sources.designs import crello, psd
from ralf_jax.sources.layers import LayeredDesign

SUFFIXES = (".psd", ".psb", ".parquet", ".json")


@dataclass(frozen=True)
class DesignRef:
    file: Path
    index: int | None = None  # a parquet file's row, or one of several artboards
    name: str = ""  # that row's id, or that artboard's name

    @property
    def stem(self) -> str:
        """Unique within the file, and safe as a file name."""
        return self.file.stem if self.index is None else f"{self.file.stem}-{self.index}"

    def open(self) -> LayeredDesign:
        """Every fault is an `InputError`."""
        if self.file.suffix.lower() == ".parquet":
            return crello.read_row(self.file, self.index or 0)
        if self.file.suffix.lower() != ".json":
            return replace(psd.read_psd(self.file, self.index or 0), id=self.stem)
        fields = read_json(self.file, "design", MAX_BYTES)
        return (crello.read_export if crello.is_export(fields) else from_json)(fields, self.file)

    def __str__(self) -> str:
        part = "row" if self.file.suffix.lower() == ".parquet" else "artboard"
        return str(self.file) if self.index is None else f"{self.file}: {part} {self.index}"


def list_designs(file: str | Path) -> list[DesignRef]:
    """Decodes no pixels, so a design that is listed may still fail to open."""
    file, suffix = Path(file), Path(file).suffix.lower()
    if not os.path.isfile(file):
        raise InputError(f"{file}: {'is not a file' if os.path.exists(file) else 'no such file'}")
    if suffix not in SUFFIXES:
        raise InputError(f"{file}: is not a layered design, which is one of {', '.join(SUFFIXES)}")
    if suffix == ".json":
        return [DesignRef(file)]
    names = crello.list_rows(file) if suffix == ".parquet" else psd.list_artboards(file)
    if suffix != ".parquet" and len(names) < 2:
        return [DesignRef(file)]
    return [DesignRef(file, index, name) for index, name in enumerate(names)]


def read_design(file: str | Path) -> LayeredDesign:
    """The design of a file that holds just one."""
    found = list_designs(file)
    if len(found) != 1:
        raise InputError(f"{file}: holds {len(found)} designs, not one")
    return found[0].open()
