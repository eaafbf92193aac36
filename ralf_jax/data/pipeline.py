"""The grain pipeline. Batch number i depends on i and the seed alone, so a step is also a data position."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Self

import grain
import numpy as np
from jaxtyping import Float, Int
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from ralf_jax.data.dataset import Split
from ralf_jax.data.neighbours import Neighbours
from ralf_jax.data.tasks import pose
from ralf_jax.errors import unknown
from ralf_jax.files.documents import FieldError
from ralf_jax.generators.interface import Batch
from ralf_jax.generators.recipe import Share
from ralf_jax.layout.conditions import TASKS
from ralf_jax.layout.layouts import Layout, concatenate, stack
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.inputs import Inputs

_REHEARSED = 0.25  # of the samples, in a run that has a rehearsal


@dataclass(frozen=True)
class DataConfig:
    path: str = ""  # a data set folder, or "shapes" for a small one that is made on the spot
    records: NonNegativeInt = (
        0  # how many training records to use, as posters and as neighbours; 0 for all (Figure 4)
    )
    retriever: str = ""  # an embedder to search by, if not the data set's (Figure 8)
    batch: PositiveInt = 32  # over all devices and hosts
    tasks: Mapping[str, NonNegativeFloat] = field(default_factory=lambda: dict.fromkeys(TASKS, 1.0))  # odds
    paper_order: bool = False  # see `pose`
    own_style: Share = 0.0  # the share of generated posters whose neighbours are of their own style
    short_lists: Share = 0.0  # the share of samples with fewer than K neighbours
    searched: NonNegativeInt = 0  # how many of the first records neighbours are sought among; 0 for all
    neighbour_lists: str = ""  # a folder of the published YAML lists, to use in place of a search
    paper_neighbours: bool = False  # those lists or DreamSim, unless `retriever` names a stand-in
    # Short layouts are batched together, and padded only to these slot counts.
    buckets: tuple[PositiveInt, ...] = ()
    workers: NonNegativeInt = 0  # input processes; with 0, a thread

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if strange := self.tasks.keys() - set(TASKS):
            raise FieldError(unknown("task", min(strange), TASKS), "tasks")
        if not any(self.tasks.values()):
            raise FieldError("at least one must be above 0", "tasks")
        if self.neighbour_lists and (self.records or self.retriever or self.searched):
            raise FieldError(
                "do not go with data.records, data.retriever or data.searched", "neighbour_lists"
            )
        return self


class Rehearsal(NamedTuple):
    """Layouts for a split's canvases that are not its own, and so are never neighbours. Some may be empty."""

    records: Int[np.ndarray, " n"]
    layouts: Layout


class SampleSource:
    """Makes one training sample from a row of a split's layouts, which run on into the rehearsal's."""

    def __init__(
        self,
        split: Split,
        features: Float[np.ndarray, "layouts width"],
        data: DataConfig,
        model: ModelConfig,
        rehearsal: Rehearsal | None = None,
    ) -> None:
        weights = np.array(list(data.tasks.values()), float)
        self._split, self._features, self._data, self._model = split, features, data, model
        self._tasks, self._shares = list(data.tasks), weights.cumsum() / weights.sum()
        self.layouts, self._owners = split.layouts, split.owners
        if rehearsal:
            self.layouts = concatenate([split.layouts, rehearsal.layouts])
            self._owners = np.append(split.owners, rehearsal.records)
        self._neighbours = Neighbours(
            split,
            model.neighbours,
            data.own_style,
            data.short_lists,
            data.neighbour_lists,
            data.searched,
            model.framings,
        )

    def __call__(self, row: int, rng: np.random.Generator, slots: int) -> Batch:
        split, record = self._split, self._owners[row]
        task = self._tasks[np.searchsorted(self._shares[:-1], rng.random(), side="right")]
        aspect = split.sizes[record, 0] / split.sizes[record, 1]
        layout = self.layouts.take(row)
        if row >= len(
            split.owners
        ):  # its labels are given, so that it is the posters that decide what to add
            task, row = "labels", split.starts[record]
        condition, target = pose(task, layout, split.labels, aspect, self._data.paper_order, rng)
        rows = self._neighbours(row, rng)
        neighbours = self._features[rows] * (rows >= 0)[:, None]
        inputs = Inputs(split.images(record, self._model.image), neighbours, rows >= 0, condition)
        if self._model.frozen_dropout:
            inputs = inputs._replace(retrieved=split.layouts.take(rows))
        if self._model.reads_canvases:
            inputs = inputs._replace(canvases=split.images_of(split.owners[rows], self._model.image))
        return Batch(inputs, target.take(slice(slots)))


def batches(
    split: Split,
    features: Float[np.ndarray, "layouts width"],
    data: DataConfig,
    model: ModelConfig,
    seed: int,
    host: int = 0,
    hosts: int = 1,
    rehearsal: Rehearsal | None = None,
) -> grain.MapDataset[Batch]:
    """One host's share of each batch, without end. `features` encodes each of the split's layouts."""
    samples, sizes = (
        SampleSource(split, features, data, model, rehearsal),
        sorted({*data.buckets, model.slots}),
    )
    epoch = _epoch(samples.layouts, len(split.owners))
    # A bucket keeps a slot free for the end token, unless it is the last.
    buckets = np.searchsorted(sizes[:-1], samples.layouts.present.sum(-1)[epoch], side="right")
    parts, weights = [], []
    for bucket in np.unique(buckets):
        rows = epoch[buckets == bucket]
        stream = (
            grain.MapDataset.source(rows.tolist()).seed(seed * len(sizes) + int(bucket)).shuffle().repeat()
        )
        stream = stream.random_map(partial(samples, slots=sizes[bucket]))
        parts.append(stream.batch(data.batch // hosts, batch_fn=stack)[host::hosts])
        weights.append(len(rows))
    return grain.MapDataset.mix(parts, weights)


def _epoch(layouts: Layout, own: int) -> Int[np.ndarray, " n"]:
    """The rows of one pass. The first `own` and the rehearsed ones are each repeated to their share."""
    rehearsed = own + np.flatnonzero(layouts.present[own:].any(-1))
    if not len(rehearsed):
        return np.arange(own)
    odds = _REHEARSED / (1 - _REHEARSED)
    posters = np.tile(np.arange(own), math.ceil(len(rehearsed) / odds / own))
    return np.append(posters, np.resize(rehearsed, round(odds * len(posters))))
