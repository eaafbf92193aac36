"""The layout encoder with its weights: pretrained on a data set's layouts, then frozen."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numpy as np
import optax
from jaxtyping import Array, Float
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from tqdm import trange

from ralf_jax.generators.interface import Weights
from ralf_jax.layout.layouts import Layout, canonical_order, stack
from ralf_jax.models.layout_encoder import LayoutEncoder, Pretraining

_CHUNK = 512


@dataclass(frozen=True)
class PretrainingConfig:
    steps: NonNegativeInt = 20_000
    batch: PositiveInt = 64
    rate: NonNegativeFloat = 3e-4


@dataclass(frozen=True, eq=False)
class LayoutFeatures:
    encoder: LayoutEncoder
    params: Weights

    @classmethod
    def pretrain(
        cls, encoder: LayoutEncoder, layouts: Layout, config: PretrainingConfig, seed: int
    ) -> "LayoutFeatures":
        network, rng, key = Pretraining(encoder), np.random.default_rng(seed), jax.random.key(seed)
        rate = optax.warmup_cosine_decay_schedule(0, config.rate, config.steps // 20, config.steps + 1)
        optimizer = optax.chain(optax.clip_by_global_norm(1), optax.adamw(rate, weight_decay=0.01))

        def draw() -> Layout:
            drawn = (layouts.take(row) for row in rng.integers(len(layouts.labels), size=config.batch))
            return stack([layout.take(canonical_order(layout)) for layout in drawn])

        @partial(jax.jit, donate_argnums=(0, 1))
        def update(params: Weights, moments: Any, batch: Layout, step: int) -> tuple[Weights, Any]:
            noise, dropout = jax.random.split(jax.random.fold_in(key, step))
            gradients = jax.grad(lambda params: network.apply(params, batch, noise, rngs=dropout))(params)
            updates, moments = optimizer.update(gradients, moments, params)
            return optax.apply_updates(params, updates), moments  # type: ignore[return-value]

        params = jax.jit(network.init)(key, draw(), key)
        moments = jax.jit(optimizer.init)(params)
        for step in trange(config.steps, desc="layout encoder", leave=False, mininterval=1):
            params, moments = update(params, moments, draw(), step)
        return cls(encoder, jax.device_get(params["params"]["encoder"]))

    def __call__(self, layouts: Layout) -> Float[np.ndarray, "n width"]:
        parts = [np.zeros((0, self.encoder.width), np.float32)]
        for start in range(0, len(layouts.labels), _CHUNK):
            parts.append(
                np.asarray(_encode(self.encoder, self.params, layouts.take(slice(start, start + _CHUNK))))
            )
        return np.concatenate(parts)


@partial(jax.jit, static_argnums=0)
def _encode(encoder: LayoutEncoder, params: Weights, layouts: Layout) -> Float[Array, "n width"]:
    return encoder.apply({"params": params}, layouts)  # type: ignore[return-value]
