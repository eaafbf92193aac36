"""The pictures that layouts are scored against, all at the paper's size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import UInt8

from ralf_jax.data.dataset import Split
from ralf_jax.sources.coco import CocoPoster
from ralf_jax.sources.photos import read_photo
from ralf_jax.sources.pictures import find_maps, read_map
from ralf_jax.vision.perception import CANVAS_SIZE, Perception, squash

Pictures = tuple[UInt8[np.ndarray, "350 240 3"], UInt8[np.ndarray, "350 240"]]  # canvas and saliency


@dataclass(frozen=True)
class Canvases:
    sizes: Sequence[Sequence[int]]  # before they were squashed
    read: Callable[[int], Pictures]
    saliency: str  # where the maps come from

    def __len__(self) -> int:
        return len(self.sizes)


def split_canvases(split: Split, count: int, maps: Path | None) -> Canvases:
    """`maps` judges in place of the split's own saliency, which is still what a model is shown."""
    sizes = split.sizes[:count].tolist()
    if maps is None:
        return Canvases(sizes, lambda record: split.percept(record)[:2], split.manifest["saliency"])
    return _with_maps(sizes, lambda record: split.percept(record).canvas, split.ids[:count], maps)


def file_canvases(posters: Sequence[CocoPoster], maps: Path | None) -> Canvases:
    sizes = [poster.size or read_photo(poster.image).image.size for poster in posters]

    def perceive(index: int) -> Pictures:
        photo = read_photo(posters[index].image)
        return Perception()(photo.image, photo.mask)[:2]

    def canvas(index: int) -> UInt8[np.ndarray, "350 240 3"]:
        return squash(read_photo(posters[index].image).image, CANVAS_SIZE)

    if maps is None:
        return Canvases(sizes, perceive, Perception().saliency)
    return _with_maps(sizes, canvas, [poster.image.name for poster in posters], maps)


def _with_maps(
    sizes: Sequence[Sequence[int]], canvas: Callable[[int], np.ndarray], names: Sequence[str], folder: Path
) -> Canvases:
    files = find_maps(folder, names)
    return Canvases(
        sizes, lambda at: (canvas(at), squash(read_map(files[at]), CANVAS_SIZE)), f"maps in {folder}"
    )
