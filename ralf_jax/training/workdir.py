"""A run's folder: its settings, frozen layout encoder, library, checkpoints and TensorBoard events."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from flax.traverse_util import flatten_dict

from ralf_jax.errors import InputError
from ralf_jax.files.documents import checked
from ralf_jax.files.folders import FORMAT_VERSION, read_arrays, read_manifest
from ralf_jax.generators.model import LIBRARY, Model
from ralf_jax.generators.trained_on import TrainedOn
from ralf_jax.retrieval.library import Library
from ralf_jax.training.checkpoints import Checkpoints
from ralf_jax.training.config import RunConfig, lessons
from ralf_jax.vision.perception import Perception

# These change nothing that is learned.
_FREE = ("checkpoint_every", "log_every", "data.workers", "data.path", "prepared")


class Workdir:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.library, self.layout_encoder = path / LIBRARY, path / "layout_encoder.safetensors"
        self.checkpoints = Checkpoints(path / "checkpoints")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes the folder if need be. Refuses one that is something else, or that another run is using."""
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if any(not entry.name.startswith(".") for entry in self.path.iterdir()):
                read_manifest(self.path, "run")
            lock.acquire()
        except Timeout:
            raise InputError(f"{self.path}: another run is using this folder") from None
        except OSError as error:
            raise InputError(f"{self.path}: cannot write here: {error.strerror}") from error
        try:
            yield
        finally:
            lock.release()

    def begin(self, config: RunConfig, dataset: dict[str, Any]) -> None:
        """Records a new run, or checks that the one here has the same settings and data."""
        run = {"format_version": FORMAT_VERSION, "kind": "run", "config": asdict(config), "dataset": dataset}
        run = json.loads(json.dumps(run))
        if (self.path / "run.json").exists():
            earlier = read_manifest(self.path, "run")
            old, new = (flatten_dict(asdict(each), sep=".") for each in (self.config, config))
            for name in sorted((old.keys() | new.keys()) - set(_FREE)):
                if old.get(name) != new.get(name):
                    raise InputError(
                        f"{self.path}: {name}: this run began with {old.get(name)}, not {new.get(name)}; "
                        "choose another --workdir"
                    )
            if earlier["dataset"] != run["dataset"]:
                raise InputError(
                    f"{self.path}: data.path: this run began on other data; choose another --workdir"
                )
        (self.path / ".run.json").write_text(json.dumps(run, indent=1) + "\n", encoding="utf-8")
        (self.path / ".run.json").replace(self.path / "run.json")

    @property
    def config(self) -> RunConfig:
        return checked(
            RunConfig, read_manifest(self.path, "run")["config"], f"{self.path / 'run.json'}: config"
        )

    @property
    def trained_on(self) -> TrainedOn:
        config = self.config
        own = lessons(config, Library.load(self.library).layouts)
        return own.after(TrainedOn()) if config.start else own

    def model(self) -> tuple[Model, int]:
        """The model at the latest checkpoint, and that checkpoint's step. The run may still be going."""
        config, dataset = self.config, read_manifest(self.path, "run")["dataset"]
        step = self.checkpoints.latest
        if not step:
            raise InputError(f"{self.path}: has no checkpoint yet")
        model = Model(
            config.generator,
            config.model,
            tuple(dataset["labels"]),
            Perception.of(dataset, self.path),
            self.trained_on,
            self.checkpoints.weights(step),
            read_arrays(self.layout_encoder) if config.model.neighbours else {},
        )
        return model, step
