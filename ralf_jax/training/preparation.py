"""What a run needs before its first step. Each part is kept in the workdir, and made only once."""

from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Float

from ralf_jax.data.builder import find_builder
from ralf_jax.data.dataset import Split
from ralf_jax.data.neighbours import check_papers_search, own_lists
from ralf_jax.data.pipeline import DataConfig, Rehearsal
from ralf_jax.data.plan import Options
from ralf_jax.errors import InputError
from ralf_jax.files.folders import read_arrays, read_manifest, write_arrays
from ralf_jax.generators.interface import Generator, Weights
from ralf_jax.generators.layout_features import LayoutFeatures
from ralf_jax.generators.model import layout_encoder
from ralf_jax.layout.conditions import TASKS
from ralf_jax.layout.layouts import Layout
from ralf_jax.models.layout_encoder import LayoutEncoder
from ralf_jax.training.config import RunConfig, lessons
from ralf_jax.training.rehearsal import no_rehearsal, rehearse
from ralf_jax.training.remote import is_remote, local_copy
from ralf_jax.training.warm_start import relabelled, starting_model, with_labels
from ralf_jax.training.workdir import Workdir
from ralf_jax.vision.perception import BACKBONES

PLAIN_SHAPES = "shapes"  # as `data.path`: a small data set that needs no files and no download


def open_data(config: RunConfig, home: Path) -> tuple[Split, RunConfig]:
    """The training split, and the config with absolute paths. Plain shapes are made under `home`."""
    data = config.data
    if not data.path:
        raise InputError(
            "config: data.path: name a data set with --config.data.path=DIR; see ralf data build"
        )
    folder = local_copy(data.path)
    if data.path == PLAIN_SHAPES and not folder.exists():
        folder, data = home / ".shapes", replace(data, paper_neighbours=False)
        untrained = not Workdir(home).checkpoints.latest
        if not folder.exists() or (
            untrained and read_manifest(folder, "dataset")["slots"] != config.model.slots
        ):
            options = Options(
                perception=BACKBONES["pixels"], slots=config.model.slots, canvases=50, layouts=8
            )
            find_builder("synthetic").build(options, folder)
    split = Split(folder, "train", data.records, data.retriever)
    if not len(split.owners):
        raise InputError(f"{folder}: its train split has no layouts")
    if split.manifest["slots"] != config.model.slots:
        raise InputError(
            f"{folder}: slots: it was built with {split.manifest['slots']}, "
            f"but the config's model.slots is {config.model.slots}"
        )
    path = data.path if is_remote(data.path) else str(folder.resolve())
    lists = data.neighbour_lists and str(Path(data.neighbour_lists).resolve())
    if data.paper_neighbours and not (lists or data.retriever or data.records or data.searched):
        lists = str(own_lists(folder.resolve()) or "")
    return split, replace(config, data=replace(data, path=path, neighbour_lists=lists))


def open_run(config: RunConfig, run: Workdir, split: Split) -> Weights | None:
    """Until its first checkpoint, a run begins anew with any settings. Returns the weights to fine-tune."""
    if run.checkpoints.latest:
        run.resume(config, split.manifest)
        return None
    data = config.data
    if data.paper_neighbours and config.model.neighbours and not (data.neighbour_lists or data.retriever):
        check_papers_search(split)
    taught = lessons(config, split.layouts)
    if not config.start:
        run.begin(config, split.manifest, split.labels, taught)
        return None
    start, library = starting_model(config, split)
    labels = sorted({*start.labels, *split.labels}) if config.keep_labels else split.labels
    run.begin(config, split.manifest, labels, taught.after(start.trained_on))
    variables, encoder = relabelled(start, labels)
    if encoder:
        write_arrays(run.layout_encoder, encoder)
    records, layouts = rehearse(start, library, with_labels(split, labels), config.seed)
    if layouts.present.any():
        write_arrays(run.rehearsal, {"records": records, "layouts": layouts._asdict()})
    return variables


def stored_rehearsal(run: Workdir | None, slots: int) -> Rehearsal:
    if not (run and run.rehearsal.exists()):
        return no_rehearsal(slots)
    arrays = read_arrays(run.rehearsal)
    return Rehearsal(arrays["records"], Layout(**arrays["layouts"]))


def prepare_retrieval(config: RunConfig, run: Workdir, split: Split) -> Float[np.ndarray, "layouts width"]:
    """Writes the library and the layout encoder, and returns the features of each training layout."""
    if not run.library.exists():
        split.library(np.flatnonzero(split.counts)[: config.library_size or None]).save(run.library)
    if not config.model.neighbours:
        return np.zeros((len(split.owners), config.model.layout_width), np.float32)
    encoder = layout_encoder(config.model, split.labels)
    if config.prepared and not run.layout_encoder.exists():
        _take_over(Workdir(local_copy(config.prepared)), config, run, split)
    if not run.layout_encoder.exists():
        held_out = validation_split(split)
        features = LayoutFeatures.pretrain(
            encoder,
            split.layouts,
            config.pretraining,
            config.seed,
            run.encoder_progress,
            held_out.layouts.take(held_out.starts) if held_out else None,
        )
        write_arrays(run.layout_encoder, features.params)
    return LayoutFeatures(encoder, read_arrays(run.layout_encoder))(split.layouts)


def frozen_weights(encoder: LayoutEncoder, run: Workdir | None) -> Weights:
    """Without a run, zeros of their shapes."""
    if run:
        return read_arrays(run.layout_encoder)
    shapes = jax.eval_shape(encoder.init, jax.random.key(0), Layout.empty(1, 1))["params"]
    return jax.tree.map(lambda each: np.zeros(each.shape, each.dtype), shapes)


def validation_split(train: Split) -> Split | None:
    """In the labels of `train`, and with its kind of keys. None unless each of its records has a layout."""
    if "val" not in train.manifest["splits"]:
        return None
    split = Split(train.folder, "val", embedder=train.perception.embedder)
    return with_labels(split, train.labels) if split.counts.all() else None


def _take_over(other: Workdir, config: RunConfig, run: Workdir, split: Split) -> None:
    if not other.shares_encoder(config, split.manifest, split.labels):
        raise InputError(f"config: prepared: {other.path} has other data, or another layout encoder")
    write_arrays(run.layout_encoder, read_arrays(other.layout_encoder))


def for_generator(data: DataConfig, generator: Generator) -> DataConfig:
    """Without the tasks that the generator does not have."""
    tasks = {
        name: weight * (name in generator.tasks or name not in TASKS) for name, weight in data.tasks.items()
    }
    if any(data.tasks.values()) and not any(tasks.values()):
        raise InputError(f"config: data.tasks: this generator has only {', '.join(generator.tasks)}")
    return replace(data, tasks=tasks)
