"""Generated layered designs, whose pairs are known because they were planted."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.pairs.planted.motifs import CELL, MOTIFS, MotifKit
from ralf_jax.pairs.rules import TYPES, Pair, PairType
from ralf_jax.sources.layers import Layer, LayeredDesign, around

_GUTTER = 12


class Planted(NamedTuple):
    design: LayeredDesign
    pairs: dict[Pair, str]  # each with its variant, such as "shadow" or "panes"
    decoys: dict[Pair, str]  # they have the geometry of their type, and are no pairs


def plant(
    seed: int, pairs: Sequence[PairType] | int = 1, decoys: int = 1, photos: Sequence[Path] = ()
) -> Planted:
    """A ground, and two or three layers for each pair and decoy. `pairs` is their types, or a count.

    Ids, places and the order of the motifs are random. With more than four motifs, a letter of a morphing
    pair can fall under the paper's size filter.
    """
    rng = np.random.default_rng(seed)
    studio = MotifKit(rng, photos)
    kinds = [studio.pick(TYPES) for _ in range(pairs)] if isinstance(pairs, int) else pairs
    wanted = [(kind, True) for kind in kinds] + [(studio.pick(TYPES), False) for _ in range(decoys)]
    columns = studio.pick((math.isqrt(len(wanted)), math.ceil(math.sqrt(len(wanted))))) or 1
    rows, pitch = math.ceil(len(wanted) / columns) or 1, CELL + _GUTTER
    width, height = columns * pitch + _GUTTER, rows * pitch + _GUTTER
    ids = (f"{number:04x}" for number in rng.choice(16**4, 3 * len(wanted) + 1, replace=False))
    ground = Image.new("RGBA", (1, 1), tuple(rng.integers(215, 256, 3).tolist()))
    layers = [Layer(next(ids), "shape", Box(0, 0, width, height), ground)]
    found: dict[bool, dict[Pair, str]] = {True: {}, False: {}}
    for index, cell in zip(rng.permutation(len(wanted)), rng.permutation(rows * columns), strict=False):
        kind, real = wanted[index]
        motif = MOTIFS[kind](studio, real)
        room = (CELL - around([layer.edges for layer in motif.layers])[2:]).clip(0)
        left, top = (np.array(divmod(cell, columns))[::-1] * pitch + _GUTTER + rng.random(2) * room).round()
        for layer in motif.layers:
            box = Box(float(layer.box.left + left), float(layer.box.top + top), *layer.box[2:])
            layers.append(replace(layer, id=next(ids), box=box, z=len(layers)))
        found[real][Pair(kind, layers[-len(motif.layers)].id, layers[-1].id)] = motif.variant
    return Planted(LayeredDesign(f"planted-{seed}", width, height, tuple(layers)), found[True], found[False])
