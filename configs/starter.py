"""The starter's recipe: the small preset, reading framings, on generated posters and real layouts.

    ralf train --config starter --config.data.path=data/starter --workdir runs/starter

It takes a few minutes on a GPU. What to expect of it is in ralf_jax/starter/CARD.md.
"""

from ml_collections import ConfigDict
from ralf_jax.configs import small

# A brief with words is the task "sizes", since typesetting has measured its blocks.
TASKS = {
    "unconstrained": 14.0,
    "labels": 7.0,
    "sizes": 47.0,
    "completion": 2.0,
    "refinement": 6.0,
    "relations": 4.0,
    "mixed": 20.0,
}
LIBRARY_SIZE = 3000


def get_config() -> ConfigDict:
    config = small.get_config()
    config.model.update(framings=True, dropout=0.03)
    config.data.tasks.update(TASKS)
    config.data.update(batch=384, own_style=0.5, buckets=(6,), searched=LIBRARY_SIZE)
    config.recipe.update(steps=9000, rate=3e-3, muon_rate=0.008, weight_decay=0.05, warmup=100)
    config.library_size, config.checkpoint_every = LIBRARY_SIZE, 1500
    return config
