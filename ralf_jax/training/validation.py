"""How a run does on its validation split: the loss, the metrics of sampled layouts, and a sheet of them."""

from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Int
from PIL import Image

from ralf_jax.data.dataset import Split
from ralf_jax.data.tasks import pose
from ralf_jax.decoding.rules import rules_of
from ralf_jax.decoding.sampler import Sampling
from ralf_jax.evaluation.canvases import split_canvases
from ralf_jax.evaluation.pictures import wireframe
from ralf_jax.evaluation.sampling import to_layouts
from ralf_jax.evaluation.scoring import Scores, score
from ralf_jax.generators.interface import Batch, Generator, State
from ralf_jax.layout.layouts import concatenate, stack
from ralf_jax.models.inference import inference
from ralf_jax.models.inputs import Inputs
from ralf_jax.render.sheet import contact_sheet
from ralf_jax.retrieval.published import published_neighbours
from ralf_jax.training.config import RunConfig

_RECORDS, _BATCH, _SHOWN = 256, 32, 8


class Progress(NamedTuple):
    scores: Scores  # with "loss", and without the metrics that apply to no layout
    sheet: Image.Image  # true layouts above sampled ones


class Validation:
    """On one device. Its records, tasks and random keys are the same every time."""

    def __init__(
        self,
        config: RunConfig,
        generator: Generator,
        train: Split,
        held_out: Split,
        features: Float[np.ndarray, "layouts width"],
    ) -> None:
        """`features` encodes each of the layouts of `train`."""
        size = min(_BATCH, config.data.batch // jax.device_count(), len(held_out))
        count = min(_RECORDS, len(held_out)) // size * size
        self._generator, self._split = generator, held_out
        self._canvases = split_canvases(held_out, count, None)
        rows = _neighbours(config, train, held_out, count)
        self._batches = [
            _batch(config, train, held_out, features, records, rows[records])
            for records in np.arange(count).reshape(-1, size)
        ]

        def loss(state: State, batch: Batch, key: Array) -> Float[Array, ""]:
            with inference():  # the compiler drops the gradients, which nothing reads
                return generator.update(state, batch, key)[1]["loss"]

        self._loss, self._sample = jax.jit(loss), jax.jit(generator.sample)

    def __call__(self, state: State) -> Progress:
        losses, parts = [], []
        for number, batch in enumerate(self._batches):
            key, conditions = jax.random.key(number), batch.inputs.condition
            size = len(conditions.labels)
            rules = stack([rules_of(jax.tree.map(itemgetter(at), conditions)) for at in range(size)])
            given = batch.inputs, rules, jax.random.split(key, (size, 1)), Sampling()
            samples = jax.device_get(self._sample(self._generator.weights(state), *given))
            parts.append(to_layouts(samples.labels[:, 0], samples.boxes[:, 0]))
            losses.append(float(self._loss(state, batch, key)))
        sampled, labels = concatenate(parts), self._split.labels
        (scores,) = score(self._canvases, [sampled], labels, shm=False)
        scores = {name: value for name, value in scores.items() if np.isfinite(value)}
        shown = range(min(_SHOWN, len(self._canvases)))
        pictures = [
            wireframe(self._canvases, record, layouts.take(record), labels)
            for layouts in (concatenate([batch.target for batch in self._batches]), sampled)
            for record in shown
        ]
        return Progress({"loss": float(np.mean(losses)), **scores}, contact_sheet(pictures, len(shown)))


def _neighbours(config: RunConfig, train: Split, held_out: Split, count: int) -> Int[np.ndarray, "count k"]:
    """Rows of the training layouts, or -1."""
    k, library, lists = config.model.neighbours, train.library(), config.data.neighbour_lists
    if lists and k:
        found = published_neighbours(Path(lists), held_out.name, held_out.ids[:count], library, k)
    else:
        aspects = held_out.aspects[:count] if config.model.framings else None
        found = library.search(held_out.keys[:count], k, held_out.groups[:count], aspects)
    return np.append(train.starts[train.counts > 0], -1)[found]


def _batch(
    config: RunConfig,
    train: Split,
    held_out: Split,
    features: Float[np.ndarray, "layouts width"],
    records: Int[np.ndarray, " n"],
    rows: Int[np.ndarray, "n k"],
) -> Batch:
    """Each record's first layout, posed as one of the run's tasks."""
    data, image, posed = config.data, config.model.image, []
    odds = np.array(list(data.tasks.values()), float)
    for record in records:
        rng, layout = np.random.default_rng(record), held_out.layouts.take(held_out.starts[record])
        task = rng.choice(list(data.tasks), p=odds / odds.sum())
        posed.append(pose(task, layout, held_out.labels, held_out.aspects[record], data.paper_order, rng))
    conditions, targets = stack([each[0] for each in posed]), stack([each[1] for each in posed])
    neighbours = features[rows] * (rows >= 0)[..., None]
    inputs = Inputs(held_out.images_of(records, image), neighbours, rows >= 0, conditions)
    if config.model.reads_canvases:
        inputs = inputs._replace(canvases=train.images_of(train.owners[rows], image))
    return Batch(inputs, targets)
