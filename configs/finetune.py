"""The starter, taught your own posters and labels in a few minutes on a CPU.

    ralf data build posters --from my-posters --out data/mine
    ralf train --config finetune --config.data.path=data/mine --workdir runs/mine

What to expect of it is in docs/results.md.
"""

from ml_collections import ConfigDict
from ralf_jax.configs import small


def get_config() -> ConfigDict:
    config = small.get_config()
    config.start, config.library_size = "starter", 0
    config.data.batch, config.data.buckets = 32, (5,)
    config.recipe.update(steps=400, rate=1e-3, muon_rate=0.002, warmup=20)
    config.checkpoint_every = 100
    return config
