"""A run's folder: its settings, frozen layout encoder, library, checkpoints and TensorBoard events."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from filelock import FileLock, Timeout
from flax.traverse_util import flatten_dict

from ralf_jax.errors import InputError
from ralf_jax.folders import FORMAT_VERSION, read_arrays, read_manifest, write_folder
from ralf_jax.generators.model import LIBRARY, Model
from ralf_jax.retrieval.library import Library
from ralf_jax.training.config import RunConfig
from ralf_jax.vision.perception import Perception

os.environ.setdefault("NO_GCE_CHECK", "true")  # Orbax brings libraries that look for a cloud metadata server

# These change nothing that is learned.
_FREE = ("checkpoint_every", "log_every", "data.workers", "data.path")


class Workdir:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.library, self.layout_encoder = path / LIBRARY, path / "layout_encoder.safetensors"
        self._checkpoints = path.resolve() / "checkpoints"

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
            old, new = (flatten_dict(each["config"], sep=".") for each in (earlier, run))
            for name in sorted(new.keys() - _FREE):
                if old.get(name) != new[name]:
                    raise InputError(
                        f"{self.path}: {name}: this run began with {old.get(name)}, not {new[name]}; "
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
        return RunConfig.of(read_manifest(self.path, "run")["config"])

    def checkpoints(self) -> ocp.CheckpointManager:
        """Each holds the generator's `state`, and its `weights`, which can be read without the generator."""
        options = ocp.CheckpointManagerOptions(
            max_to_keep=2, cleanup_tmp_directories=True, enable_async_checkpointing=False
        )
        return ocp.CheckpointManager(self._checkpoints, options=options)

    def model(self) -> tuple[Model, int]:
        """The model at the latest checkpoint, and that checkpoint's step. The run may still be going."""
        config, dataset = self.config, read_manifest(self.path, "run")["dataset"]
        step = max((int(path.name) for path in self._checkpoints.glob("*") if path.name.isdigit()), default=0)
        if not step:
            raise InputError(f"{self.path}: has no checkpoint yet")
        saved, reader = self._checkpoints / str(step) / "weights", ocp.PyTreeCheckpointer()
        on_host = jax.tree.map(
            lambda _: ocp.RestoreArgs(np.ndarray), reader.metadata(saved).item_metadata.tree
        )
        weights = reader.restore(saved, restore_args=on_host)
        model = Model(
            config.generator,
            config.model,
            tuple(dataset["labels"]),
            Perception.of(dataset, self.path),
            config.data.paper_order,
            weights,
            read_arrays(self.layout_encoder) if config.model.neighbours else {},
        )
        return model, step


def export(workdir: Path, out: Path) -> int:
    """Writes a self-contained model folder from the latest checkpoint, and returns that step."""
    run = Workdir(workdir)
    model, step = run.model()
    with write_folder(out, "model", {**model.manifest, "step": step}) as draft:
        model.write_weights(draft)
        if model.config.neighbours:
            Library.load(run.library).save(draft / LIBRARY)
    return step
