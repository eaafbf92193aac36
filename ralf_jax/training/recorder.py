"""Writes a run's scalars and checkpoints, and stops it before anything that is not finite is saved."""

from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
from tensorboardX import SummaryWriter

from ralf_jax.errors import InputError
from ralf_jax.generators.interface import Generator, State
from ralf_jax.training.remote import upload
from ralf_jax.training.workdir import Workdir


class Recorder:
    """On hosts that have no `run`, it only checks, so that all hosts stop together."""

    def __init__(self, run: Workdir | None, place: str, generator: Generator, saved: int) -> None:
        self._run, self._place, self._generator, self._saved = run, place, generator, saved
        self._writer = run and SummaryWriter(str(run.path / "tensorboard"), purge_step=saved + 1)

    def log(self, step: int, scalars: Mapping[str, float]) -> None:
        self._check(step, scalars)
        if self._writer:
            for name, value in scalars.items():
                self._writer.add_scalar(name, value, step)

    def save(self, step: int, state: State) -> None:
        state = jax.device_get(state)
        self._check(step, state)
        if self._run and self._writer:
            self._run.checkpoints.save(step, state, self._generator.weights(state))
            self._writer.flush()
            upload(self._place)
        self._saved = step

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _check(self, step: int, tree: Any) -> None:
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)):
            kept = f"; the checkpoint of step {self._saved} is kept" if self._saved else ""
            raise InputError(f"config: recipe.rate: training diverged by step {step}{kept}; try a lower rate")
