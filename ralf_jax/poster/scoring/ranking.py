"""Picks good layouts that differ from each other."""

from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float

from ralf_jax.layout.boxes import area, intersection
from ralf_jax.poster.candidate import Candidate
from ralf_jax.poster.design import Design
from ralf_jax.poster.scoring.scorer import cost, count_patches

_SIMILARITY = 0.8  # the cost of being just like a layout that is already chosen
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
    edges = [np.array([element.box.edges for element in each.elements], float) for each in candidates]
    styles = np.array([each.slots.plan.style.name for each in candidates])
    likeness, repeats = np.zeros((2, len(candidates)))
    chosen: list[int] = []
    while len(chosen) < count and np.isfinite(likeness).any():
        chosen.append(int(np.argmin(costs + _SIMILARITY * likeness + _SAME_STYLE * repeats)))
        likeness = np.maximum(likeness, [_likeness(edges[chosen[-1]], other) for other in edges])
        repeats[styles == styles[chosen[-1]]] += 1
    return chosen


def _likeness(a: Float[np.ndarray, "n 4"], b: Float[np.ndarray, "m 4"]) -> float:
    if np.array_equal(a, b):
        return np.inf
    return float(intersection(a[:, None], b[None]).max(1).sum() / max(area(a).sum(), area(b).sum()))
