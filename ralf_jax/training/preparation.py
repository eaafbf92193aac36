"""What a run needs before its first step. Each part is kept in the workdir, and made only once."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from jaxtyping import Float

from ralf_jax.data.builder import find_builder
from ralf_jax.data.dataset import Split
from ralf_jax.data.plan import Options
from ralf_jax.errors import InputError
from ralf_jax.folders import read_arrays, write_arrays
from ralf_jax.generators.layout_features import LayoutFeatures
from ralf_jax.generators.model import layout_encoder
from ralf_jax.training.config import RunConfig
from ralf_jax.training.workdir import Workdir
from ralf_jax.vision.perception import BACKBONES

PLAIN_SHAPES = "shapes"  # as `data.path`: a small data set that needs no files and no download


def open_data(config: RunConfig, run: Workdir) -> tuple[Split, RunConfig]:
    """The training split, and the config with that data set's absolute path."""
    if not config.data.path:
        raise InputError(
            "config: data.path: name a data set with --config.data.path=DIR; see ralf data build"
        )
    folder = Path(config.data.path)
    if config.data.path == PLAIN_SHAPES and not folder.exists():
        folder = run.path / ".shapes"
        if not folder.exists():
            options = Options(
                perception=BACKBONES["pixels"], slots=config.model.slots, canvases=50, layouts=8
            )
            find_builder("synthetic").build(options, folder)
    split = Split(folder, "train")
    if not len(split.owners):
        raise InputError(f"{folder}: its train split has no layouts")
    if split.manifest["slots"] != config.model.slots:
        raise InputError(
            f"{folder}: slots: it was built with {split.manifest['slots']}, "
            f"but the config's model.slots is {config.model.slots}"
        )
    return split, replace(config, data=replace(config.data, path=str(folder.resolve())))


def prepare_retrieval(config: RunConfig, run: Workdir, split: Split) -> Float[np.ndarray, "layouts width"]:
    """Writes the library and the layout encoder, and returns the features of each training layout."""
    if not run.library.exists():
        split.library(np.flatnonzero(split.counts)[: config.library_size or None]).save(run.library)
    if not config.model.neighbours:
        return np.zeros((0, config.model.layout_width), np.float32)
    encoder = layout_encoder(config.model, split.labels)
    if not run.layout_encoder.exists():
        features = LayoutFeatures.pretrain(encoder, split.layouts, config.pretraining, config.seed)
        write_arrays(run.layout_encoder.with_suffix(".part"), features.params)
        run.layout_encoder.with_suffix(".part").replace(run.layout_encoder)
    return LayoutFeatures(encoder, read_arrays(run.layout_encoder))(split.layouts)
