"""The official model's inputs and outputs on synthetic weights, in our terms."""

import json
from pathlib import Path

import numpy as np

from ralf_jax.data.tasks import pose
from ralf_jax.generators.released import TASK_NAMES
from ralf_jax.layout.layouts import Layout
from ralf_jax.layout.relations import KINDS
from ralf_jax.layout.serialisation import Wording

GOLDEN = Path(__file__).with_name("golden") / "official"
CASES, INPUTS = (json.loads((GOLDEN / f"{name}.json").read_bytes()) for name in ("cases", "inputs"))
LABELS = ("logo", "text", "underlay")
_KINDS = {"top": "above", "bottom": "below", "left": "left_of", "right": "right_of", "center": "overlaps"}


def layout(given):
    return Layout.of(given["labels"], given["boxes"], slots=10)


def case(task, name):
    return CASES["ralf"][TASK_NAMES[task]][name]


def posed(task, name):
    """The condition, the wording and the target, with the official run's random draws."""
    draws = case(task, name)
    condition, target = pose(
        task, layout(INPUTS[name]["target"]), LABELS, 240 / 350, True, np.random.default_rng(0)
    )
    wording = Wording(np.zeros(10, "f4"), np.zeros((10, 10), "f4"), np.int32(len(draws["constraint"])))
    for place, element in enumerate(draws.get("order", ())):
        wording.label_lots[element] = place
    if noisy := draws.get("noisy_boxes"):  # which the official code also takes as its target
        condition.rough[: len(noisy)] = target.boxes[: len(noisy)] = noisy
    condition.relations[:], condition.regions[:] = False, -1
    for place, (later, kind, earlier) in enumerate(draws.get("relations", ())):
        if earlier == "canvas":
            condition.regions[later], fact = ["top", "center", "bottom"].index(kind), (later, later)
        else:
            condition.relations[earlier, later, KINDS.index(_KINDS.get(kind, kind))] = True
            fact = (earlier, later) if kind in _KINDS else (later, earlier)
        wording.relation_lots[fact] = place
    return condition, wording, target
