"""Writes a run's scalars, sheets and checkpoints. It stops the run before anything not finite is saved."""

import io
import time
from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.summary import scalar

from ralf_jax.errors import InputError
from ralf_jax.generators.interface import Generator, State
from ralf_jax.training.remote import upload
from ralf_jax.training.validation import Validation
from ralf_jax.training.workdir import Workdir


class Recorder:
    """On hosts that have no `run`, it only checks, so that all hosts stop together."""

    def __init__(
        self,
        run: Workdir | None,
        place: str,
        generator: Generator,
        saved: int,
        validation: Validation | None,
        on_log: Callable[[int, Mapping[str, float]], None],
    ) -> None:
        self._run, self._place, self._generator, self._saved = run, place, generator, saved
        self._validation, self._on_log, self._writer = validation, on_log, None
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
        self._on_log(step, scalars)

    def validate(self, step: int, state: State) -> None:
        """Comes before the step's `save`, so that a run that is stopped between them validates again."""
        if not (self._run and self._validation):
            return
        state = jax.tree.map(lambda leaf: leaf.addressable_data(0), state)
        if not _is_finite(state):  # `save` stops all hosts together
            return
        scores, sheet = self._validation(state)
        for name, value in scores.items():
            self._write(step, summary=scalar(f"validation/{name}", value))
        sheet.save(png := io.BytesIO(), "png")
        picture = Summary.Image(height=sheet.height, width=sheet.width, encoded_image_string=png.getvalue())
        self._write(step, summary=Summary(value=[Summary.Value(tag="validation/samples", image=picture)]))
        self._run.keep_if_best(step, scores["loss"], self._generator.weights(state))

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
        if not _is_finite(tree):
            kept = f"; the checkpoint of step {self._saved} is kept" if self._saved else ""
            raise InputError(f"config: recipe.rate: training diverged by step {step}{kept}; try a lower rate")


def _is_finite(tree: Any) -> bool:
    return all(np.isfinite(np.asarray(leaf)).all() for leaf in jax.tree.leaves(tree))
