"""Evaluates a run or a model folder. What is not asked for is as the run was trained."""

from dataclasses import replace
from pathlib import Path

from ralf_jax.data.dataset import Split
from ralf_jax.errors import InputError
from ralf_jax.evaluation.benchmark import EvaluationSettings, evaluate_model, with_listed_neighbours
from ralf_jax.evaluation.report import Report
from ralf_jax.files.folders import read_manifest
from ralf_jax.generators.model import LIBRARY, Model
from ralf_jax.retrieval.library import Library
from ralf_jax.training.remote import local_copy
from ralf_jax.training.workdir import Workdir


def evaluate(place: str, library: Path | None, settings: EvaluationSettings) -> Report:
    """`library` is a library folder, or a data set whose train split serves as one."""
    source, posters = local_copy(place), None
    if (source / "model.json").exists():
        model, step = Model.load(source), read_manifest(source, "model")["step"]
    else:
        (model, step), config = Workdir(source).model(), Workdir(source).config
        if config.data.neighbour_lists and not (settings.data or library or settings.neighbour_lists):
            settings = replace(settings, neighbour_lists=Path(config.data.neighbour_lists))
        settings = replace(settings, data=settings.data or local_copy(config.data.path))
        if model.config.reads_canvases and not library:
            posters = Split(local_copy(config.data.path), "train")
    references = None
    if library and (library / "dataset.json").exists():
        posters = Split(
            library, "train", embedder="" if settings.neighbour_lists else model.perception.embedder
        )
        references = posters.library()
    elif library or (source / LIBRARY).exists():
        references = Library.load(library or source / LIBRARY)
        if not library:
            references, settings = with_listed_neighbours(model, references, settings)
    if model.config.reads_canvases and posters is None:
        raise InputError(
            f"{library}: fusion D reads its neighbours' canvases, so name a data set as --library"
        )
    notes = {"generator": model.name, "step": step, "library_size": len(references or ())}
    return evaluate_model(model, references, settings, notes, posters)
