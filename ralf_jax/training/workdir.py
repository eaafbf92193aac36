"""A run's folder: its settings, frozen layout encoder, library, checkpoints and TensorBoard events."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict

from ralf_jax.data.neighbours import LISTS
from ralf_jax.errors import InputError
from ralf_jax.files.documents import checked
from ralf_jax.files.folders import (
    FORMAT_VERSION,
    holding,
    read_arrays,
    read_manifest,
    write_arrays,
    write_file,
)
from ralf_jax.generators.interface import Weights
from ralf_jax.generators.model import LIBRARY, Model, layout_encoder
from ralf_jax.generators.trained_on import TrainedOn
from ralf_jax.retrieval.library import Library
from ralf_jax.training.checkpoints import Checkpoints
from ralf_jax.training.config import RunConfig, lessons
from ralf_jax.vision.perception import Perception

# These change nothing that is learned.
_FREE = (
    "checkpoint_every",
    "log_every",
    "validate_every",
    "data.workers",
    "data.path",
    "data.paper_neighbours",
    "prepared",
)


class Workdir:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.library, self.layout_encoder = path / LIBRARY, path / "layout_encoder.safetensors"
        self.encoder_progress, self.rehearsal = (
            path / "layout_encoder.progress",
            path / "rehearsal.safetensors",
        )
        self.checkpoints = Checkpoints(path / "checkpoints")
        self.best = path / "best.safetensors"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes the folder if need be. Refuses one that is something else, or that another run is using."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{self.path}: cannot write here: {error.strerror}") from error
        if any(not entry.name.startswith(".") for entry in self.path.iterdir()):
            read_manifest(self.path, "run")
        with holding(self.path, self.path / ".lock"):
            yield

    def begin(
        self, config: RunConfig, dataset: dict[str, Any], labels: Sequence[str], taught: TrainedOn
    ) -> None:
        """Records a run that has no checkpoint. An earlier attempt's layout encoder stays if it fits."""
        if (self.path / "run.json").exists():
            earlier = self.config
            same_start = (earlier.seed, earlier.start) == (config.seed, config.start)
            if not (same_start and self.shares_encoder(config, dataset, labels)):
                self.layout_encoder.unlink(missing_ok=True)
                self.encoder_progress.unlink(missing_ok=True)
        self.rehearsal.unlink(missing_ok=True)
        self.best.unlink(missing_ok=True)
        if self.library.exists():
            shutil.rmtree(self.library)
        run = {"format_version": FORMAT_VERSION, "kind": "run", "config": asdict(config), "dataset": dataset}
        self._record(run | {"labels": labels, "trained_on": asdict(taught)})

    def resume(self, config: RunConfig, dataset: dict[str, Any]) -> None:
        """Checks that the run here has the same settings and data."""
        earlier = read_manifest(self.path, "run")
        old, new = (flatten_dict(asdict(each), sep=".") for each in (self.config, config))
        free = set(_FREE)
        if all(Path(each["data.neighbour_lists"]).name == LISTS for each in (old, new)):
            free.add("data.neighbour_lists")  # a data set's own lists move with it
        for name in sorted((old.keys() | new.keys()) - free):
            if old.get(name) != new.get(name):
                raise InputError(
                    f"{self.path}: {name}: this run began with {old.get(name)}, not {new.get(name)}; "
                    "choose another --workdir"
                )
        if earlier["dataset"] != json.loads(json.dumps(dataset)):
            raise InputError(
                f"{self.path}: data.path: this run began on other data; choose another --workdir"
            )
        self._record(earlier | {"config": asdict(config)})

    def shares_encoder(self, config: RunConfig, dataset: dict[str, Any], labels: Sequence[str]) -> bool:
        """Whether this run's layout encoder has the sizes, the recipe and the data that another needs."""

        def recipe(each: RunConfig, data: dict[str, Any], names: Sequence[str]) -> object:
            return layout_encoder(each.model, names), each.pretraining, each.data.records, data["fingerprint"]

        own = read_manifest(self.path, "run")["dataset"]
        return recipe(self.config, own, self.labels) == recipe(config, dataset, labels)

    def keep_if_best(self, step: int, loss: float, weights: Weights) -> None:
        if loss < (read_arrays(self.best)["loss"] if self.best.exists() else np.inf):
            write_arrays(self.best, {"step": step, "loss": loss, "weights": weights})

    def _record(self, run: dict[str, Any]) -> None:
        write_file(self.path / "run.json", (json.dumps(run, indent=1) + "\n").encode())

    @property
    def labels(self) -> tuple[str, ...]:
        """The model's. In version 0.1.0 they were always the data set's."""
        run = read_manifest(self.path, "run")
        return tuple(run.get("labels", run["dataset"]["labels"]))

    @property
    def config(self) -> RunConfig:
        return checked(
            RunConfig, read_manifest(self.path, "run")["config"], f"{self.path / 'run.json'}: config"
        )

    @property
    def trained_on(self) -> TrainedOn:
        """A run of version 0.1.0 has no record of it, but its settings and its library tell."""
        if recorded := read_manifest(self.path, "run").get("trained_on"):
            return TrainedOn.of(recorded)
        config = self.config
        own = lessons(config, Library.load(self.library).layouts)
        return own.after(TrainedOn()) if config.start else own

    def model(self, best: bool = False) -> tuple[Model, int]:
        """The latest checkpoint, or the best on validation, and its step. The run may still be going."""
        config, dataset = self.config, read_manifest(self.path, "run")["dataset"]
        step = self.checkpoints.latest
        if not step:
            raise InputError(f"{self.path}: has no checkpoint yet")
        if best and not self.best.exists():
            raise InputError(
                f"{self.path}: has no best checkpoint, which needs a val split and validate_every steps"
            )
        kept: dict[str, Any]
        kept = read_arrays(self.best) if best else {"step": step, "weights": self.checkpoints.weights(step)}
        model = Model(
            config.generator,
            config.model,
            self.labels,
            Perception.of(dataset, self.path),
            self.trained_on,
            kept["weights"],
            read_arrays(self.layout_encoder) if config.model.neighbours else {},
        )
        return model, int(kept["step"])
