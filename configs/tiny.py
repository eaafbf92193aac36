"""A check that training works. It needs no data and no download, and its model is of no use.

ralf train --config tiny --workdir runs/tiny
"""

from dataclasses import replace
from typing import Any

from ml_collections import ConfigDict

from ralf_jax.data.pipeline import DataConfig
from ralf_jax.generators.layout_features import PretrainingConfig
from ralf_jax.generators.recipe import Recipe
from ralf_jax.models.config import SMALL
from ralf_jax.training.config import RunConfig


def get_config() -> ConfigDict:
    sizes: dict[str, Any]
    sizes = {"width": 32, "heads": 2, "hidden": 64, "fusion_width": 32, "layout_width": 16, "neighbours": 4}
    return RunConfig(
        model=replace(SMALL, **sizes, image_layers=0, decoder_layers=1, layout_layers=1, cues=False),
        data=DataConfig(path="shapes", batch=16, own_style=0.5, short_lists=0.2),
        recipe=Recipe(steps=200, rate=5e-3, clip=1.0, schedule="linear", label_smoothing=0.0),
        pretraining=PretrainingConfig(steps=50, batch=16, rate=3e-3),
        checkpoint_every=100,
        log_every=10,
    ).to_config_dict()
