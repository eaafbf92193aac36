"""Writes a run's scalars and checkpoints, and stops it before anything that is not finite is saved."""

import time
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.summary import scalar

from ralf_jax.errors import InputError
from ralf_jax.generators.interface import Generator, State
from ralf_jax.training.remote import upload
from ralf_jax.training.workdir import Workdir


class Recorder:
    """On hosts that have no `run`, it only checks, so that all hosts stop together."""

    def __init__(self, run: Workdir | None, place: str, generator: Generator, saved: int) -> None:
        self._run, self._place, self._generator, self._saved = run, place, generator, saved
        self._writer = None
        if run:
            # SummaryWriter writes from a thread, which dies on a full disk and leaves the run waiting for it.
            (run.path / "tensorboard").mkdir(exist_ok=True)
            self._writer = EventsWriter(str(run.path / "tensorboard" / "events"))
            # TensorBoard drops what an earlier attempt logged from this step on.
            self._write(saved + 1, session_log=SessionLog(status=SessionLog.START))

    def log(self, step: int, scalars: Mapping[str, float]) -> None:
        self._check(step, scalars)
        for name, value in scalars.items():
            self._write(step, summary=scalar(name, value))

    def save(self, step: int, state: State) -> None:
        state = jax.device_get(state)
        self._check(step, state)
        if self._run:
            self._run.checkpoints.save(step, state, self._generator.weights(state))
            upload(self._place)
        self._saved = step

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _write(self, step: int, **content: Any) -> None:
        if self._writer:
            self._writer.write_event(Event(wall_time=time.time(), step=step, **content))
            self._writer.flush()

    def _check(self, step: int, tree: Any) -> None:
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)):
            kept = f"; the checkpoint of step {self._saved} is kept" if self._saved else ""
            raise InputError(f"config: recipe.rate: training diverged by step {step}{kept}; try a lower rate")
