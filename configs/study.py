"""The small preset on the unconstrained task alone, for comparisons that take minutes on two cores.

    ralf train --config study --config.data.path=DIR --workdir runs/ralf
    ralf train --config study --config.data.path=DIR --config.generator=autoreg --workdir runs/autoreg

study:generated is longer, for a data set of generated posters. The scores are in docs/benchmark.md.
"""

from ml_collections import ConfigDict
from ralf_jax.configs import small

from ralf_jax.errors import InputError


def get_config(posters: str = "real") -> ConfigDict:
    if posters not in ("real", "generated"):
        raise InputError(f"study:{posters}: is not real or generated")
    config = small.get_config()
    config.data.tasks.update(dict.fromkeys(small.TASKS, 0.0), unconstrained=1.0)
    config.data.buckets = (4,) if posters == "real" else (6,)
    config.recipe.steps = 400 if posters == "real" else 700
    config.pretraining.steps = 1000
    config.library_size = 0
    return config
