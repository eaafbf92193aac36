"""Takes a preset through training, resuming, export and sampling, to see that they work on this machine."""

import shutil
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import safetensors.numpy

from ralf_jax.data.dataset import Split
from ralf_jax.decoding.rules import rules_of
from ralf_jax.decoding.sampler import Sampling
from ralf_jax.generators.model import Model
from ralf_jax.generators.portable import CANDIDATES, SAMPLER, blank_arguments, flatten
from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import stack
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.precision import precision
from ralf_jax.models.ralf import Ralf
from ralf_jax.training.config import RunConfig
from ralf_jax.training.export import export
from ralf_jax.training.loop import train
from ralf_jax.training.preparation import PLAIN_SHAPES
from ralf_jax.training.workdir import Workdir

_QUARTER, _CPU_QUARTER, _CPU_BATCH = 50, 2, 2  # a quarter of the steps
_PRETRAINING_STEPS, _COMPARED, _REPEATS = 20, 2, 5
# Relative. A GPU sums in no fixed order, and multiplies float32 with a mantissa of 10 bits.
_RESUMED_ERROR, _LOGIT_ERROR = 0.02, {"float32": 0.01, "bfloat16": 0.05}


class Finding(NamedTuple):
    check: str
    passed: bool
    measured: str


def examine(preset: RunConfig, dtype: str, home: Path) -> Iterator[Finding]:
    """`home` is an empty folder. The run starts from random weights, on plain shapes."""
    config, run = _shortened(preset, dtype), Workdir(home / "run")
    steps, batch = config.recipe.steps, config.data.batch
    logged: dict[int, Mapping[str, float]] = {}
    train(config, str(run.path), on_log=logged.__setitem__)
    first, *later = logged.values()  # the first quarter is mostly compiling
    speed, last = statistics.median(each["samples_per_second"] for each in later), later[-1]["loss"]
    measured = f"{speed:,.1f} samples a second in batches of {batch}; loss {first['loss']:.2f} to {last:.2f}"
    yield Finding("train", last < first["loss"], measured)

    shutil.rmtree(run.checkpoints.folder / str(steps))
    logged.clear()
    train(config, str(run.path), on_log=logged.__setitem__)
    error = abs(logged[steps]["loss"] / last - 1)
    measured = f"from step {config.checkpoint_every}, the loss comes within {error:.1e}"
    yield Finding("resume", list(logged) == [steps] and error < _RESUMED_ERROR, measured)

    export(str(run.path), home / "model")
    model, split = Model.load(home / "model"), Split(Path(run.config.data.path), "train")
    yield check_export(model, home / "model")
    yield check_sampling(model, split, batch)
    yield check_against_cpu(model, split)


def _shortened(preset: RunConfig, dtype: str) -> RunConfig:
    quarter, data = _QUARTER, replace(preset.data, path=PLAIN_SHAPES)
    if jax.default_backend() == "cpu":
        quarter, data = _CPU_QUARTER, replace(data, batch=_CPU_BATCH * jax.device_count(), workers=0)
    return replace(
        preset,
        model=replace(preset.model, precision=dtype),  # type: ignore[arg-type]
        data=data,
        recipe=replace(preset.recipe, steps=4 * quarter, pretrained=False),
        pretraining=replace(preset.pretraining, steps=_PRETRAINING_STEPS),
        checkpoint_every=3 * quarter,
        log_every=quarter,
    )


def check_export(model: Model, folder: Path) -> Finding:
    sampler = jax.jit(jax.export.deserialize(bytearray((folder / SAMPLER).read_bytes())).call)
    weights = jax.device_put(safetensors.numpy.load_file(folder / "weights.safetensors"))
    full = _full(model)
    arguments = flatten(
        blank_arguments(model) | {"condition": stack([full]), "rules": stack([rules_of(full)])}
    )
    result, seconds = _timed(lambda: jax.device_get(sampler(weights, arguments)))
    measured = f"{SAMPLER} draws {CANDIDATES} candidates in {1000 * seconds:,.1f} ms"
    return Finding("export", _is_whole(result["boxes"], result["likelihood"]), measured)


def check_sampling(model: Model, split: Split, count: int) -> Finding:
    given = _inputs(model, split, count), stack([rules_of(_full(model))] * count)
    keys = jax.random.split(jax.random.key(0), (count, 1))
    samples, seconds = _timed(lambda: model.sample(*given, keys, Sampling()))
    measured = f"{1000 * seconds / count:,.2f} ms a layout of {model.config.slots}, in batches of {count}"
    return Finding("sample", _is_whole(samples.boxes, samples.likelihood), measured)


def check_against_cpu(model: Model, split: Split) -> Finding:
    network: Ralf = model.generator.network  # type: ignore[attr-defined]
    arguments = model.weights, _inputs(model, split, _COMPARED), split.layouts.take(slice(_COMPARED))

    def logits(device: jax.Device, dtype: str) -> np.ndarray:
        with precision(dtype):  # a new function each time, since JAX does not know that the trace differs
            return np.asarray(jax.jit(lambda *x: network.apply(*x))(*jax.device_put(arguments, device)))

    dtype = model.config.precision
    own, exact = logits(jax.local_devices()[0], dtype), logits(jax.devices("cpu")[0], "float32")
    error = float(np.linalg.norm(own - exact) / np.linalg.norm(exact))
    return Finding(
        "compare", error < _LOGIT_ERROR[dtype], f"logits are within {error:.1e} of a CPU's float32"
    )


def _full(model: Model) -> Condition:
    """It lists an element for each slot, so that decoding cannot end early."""
    condition = Condition.blank(model.config.slots, 1.0, add_more=False)
    condition.labels[:] = 0
    return condition


def _inputs(model: Model, split: Split, count: int) -> Inputs:
    records = np.arange(count) % len(split)
    rows = np.tile(np.arange(model.config.neighbours), (count, 1))
    images, conditions = split.images_of(records, model.config.image), stack([_full(model)] * count)
    return Inputs(images, model.neighbours(split.layouts, rows), rows >= 0, conditions)


def _is_whole(boxes: np.ndarray, likelihood: np.ndarray) -> bool:
    return bool((boxes[..., 2:] > 0).all() and np.isfinite(likelihood).all())


def _timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the median seconds of the calls after the first."""
    result, times = call(), []
    for _ in range(_REPEATS):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return result, statistics.median(times)
