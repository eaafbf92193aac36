"""Mining and resizing many designs into a folder. One bad design does not stop the rest."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ralf_jax.errors import InputError
from ralf_jax.files.outputs import OutputFolder, check_names
from ralf_jax.pairs.mining import check_count, mine
from ralf_jax.pairs.pictures import pair_pictures, png
from ralf_jax.sources.design_json import to_json
from ralf_jax.sources.designs import DesignRef, list_designs
from ralf_jax.sources.designs.psd_writing import to_psd
from ralf_jax.sources.drawing import draw
from ralf_jax.sources.layers import LayeredDesign, box_of

Maker = Callable[[LayeredDesign, str], dict[str, bytes]]  # the files for a design and a stem


class Batch:
    """Names that would clash are refused before any work."""

    def __init__(self, files: Sequence[Path], out: Path) -> None:
        self._folder = OutputFolder(out, files)
        self.designs, self.faults = find_designs(files)
        check_names([ref.file.with_stem(ref.stem) for ref in self.designs])

    def run(self, makers: Mapping[str, Maker]) -> Iterator[tuple[DesignRef, list[str] | InputError]]:
        """For each design and maker, the files' names or what was wrong. A maker's key ends its stem."""
        for ref in self.designs:
            try:
                design = ref.open()
            except InputError as error:
                yield ref, error
                continue
            for ending, make in makers.items():
                stem = f"{ref.stem}-{ending}"
                try:
                    self._folder.check(stem, [f"{stem}.json"])
                    self._folder.write(stem, files := make(design, stem))
                    yield ref, list(files)
                except InputError as error:
                    yield ref, InputError(f"{ref}: {error}")


def find_designs(files: Sequence[Path]) -> tuple[list[DesignRef], list[InputError]]:
    designs, faults = [], []
    for file in files:
        try:
            if not (found := list_designs(file)):
                raise InputError(f"{file}: holds no designs")
            designs += found
        except InputError as error:
            faults.append(error)
    return designs, faults


def pair_files(design: LayeredDesign, stem: str, pixels: bool, filters: bool) -> dict[str, bytes]:
    pairs = check_count(mine(design, pixels, filters))
    names = [f"{stem}-{number}.png" for number in range(1, len(pairs) + 1)]
    result = {
        "pixels": pixels,
        "filters": filters,
        "pairs": [{**pair._asdict(), "picture": name} for pair, name in zip(pairs, names, strict=True)],
        "design": to_json(design, images=False),
    }
    pictures = zip(names, map(png, pair_pictures(design, pairs)), strict=True)
    return {f"{stem}.json": _json(result), **dict(pictures)}


def design_files(design: LayeredDesign, stem: str) -> dict[str, bytes]:
    return {
        f"{stem}.png": png(draw(design.shown, box_of(design.edges), design.size)),
        f"{stem}.json": _json(to_json(design)),
        f"{stem}.psd": to_psd(design),
    }


def _json(fields: dict[str, Any]) -> bytes:
    return (json.dumps(fields, indent=1) + "\n").encode()
