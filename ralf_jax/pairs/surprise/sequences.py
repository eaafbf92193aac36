"""A design as the miners read it: each layer's type, place in the stack and box."""

import math
import random
from collections.abc import Collection, Sequence

import numpy as np

from ralf_jax.pairs.metadata import percent_box
from ralf_jax.sources.layers import LayeredDesign

SequenceRow = tuple[str, ...]
Hidden = Collection[tuple[int, int]]  # each a row and a column
Span = tuple[int, int]

_Z, _POSITION, _SIZE = (1,), (2, 3), (4, 5)  # their columns
_HIDDEN = 0.25  # of the layers, in training


def windows(design: LayeredDesign, most: int) -> list[list[SequenceRow]]:
    """Back to front, in runs of equal length and at most `most` layers."""
    rows = [
        (layer.type, str(z), *(str(min(max(value, -99), 199)) for value in percent_box(layer, design)))
        for z, layer in enumerate(design.shown)
    ]
    parts = np.array_split(np.arange(len(rows)), -(-len(rows) // most))
    return [[rows[index] for index in part] for part in parts]


def serialise(rows: Sequence[SequenceRow], hidden: Hidden = ()) -> tuple[str, list[Span]]:
    """The text, and where in it the `hidden` values are."""
    text, spans = "layers:", []
    for index, row in enumerate(rows):
        for column, value in enumerate(row):
            text += f" {value}"
            spans += [(len(text) - len(value), len(text))] * ((index, column) in hidden)
        text += " ;"
    return text, spans


def random_cells(rows: Sequence[SequenceRow]) -> Hidden:
    """Some attributes of some layers. It uses the global generator, which the trainer seeds and restores."""
    return {
        (row, column)
        for row in random.sample(range(len(rows)), math.ceil(_HIDDEN * len(rows)))
        for columns in random.sample([_Z, _POSITION, _SIZE], random.randint(1, 3))
        for column in columns
    }


def box_cells(row: int) -> Hidden:
    """Hidden together, as a layer's size says much about its place, and its place about its size."""
    return {(row, column) for column in (*_POSITION, *_SIZE)}
