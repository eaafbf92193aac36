"""RALF and its rivals as published, on a GPU or TPU.

    ralf train --config paper:pku,refinement --config.data.path=data/pku --workdir runs/pku-refinement

The words after the colon come in any order:
- pku (the default) or cgl;
- unconstrained (the default), labels, sizes, completion, refinement, relations, or all six in one model;
- matched, to give another generator RALF's recipe. Without it, --config.generator brings its own.

The data set must bring the published neighbours or DreamSim keys, unless data.retriever names another.

The paper's figures for the unconstrained task, which this code has not been trained to confirm:
PKU Occ 0.119, Rea 0.0128, Und 0.92, Ove 0.008; CGL Occ 0.125, Rea 0.0180, Und 0.98, Ove 0.004.
"""

from dataclasses import replace

from ml_collections import ConfigDict

from ralf_jax.data.pipeline import DataConfig
from ralf_jax.errors import InputError
from ralf_jax.generators.layout_features import PretrainingConfig
from ralf_jax.generators.recipe import Recipe
from ralf_jax.layout.conditions import PAPER_TASKS
from ralf_jax.models.config import PAPER
from ralf_jax.training.config import RunConfig

POSTERS = {"pku": 7_734, "cgl": 48_544}
TOGETHER = dict(zip(PAPER_TASKS, (1.0, 4.0, 4.0, 1.0, 4.0, 1.0), strict=True))
CGL_EPOCHS = {"unconstrained": 30, "refinement": 35, "sizes": 40}

# The paper's other image encoder starts from torchvision's V2 weights, and goes with wider feed-forwards.
_WIDE = replace(PAPER, resnet="timm/resnet50.tv2_in1k", pyramid="cgl", hidden=2048)
_STOCK = Recipe(weight_decay=0.01, clip=1.0)
# Each rival's model, recipe, batch and epochs. Autoreg has 30 epochs of CGL.
RIVALS = {
    "autoreg": (PAPER, replace(_STOCK, torch_defaults=True), 32, 20),
    "cgl_gan": (_WIDE, Recipe(drop=2 / 3), 128, 300),
    "ds_gan": (
        replace(PAPER, decoder_layers=4),
        Recipe(weight_decay=0.0, clip=0.0, schedule="stairs"),
        128,
        300,
    ),
    "icvt": (replace(_WIDE, width=200, heads=5), _STOCK, 32, 50),
    "layout_dm": (
        _WIDE,
        Recipe(rate=5e-4, weight_decay=0.1, clip=1.0, schedule="plateau", stairs=50),
        32,
        50,
    ),
}


def get_config(words: str = "", generator: str = "ralf") -> ConfigDict:
    given = set(words.lower().replace(",", " ").split())
    choices = [list(POSTERS), [*PAPER_TASKS, "all"], ["published", "matched"]]
    if given - {name for names in choices for name in names} or any(len(given & {*c}) > 1 for c in choices):
        raise InputError(f"paper:{words}: give at most one each of {'; '.join(map('|'.join, choices))}")
    dataset, task, kind = (next(iter(given & {*names}), names[0]) for names in choices)

    ralfs = PAPER, Recipe(), 32, CGL_EPOCHS.get(task, 50) if dataset == "cgl" else 50
    model, recipe, batch, epochs = RIVALS.get(generator, ralfs)
    if (generator, dataset) == ("autoreg", "cgl"):
        epochs = 30
    if kind == "matched":
        recipe, batch, epochs = ralfs[1:]
    tasks = TOGETHER if task == "all" else {name: float(name == task) for name in PAPER_TASKS}
    return RunConfig(
        generator=generator,
        model=model,
        data=DataConfig(batch=batch, tasks=tasks, paper_order=True, paper_neighbours=True, workers=8),
        recipe=replace(recipe, steps=epochs * POSTERS[dataset] // batch),
        pretraining=PretrainingConfig(steps=100_000),
    ).to_config_dict()
