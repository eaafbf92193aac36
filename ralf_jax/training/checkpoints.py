"""Orbax checkpoints. State is the same on every device, so one host saves and restores it alone."""

import errno
import os
import shutil
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp

from ralf_jax.generators.interface import State, Weights

KEPT = 2
_METADATA_BYTES = 2**23  # a generous bound on what Orbax writes beside the arrays


class Checkpoints:
    """Each step's folder holds the generator's `state`, and its `weights`, which can be read without it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    @property
    def steps(self) -> list[int]:
        """Orbax gives a folder its plain name only once it is whole."""
        return sorted(int(path.name) for path in self.folder.glob("*") if path.name.isdigit())

    @property
    def latest(self) -> int:
        return max(self.steps, default=0)

    def save(self, step: int, state: State, weights: Weights) -> None:
        self.folder.mkdir(exist_ok=True)
        self._clear_leftovers()  # those of a save that failed may be what fills the disk
        _check_room(self.folder, (state, weights))
        items = {"state": ocp.args.PyTreeSave(state), "weights": ocp.args.PyTreeSave(weights)}
        self._checkpointer().save(self.folder / str(step), ocp.args.Composite(**items))
        for old in self.steps[:-KEPT]:
            (self.folder / str(old)).rename(self.folder / f"{old}.old")
        self._clear_leftovers()

    def _clear_leftovers(self) -> None:
        for path in self.folder.iterdir():
            if path.is_dir() and not path.name.isdigit():
                shutil.rmtree(path)

    def state(self, step: int, like: State) -> State:
        return self._restore(step, "state", like)

    def weights(self, step: int) -> Weights:
        saved = ocp.PyTreeCheckpointHandler().metadata(self.folder / str(step) / "weights").tree
        return self._restore(step, "weights", saved)

    def _restore(self, step: int, name: str, like: Any) -> Any:
        on_host = jax.tree.map(lambda _: ocp.RestoreArgs(np.ndarray), like)
        args = ocp.args.Composite(**{name: ocp.args.PyTreeRestore(like, restore_args=on_host)})
        return self._checkpointer().restore(self.folder / str(step), args)[name]

    def _checkpointer(self) -> ocp.Checkpointer:
        host = jax.process_index()
        alone = ocp.options.MultiprocessingOptions(primary_host=host, active_processes={host})
        handlers = ocp.handlers.DefaultCheckpointHandlerRegistry()
        for name in ("state", "weights"):
            handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone)
            for args in (ocp.args.PyTreeSave, ocp.args.PyTreeRestore):
                handlers.add(name, args, handler)
        options = ocp.CompositeOptions(multiprocessing_options=alone)
        composite = ocp.CompositeCheckpointHandler(composite_options=options, handler_registry=handlers)
        return ocp.Checkpointer(composite, multiprocessing_options=alone)


def write_plain(folder: Path, weights: Weights) -> None:
    """A checkpoint that Orbax's `StandardCheckpointer` restores with no argument but the folder."""
    _check_room(folder.parent, weights)
    with ocp.StandardCheckpointer() as checkpointer:
        checkpointer.save(folder.resolve(), weights)


def _check_room(folder: Path, tree: Any) -> None:
    """Once a write has failed, Orbax's threads print hundreds of lines that cannot be caught."""
    needed = _METADATA_BYTES + sum(np.asarray(leaf).nbytes for leaf in jax.tree.leaves(tree))
    if shutil.disk_usage(folder).free < needed:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
