"""The settings of the models behind `ralf pairs`. The defaults are the paper's."""

from collections.abc import Sequence
from typing import Literal

from ml_collections import ConfigDict
from pydantic import BaseModel, Field, NonNegativeInt, PositiveFloat, PositiveInt

from ralf_jax.training.config_files import SETTINGS, read_config

PromptStyle = Literal["full", "compact"]


class _Settings(BaseModel, frozen=True):
    model_config = SETTINGS


class Tuning(_Settings, frozen=True):
    rank: PositiveInt = 4
    alpha: PositiveInt = 8
    targets: str = "q_proj,v_proj"  # of the language model; or "all-linear"
    rate: PositiveFloat = 3e-5
    warmup: float = Field(default=0.0, ge=0, lt=1)  # a share of the steps
    epochs: PositiveInt = 3
    batch: PositiveInt = 64  # over all devices
    micro_batch: PositiveInt = 1  # what one device holds at a time
    checkpoint_every: PositiveInt = 50
    seed: NonNegativeInt = 0


class MasonConfig(_Settings, frozen=True):
    model: str = "Qwen/Qwen2.5-VL-7B-Instruct"
    image: PositiveInt = 336  # pixels a side
    metadata: PromptStyle = "full"
    context: PositiveInt = 4096  # tokens; longer examples are left out of training
    new_tokens: PositiveInt = 256
    questions: NonNegativeInt = 0  # how many to train on; 0 for all
    tuning: Tuning = Tuning()


class MinerConfig(_Settings, frozen=True):
    causal: str = "Qwen/Qwen3-4B"
    masked: str = "microsoft/codebert-base-mlm"
    # The paper gives none of the rest.
    window: int = Field(default=24, ge=2, le=32)  # layers in one sequence; 32 fit BERT's 512 tokens
    tuning: Tuning = Tuning(rank=16, alpha=32, targets="all-linear", rate=2e-4, batch=32, micro_batch=8)


class PairsConfig(_Settings, frozen=True):
    mason: MasonConfig = MasonConfig()
    miner: MinerConfig = MinerConfig()

    def to_config_dict(self) -> ConfigDict:
        return ConfigDict(self.model_dump()).lock()


def load_config(name: str, overrides: Sequence[tuple[str, str]] = ()) -> PairsConfig:
    return read_config(PairsConfig, name, overrides, "ralf_jax.configs.pairs")
