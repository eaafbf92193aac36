"""The small preset: every task and their mixes in one model, in under an hour on two CPU cores.

ralf train --config small --config.data.path=data/synthetic --workdir runs/small

"""

from ml_collections import ConfigDict

from ralf_jax.data.pipeline import DataConfig
from ralf_jax.generators.layout_features import PretrainingConfig
from ralf_jax.generators.recipe import Recipe
from ralf_jax.models.config import SMALL
from ralf_jax.training.config import RunConfig

TASKS = {
    "unconstrained": 20.0,
    "labels": 8.0,
    "sizes": 4.0,
    "completion": 3.0,
    "refinement": 10.0,
    "relations": 5.0,
    "mixed": 50.0,
}

# A critic learns ten times as fast as its generator, and is unstable at the others' rate.
RATES = {"cgl_gan": 1e-4, "ds_gan": 1e-4}


def get_config(generator: str = "ralf") -> ConfigDict:
    rate = RATES.get(generator, 3e-3)
    buckets = (5, 7) if generator in ("ralf", "autoreg") else ()  # the others fill every slot
    return RunConfig(
        generator=generator,
        model=SMALL,
        data=DataConfig(batch=64, tasks=TASKS, own_style=0.55, short_lists=0.2, buckets=buckets),
        recipe=Recipe(
            steps=5500,
            rate=rate,
            muon_rate=0.003 if generator in RATES else 0.01,
            weight_decay=0.03,
            clip=1.0,
            schedule="linear",
            warmup=50,
            label_smoothing=0.0,
            bin_smoothing=0.4,
            learn_given=False,
        ),
        pretraining=PretrainingConfig(steps=3000, rate=2e-3),
        library_size=3000,
        checkpoint_every=500,
    ).to_config_dict()
