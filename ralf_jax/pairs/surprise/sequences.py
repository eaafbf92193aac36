"""A design as the miners read it: each layer's type, place in the stack and box."""

from collections.abc import Collection, Sequence

import numpy as np

from ralf_jax.pairs.metadata import percent_box
from ralf_jax.sources.layers import Design

Row = tuple[str, ...]
ATTRIBUTES = {"z": (1,), "position": (2, 3), "size": (4, 5)}  # their columns in a row
Span = tuple[int, int]


def windows(design: Design, most: int) -> list[list[Row]]:
    """Back to front, in runs of equal length and at most `most` layers."""
    rows = [
        (layer.type, str(z), *(str(min(max(value, -99), 199)) for value in percent_box(layer, design)))
        for z, layer in enumerate(design.shown)
    ]
    parts = np.array_split(np.arange(len(rows)), -(-len(rows) // most))
    return [[rows[index] for index in part] for part in parts]


def serialise(rows: Sequence[Row], hidden: Collection[tuple[int, int]] = ()) -> tuple[str, list[Span]]:
    """The text, and where in it the `hidden` values are. They are given as a row and a column."""
    text, spans = "layers:", []
    for index, row in enumerate(rows):
        for column, value in enumerate(row):
            text += f" {value}"
            spans += [(len(text) - len(value), len(text))] * ((index, column) in hidden)
        text += " ;"
    return text, spans
