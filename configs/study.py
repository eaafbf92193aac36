"""The small preset on the unconstrained task alone, for comparisons that take minutes on two cores.

    ralf train --config study --config.data.path=DIR --workdir runs/ralf
    ralf train --config study --config.data.path=DIR --config.generator=autoreg --workdir runs/autoreg

study:generated is longer, for a data set of generated posters. study:rivals gives each generator the steps
that it makes in about ten minutes on one core. The scores are in docs/results.md.
"""

from ml_collections import ConfigDict
from ralf_jax.configs import small

from ralf_jax.errors import InputError

TEN_MINUTES = {
    "ralf": 1900,
    "autoreg": 2000,
    "cgl_gan": 1800,
    "ds_gan": 4000,
    "icvt": 1050,
    "layout_dm": 1900,
}


def get_config(kind: str = "real", generator: str = "ralf") -> ConfigDict:
    steps = {"real": 400, "generated": 700, "rivals": TEN_MINUTES.get(generator, TEN_MINUTES["ralf"])}
    if kind not in steps:
        raise InputError(f"study:{kind}: is not one of {', '.join(steps)}")
    config = small.get_config(generator)
    config.data.tasks.update(dict.fromkeys(small.TASKS, 0.0), unconstrained=1.0)
    if config.data.buckets:
        config.data.buckets = (6,) if kind == "generated" else (4,)
    if kind == "rivals":
        config.data.batch = 32
    config.recipe.steps = steps[kind]
    config.pretraining.steps = 1000
    config.library_size = 0
    return config
