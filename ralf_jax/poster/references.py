"""The layouts that the model reads for one poster."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from ralf_jax.generators.model import Model
from ralf_jax.layout.layouts import Layout
from ralf_jax.poster.scoring.precedent import Precedent
from ralf_jax.poster.view import View
from ralf_jax.retrieval.library import Library


class References(NamedTuple):
    ids: tuple[str, ...]  # nearest first
    features: Float[np.ndarray, "k width"]
    present: Bool[np.ndarray, " k"]  # a small library has fewer than the model reads
    precedent: Precedent


def retrieve(
    model: Model, library: Library | None, view: View, in_blocks: bool, mirrored: bool
) -> References:
    """Words are placed `in_blocks`, and bare labels as the paper's single boxes."""
    if library is None:
        none = Precedent(Layout.empty(0, 1), model.labels, np.zeros(0))
        return References((), np.zeros((0, model.config.layout_width), "f4"), np.zeros(0, bool), none)
    aspects = np.array([view.size.width / view.size.height]) if model.config.framings else None
    (rows,) = library.search(view.percept.key[None], model.config.neighbours, aspects=aspects)
    present, layouts = rows >= 0, (library.layouts if in_blocks else library.in_lines).take(rows)
    places = np.where(present, np.arange(len(rows)), -1)
    (features,) = model.neighbours(layouts.mirrored() if mirrored else layouts, places[None])
    lines = library.in_lines.take(rows[present])  # only lines show a block's alignment
    precedent = Precedent(lines, model.labels, library.panels[rows[present]])
    return References(tuple(library.ids[row] for row in rows[present]), features, present, precedent)
