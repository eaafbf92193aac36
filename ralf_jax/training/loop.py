"""Training: one jitted step over a data mesh. The same command again resumes from the last checkpoint."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import grain
import jax
import numpy as np
import orbax.checkpoint as ocp
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from tensorboardX import SummaryWriter
from tqdm import tqdm

from ralf_jax.data.pipeline import batches
from ralf_jax.errors import InputError
from ralf_jax.generators.interface import Batch, Generator, State
from ralf_jax.generators.model import make_generator
from ralf_jax.training.config import RunConfig
from ralf_jax.training.preparation import open_data, prepare_retrieval
from ralf_jax.training.workdir import Workdir


def train(config: RunConfig, workdir: Path) -> int:
    """Returns the step reached, which is short of the last if a signal stopped the run."""
    run = Workdir(workdir)
    if config.data.batch % jax.device_count():
        raise InputError(f"config: data.batch: must be a multiple of the {jax.device_count()} devices")
    with run.locked():
        split, config = open_data(config, run)
        generator = make_generator(config.generator, config.model, split.labels, config.recipe)
        run.begin(config, split.manifest)
        features = prepare_retrieval(config, run, split)
        dataset = batches(split, features, config.data, config.model, config.seed)
        with run.checkpoints() as manager, SummaryWriter(str(workdir / "tensorboard")) as writer:
            return _steps(config, generator, dataset, manager, writer)


def _steps(
    config: RunConfig,
    generator: Generator,
    dataset: grain.MapDataset[Batch],
    manager: ocp.CheckpointManager,
    writer: SummaryWriter,
) -> int:
    mesh = Mesh(np.array(jax.devices()), ("data",))
    whole, divided = NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("data"))
    init_key, key = jax.random.split(jax.random.key(config.seed))
    update = jax.jit(
        lambda state, batch, step: generator.update(state, batch, jax.random.fold_in(key, step)),
        in_shardings=(whole, divided, whole),
        out_shardings=whole,
        donate_argnums=0,
    )
    step, last = manager.latest_step() or 0, config.recipe.steps
    if step == last:
        return step
    state = jax.device_put(generator.init(init_key, dataset[0]), whole)
    if step:
        state = manager.restore(step, args=ocp.args.Composite(state=ocp.args.StandardRestore(state)))["state"]

    pending, since = [], time.monotonic()
    with (
        _stop_on_signal() as stop,
        closing(_prefetched(dataset[step:last], config.data.workers)) as stream,
        tqdm(desc="training", total=last, initial=step, unit="step", mininterval=1) as bar,
    ):
        for batch in stream:
            batch = jax.make_array_from_process_local_data(divided, batch)
            state, scalars = update(state, batch, step)
            pending.append(scalars)
            step += 1
            bar.update()
            stopping = stop.is_set()
            saving = stopping or step == last or step % config.checkpoint_every == 0
            if saving or step % config.log_every == 0:
                logged = jax.tree.map(lambda *values: float(np.mean(values)), *jax.device_get(pending))
                _check_finite(logged, step, manager)
                logged["samples_per_second"] = len(pending) * config.data.batch / (time.monotonic() - since)
                for name, value in logged.items():
                    writer.add_scalar(name, value, step)
                bar.set_postfix(loss=f"{logged['loss']:.3f}", refresh=False)
                pending, since = [], time.monotonic()
            if saving:
                _save(generator, state, step, manager)
            if stopping:
                break
    return step


def _prefetched(dataset: grain.MapDataset[Batch], workers: int) -> grain.DatasetIterator[Batch]:
    stream = dataset.to_iter_dataset(grain.ReadOptions(num_threads=1, prefetch_buffer_size=4))
    return iter(stream.mp_prefetch(grain.MultiprocessingOptions(workers)) if workers else stream)


def _save(generator: Generator, state: State, step: int, manager: ocp.CheckpointManager) -> None:
    _check_finite(state, step, manager)
    items = {"state": state, "weights": generator.weights(state)}
    manager.save(step, args=ocp.args.Composite(**{k: ocp.args.StandardSave(v) for k, v in items.items()}))


def _check_finite(tree: Any, step: int, manager: ocp.CheckpointManager) -> None:
    if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(jax.device_get(tree))):
        kept = f"; the checkpoint of step {manager.latest_step()} is kept" if manager.latest_step() else ""
        raise InputError(f"config: recipe.rate: training diverged by step {step}{kept}; try a lower rate")


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM let the step finish and be saved."""
    stop = threading.Event()
    wanted = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in wanted}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
