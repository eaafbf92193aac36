"""RALF as published, on a GPU or TPU.

    ralf train --config paper:pku,refinement --config.data.path=data/pku --workdir runs/pku-refinement

The words after the colon come in any order:
- pku (the default) or cgl;
- unconstrained (the default), labels, sizes, completion, refinement, relations, or all six in one model;
- autoreg for the baseline with its published recipe; --config.generator=autoreg gives it RALF's instead.

The paper's figures for the unconstrained task, which this code has not been trained to confirm:
PKU Occ 0.119, Rea 0.0128, Und 0.92, Ove 0.008; CGL Occ 0.125, Rea 0.0180, Und 0.98, Ove 0.004.
"""

from dataclasses import replace

from ml_collections import ConfigDict

from ralf_jax.data.pipeline import DataConfig
from ralf_jax.data.tasks import PAPER_TASKS
from ralf_jax.errors import InputError
from ralf_jax.generators.layout_features import PretrainingConfig
from ralf_jax.generators.recipe import Recipe
from ralf_jax.training.config import RunConfig

POSTERS = {"pku": 7_734, "cgl": 48_544}
TOGETHER = dict(zip(PAPER_TASKS, (1.0, 4.0, 4.0, 1.0, 4.0, 1.0), strict=True))
CGL_EPOCHS = {"unconstrained": 30, "refinement": 35, "sizes": 40}
AUTOREG_EPOCHS = {"pku": 20, "cgl": 30}
BATCH = 32


def get_config(words: str = "") -> ConfigDict:
    given = set(words.lower().replace(",", " ").split())
    choices = [list(POSTERS), [*PAPER_TASKS, "all"], ["ralf", "autoreg"]]
    if given - {name for names in choices for name in names} or any(len(given & {*c}) > 1 for c in choices):
        raise InputError(f"paper:{words}: give at most one each of {'; '.join(map('|'.join, choices))}")
    dataset, task, generator = (next(iter(given & {*names}), names[0]) for names in choices)

    recipe, epochs = Recipe(), CGL_EPOCHS.get(task, 50) if dataset == "cgl" else 50
    if generator == "autoreg":
        recipe, epochs = Recipe(weight_decay=0.01, clip=1.0, torch_defaults=True), AUTOREG_EPOCHS[dataset]
    tasks = TOGETHER if task == "all" else {name: float(name == task) for name in PAPER_TASKS}
    return RunConfig(
        generator=generator,
        data=DataConfig(batch=BATCH, tasks=tasks, paper_order=True, workers=8),
        recipe=replace(recipe, steps=epochs * POSTERS[dataset] // BATCH),
        pretraining=PretrainingConfig(steps=100_000),
    ).to_config_dict()
