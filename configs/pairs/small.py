"""Small models and compact metadata, for a CPU. docs/results.md has the times and scores.

ralf pairs propose DATA --config small --miner runs/miner
ralf pairs train DATA --config small --out runs/mason
"""

from ml_collections import ConfigDict

from ralf_jax.pairs.config import MasonConfig, MinerConfig, PairsConfig, Tuning


def get_config() -> ConfigDict:
    tuning = Tuning(
        rank=16,
        alpha=32,
        targets="all-linear",
        rate=5e-4,
        warmup=0.05,
        epochs=1,
        batch=4,
        checkpoint_every=20,
    )
    return PairsConfig(
        mason=MasonConfig(
            model="HuggingFaceTB/SmolVLM-256M-Instruct",
            image=256,
            metadata="compact",
            new_tokens=40,
            tuning=tuning,
        ),
        miner=MinerConfig(
            causal="distilbert/distilgpt2",
            masked="distilbert/distilbert-base-uncased",
            tuning=tuning.model_copy(update={"rate": 1e-3, "batch": 8, "micro_batch": 8, "epochs": 2}),
        ),
    ).to_config_dict()
