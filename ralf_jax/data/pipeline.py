"""The grain pipeline. Batch number i depends on i and the seed alone, so a step is also a data position."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import grain
import numpy as np
from jaxtyping import Float
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from ralf_jax.data.dataset import Split
from ralf_jax.data.neighbours import Neighbours
from ralf_jax.data.tasks import pose
from ralf_jax.errors import unknown
from ralf_jax.files.documents import FieldError
from ralf_jax.generators.interface import Batch
from ralf_jax.generators.recipe import Share
from ralf_jax.layout.conditions import TASKS
from ralf_jax.layout.layouts import stack
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.inputs import Inputs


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
    neighbour_lists: str = ""  # a folder of the published YAML lists, to use in place of a search
    # Short layouts are batched together, and padded only to these slot counts.
    buckets: tuple[PositiveInt, ...] = ()
    workers: NonNegativeInt = 0  # input processes; with 0, a thread

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if strange := self.tasks.keys() - set(TASKS):
            raise FieldError(unknown("task", min(strange), TASKS), "tasks")
        if not any(self.tasks.values()):
            raise FieldError("at least one must be above 0", "tasks")
        if self.neighbour_lists and (self.records or self.retriever):
            raise FieldError("do not go with data.records or data.retriever", "neighbour_lists")
        return self


class SampleSource:
    """Makes one training sample from a row of a split's layouts."""

    def __init__(
        self, split: Split, features: Float[np.ndarray, "layouts width"], data: DataConfig, model: ModelConfig
    ) -> None:
        weights = np.array(list(data.tasks.values()), float)
        self._split, self._features, self._data, self._model = split, features, data, model
        self._tasks, self._shares = list(data.tasks), weights.cumsum() / weights.sum()
        self._neighbours = Neighbours(
            split, model.neighbours, data.own_style, data.short_lists, data.neighbour_lists
        )

    def __call__(self, row: int, rng: np.random.Generator, slots: int) -> Batch:
        split, record = self._split, self._split.owners[row]
        task = self._tasks[np.searchsorted(self._shares[:-1], rng.random(), side="right")]
        aspect = split.sizes[record, 0] / split.sizes[record, 1]
        layout = split.layouts.take(row)
        condition, target = pose(task, layout, split.labels, aspect, self._data.paper_order, rng)
        rows = self._neighbours(row, rng)
        neighbours = self._features[rows] * (rows >= 0)[:, None]
        inputs = Inputs(split.images(record, self._model.image), neighbours, rows >= 0, condition)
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
) -> grain.MapDataset[Batch]:
    """One host's share of each batch, without end. `features` encodes each of the split's layouts."""
    samples, sizes = SampleSource(split, features, data, model), sorted({*data.buckets, model.slots})
    # A bucket keeps a slot free for the end token, unless it is the last.
    buckets = np.searchsorted(sizes[:-1], split.layouts.present.sum(-1), side="right")
    parts, weights = [], []
    for bucket in np.unique(buckets):
        rows = np.flatnonzero(buckets == bucket)
        stream = (
            grain.MapDataset.source(rows.tolist()).seed(seed * len(sizes) + int(bucket)).shuffle().repeat()
        )
        stream = stream.random_map(partial(samples, slots=sizes[bucket]))
        parts.append(stream.batch(data.batch // hosts, batch_fn=stack)[host::hosts])
        weights.append(len(rows))
    return grain.MapDataset.mix(parts, weights)
