"""Picks good layouts that differ from each other."""

from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float

from ralf_jax.layout.boxes import area, intersection
from ralf_jax.poster.candidate import Candidate
from ralf_jax.poster.design import Design
from ralf_jax.poster.scoring.scorer import cost, count_patches

_SIMILARITY = 1.4  # the cost of being just like a layout that is already chosen
_SAME_FRAMING = 1.2  # and of a panel where all those have one, or of none where none has
_SAME_STYLE = 1e3  # so that every style has its turn before any has a second


def best(
    candidates: Sequence[Candidate],
    costs: Float[np.ndarray, " n"],
    count: int,
    finish: Callable[[Candidate], Design],
) -> list[tuple[float, Design]]:
    """Each with its cost. Finishing one can show a fault, and then the choice is made again."""
    finished: dict[int, Design] = {}
    patches = np.zeros(len(candidates))
    while True:
        totals = costs + cost({"patched": patches})
        chosen = choose(candidates, totals, count)
        if not (new := [at for at in chosen if at not in finished]):
            return [(totals[at], finished[at]) for at in chosen]
        for at in new:
            finished[at] = finish(candidates[at])
            patches[at] = count_patches(finished[at].poster)
            for other, each in enumerate(candidates):  # on the same framing, the rest will fare no better
                if each.slots is candidates[at].slots and other not in finished:
                    patches[other] = max(patches[other], patches[at])


def choose(candidates: Sequence[Candidate], costs: Float[np.ndarray, " n"], count: int) -> list[int]:
    """The cheapest, then each next one by its cost plus its likeness to those chosen. Never a repeat."""
    edges = np.zeros((len(candidates), max((len(each.elements) for each in candidates), default=0), 4))
    for row, each in zip(edges, candidates, strict=True):
        row[: len(each.elements)] = [element.box.edges for element in each.elements]
    styles = np.array([each.slots.plan.style.name for each in candidates])
    panels = np.array([each.slots.framing.placement.mode == "panel" for each in candidates])
    likeness, repeats, sameness = np.zeros((3, len(candidates)))
    chosen: list[int] = []
    while len(chosen) < count and np.isfinite(likeness).any():
        chosen.append(int(np.argmin(costs + _SIMILARITY * likeness + _SAME_STYLE * repeats + sameness)))
        sameness = np.where((panels[:, None] == panels[chosen]).all(-1), _SAME_FRAMING, 0)
        likeness = np.maximum(likeness, _likeness(edges[chosen[-1]], edges))
        repeats[styles == styles[chosen[-1]]] += 1
    return chosen


def _likeness(own: Float[np.ndarray, "k 4"], others: Float[np.ndarray, "n k 4"]) -> Float[np.ndarray, " n"]:
    shared = intersection(own[:, None], others[:, None]).max(-1).sum(-1)
    likeness = shared / np.maximum(area(own).sum(), area(others).sum(-1))
    return np.where((others == own).all((1, 2)), np.inf, likeness)
