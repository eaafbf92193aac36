"""Fine-tuning: a run starts from a model's weights, which are carried over to its own labels by name."""

from collections.abc import Sequence
from copy import copy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Int

from ralf_jax.data.dataset import Split
from ralf_jax.errors import InputError
from ralf_jax.generators.interface import Weights
from ralf_jax.generators.model import LIBRARY, STARTER, Model
from ralf_jax.layout.element import TEXT
from ralf_jax.models.cues import label_gates
from ralf_jax.retrieval.library import Library
from ralf_jax.training.config import RunConfig
from ralf_jax.training.workdir import Workdir

_FREE = (
    "dropout",
    "frozen_dropout",
    "precision",
    "neighbours",
    "saliency",
)  # no weight's shape depends on these


def inherited(config: RunConfig, run: Workdir) -> dict[str, Any]:
    """The model's settings that an earlier model decides, whatever the config says.

    A fine-tuned model has the inputs of the one that it starts from. A run that began before the paper
    preset had the authors' constraint sequence and frozen dropout goes on without them.
    """
    begun, kept = run.config.model if run.checkpoints.latest else None, {}
    if config.start:
        earlier = begun or Model.load(_folder(config)).config
        kept = {"framings": earlier.framings, "constraints": earlier.constraints}
    is_preset = config.model.constraints == "sequence" and config.model.frozen_dropout
    if is_preset and begun and begun.constraints == "slots" and not begun.frozen_dropout:
        kept |= {"constraints": "slots", "frozen_dropout": False}
    return kept


def _folder(config: RunConfig) -> Path:
    return STARTER if config.start == "starter" else Path(config.start)


def starting_model(config: RunConfig, split: Split) -> tuple[Model, Library | None]:
    """What `config.start` names, and its library. It is refused unless it fits the config and the data."""
    folder = _folder(config)
    model = Model.load(folder)
    if config.generator not in ("ralf", "autoreg"):
        raise InputError(f"config: start: only ralf and autoreg can be fine-tuned, not {config.generator}")
    theirs = {"generator": model.name, "features": model.perception.features, **asdict(model.config)}
    ours = {"generator": config.generator, "features": split.perception.features, **asdict(config.model)}
    unread = {"features"} if model.config.image == "resnet" else set()
    for name in theirs.keys() - set(_FREE) - unread:
        if theirs[name] != ours[name]:
            raise InputError(f"config: start: {config.start} has {name} {theirs[name]}, not {ours[name]}")
    if not (folder / LIBRARY).exists():
        return model, None
    return model, Library.load(folder / LIBRARY).for_model(model.labels, model.perception)


def with_labels(split: Split, labels: Sequence[str]) -> Split:
    """The split in a model's label ids, which include all its own."""
    wider = copy(split)
    wider.labels, wider.layouts = tuple(labels), split.layouts.relabelled(split.labels, labels)
    return wider


def label_sources(old: Sequence[str], new: Sequence[str]) -> Int[np.ndarray, " new"]:
    """Which of a model's labels each new one starts as. One that the model lacks starts as a text."""
    return np.array([old.index(name if name in old else TEXT if TEXT in old else old[0]) for name in new])


def relabelled(model: Model, labels: Sequence[str]) -> tuple[Weights, Weights]:
    """The weights of the generator and of the layout encoder, for other labels."""
    old, sources = model.labels, label_sources(model.labels, labels)

    def moved(path: tuple[str, ...], values: np.ndarray) -> np.ndarray:
        if path[-1] == "embedding":
            return values[_spliced(len(values), 0, 1, len(old), sources)]
        if cues := next((name for name in path if name.startswith("cues_")), None):
            after, each = label_gates(int(cues[-1]), model.config.slots)
            start = values.shape[-1] - after - each * len(old)
            return values[..., _spliced(values.shape[-1], start, each, len(old), sources)]
        return values

    generator, encoder = (
        unflatten_dict({path: moved(path, values) for path, values in flatten_dict(weights).items()})
        for weights in (model.weights, model.layout_weights)
    )
    return generator, encoder


def _spliced(size: int, start: int, each: int, count: int, sources: Int[np.ndarray, " labels"]) -> np.ndarray:
    """Indices of an axis on which `count` labels have `each` places from `start`, for the new labels."""
    return np.r_[
        :start, (start + sources[:, None] * each + np.arange(each)).ravel(), start + each * count : size
    ]
