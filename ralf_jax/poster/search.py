"""Samples until there are enough layouts that meet the brief."""

from typing import NamedTuple

import jax
import numpy as np

from ralf_jax.decoding.sampler import Sampling
from ralf_jax.errors import InputError
from ralf_jax.generators.model import Model
from ralf_jax.layout.conditions import UNKNOWN
from ralf_jax.layout.element import Element
from ralf_jax.layout.layouts import EMPTY, stack
from ralf_jax.layout.tokens import BINS
from ralf_jax.models.inputs import Inputs
from ralf_jax.poster.check import violations
from ralf_jax.poster.solve.problem import Problem

ROUND = 32  # candidates to a call, always, so that the sampler is compiled once
_SPARE_ROUNDS = 24
# Tried in turn while few samples meet the brief: less faith in the model, and smaller boxes.
_ATTEMPTS = (
    Sampling(0.8, BINS, 0.05, 0.0),
    Sampling(1.0, BINS, 0.01, 0.0),
    Sampling(1.2, BINS, 0.0, 2.0),
    Sampling(2.0, BINS, 0.0, 6.0),
    Sampling(4.0, BINS, 0.0, 16.0),
    Sampling(12.0, BINS, 0.0, 50.0),
)


class Candidate(NamedTuple):
    elements: list[Element]  # as `violations` takes them
    likelihood: float


def search(
    model: Model, inputs: Inputs, problem: Problem, wanted: int, least: int, seed: int
) -> list[Candidate]:
    """Up to `wanted` valid samples, in the order drawn. It tries hard for `least`; none is an error."""
    found: list[Candidate] = []
    attempt = 0
    for turn in range(-(-wanted // ROUND) + _SPARE_ROUNDS):
        rules = stack([problem.rules(comfortable=attempt == 0)])
        keys = jax.random.split(jax.random.fold_in(jax.random.key(seed), turn), (1, ROUND))
        samples, before = model.sample(inputs, rules, keys, _ATTEMPTS[attempt]), len(found)
        # A generator that decodes without masks may ignore the labels, or place nothing.
        asked, labels = problem.condition.labels, samples.labels[0]
        answers = ((labels == asked) | (asked == UNKNOWN)).all(-1) & (labels[:, 0] != EMPTY)
        for index in np.flatnonzero(samples.valid[0] & answers):
            elements = problem.elements(samples.labels[0, index], samples.boxes[0, index])
            if not violations(problem.spec, elements) and is_legible(problem, elements):
                found.append(Candidate(elements, float(samples.likelihood[0, index])))
        if len(found) >= least and (turn + 1) * ROUND >= wanted:
            break
        if len(found) - before < 2:  # the last few attempts take turns
            attempt = attempt + 1 if attempt + 1 < len(_ATTEMPTS) else 2
    if not found:
        raise InputError(
            f"{problem.spec.source}: the search found no layout that meets this brief on a "
            f"{problem.spec.width}x{problem.spec.height} canvas, though it is not plainly contradictory; "
            "loosen it, or try another seed"
        )
    return found[:wanted]


def is_legible(problem: Problem, elements: list[Element]) -> bool:
    sizes = (text.largest_size(*elements[index].box[2:]) for index, text in problem.texts.items())
    return all(size >= problem.legible * 0.9995 for size in sizes)
