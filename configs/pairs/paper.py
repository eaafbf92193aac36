"""The paper's models and recipe, for which it used eight A100s. This config has never been run.

ralf pairs propose DATA --config paper --miner runs/miner
ralf pairs train DATA --config paper --out runs/mason
"""

from ml_collections import ConfigDict

from ralf_jax.pairs.config import PairsConfig


def get_config() -> ConfigDict:
    return PairsConfig().to_config_dict()
