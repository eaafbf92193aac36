"""RALF as published: one model for one task, on a GPU or TPU.

    ralf train --config paper:TASK --config.data.path=DIR --workdir runs/paper

TASK is unconstrained (the default), labels, sizes, completion, refinement, relations, or all.
Add --config.generator=autoreg for the baseline without retrieval.
"""

from ml_collections import ConfigDict

from ralf_jax.data.pipeline import DataConfig
from ralf_jax.data.tasks import PAPER_TASKS
from ralf_jax.errors import InputError
from ralf_jax.training.config import RunConfig

TOGETHER = dict(zip(PAPER_TASKS, (1.0, 4.0, 4.0, 1.0, 4.0, 1.0), strict=True))


def get_config(task: str = "unconstrained") -> ConfigDict:
    if task not in (*PAPER_TASKS, "all"):
        raise InputError(f"paper: the task {task!r} is not one of {', '.join(PAPER_TASKS)}, all")
    tasks = TOGETHER if task == "all" else {name: float(name == task) for name in PAPER_TASKS}
    return RunConfig(data=DataConfig(tasks=tasks, paper_order=True, workers=4)).to_config_dict()
