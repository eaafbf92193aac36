"""Our side of the benchmark: the paper preset, with random weights, made to decode all 50 tokens."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ralf_jax.decoding.rules import rules_of
from ralf_jax.decoding.sampler import Sampling, decode
from ralf_jax.generators.interface import Batch
from ralf_jax.generators.ralf import RalfGenerator
from ralf_jax.generators.recipe import Recipe
from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layers import KeyValues
from ralf_jax.models.precision import precision
from ralf_jax.models.ralf import Ralf

LABELS = "logo", "text", "underlay"


def work(kind: str, canvases: int, candidates: int, dtype: str) -> tuple[Callable[[], object], float]:
    """A call that does the work and waits for it, and the arithmetic in that work."""
    config, rng, key = ModelConfig(precision=dtype), np.random.default_rng(0), jax.random.key(0)
    generator, condition = RalfGenerator(config, LABELS, Recipe(pretrained=False)), Condition.blank(10, 0.7)
    condition.labels[:] = 1
    images = {"pixels": rng.integers(0, 256, (canvases, 350, 240, 4), np.uint8)}
    neighbours = rng.random((canvases, 16, 256), np.float32), np.ones((canvases, 16), bool)
    target = stack([Layout.of([1] * 10, rng.random((10, 4)))] * canvases)
    batch = jax.device_put(Batch(Inputs(images, *neighbours, stack([condition] * canvases)), target))
    shapes = jax.eval_shape(generator.init, key, batch, target)
    # Positive values, since some are variances.
    state = jax.tree.map(
        lambda leaf: jnp.asarray(rng.random(leaf.shape) / leaf.size**0.5, leaf.dtype), shapes
    )
    if kind == "train":
        update = jax.jit(generator.update, donate_argnums=0)

        def train() -> float:
            nonlocal state
            state, scalars = update(state, batch, key)
            return float(jax.block_until_ready((state, scalars))[1]["loss"])

        return train, _flops(generator.update, state, batch, key)

    network, weights = generator.network, state.variables
    given = jax.device_put(
        (stack([rules_of(condition)] * canvases), jax.random.split(key, (canvases, candidates)), Sampling())
    )
    encode = partial(network.apply, method=Ralf.encode)
    context = jax.eval_shape(encode, weights, batch.inputs)
    cache = jax.ShapeDtypeStruct((canvases * candidates, 8, 50, 32), jnp.float32)
    tokens = jax.ShapeDtypeStruct((canvases * candidates, 1), jnp.int32)
    advance = partial(network.apply, method=Ralf.advance)
    steps = 50 * _flops(advance, weights, context, tokens, 0, [KeyValues(cache, cache)] * 6)
    if kind == "whole":
        sample = jax.jit(generator.sample)
        return lambda: _all_tokens(sample(weights, batch.inputs, *given)), steps + _flops(
            encode, weights, batch.inputs
        )

    read = partial(network.apply, method=lambda module, memory: module.decoder.read(memory))
    memory = jax.random.normal(key, (*context.present.shape, 256))
    rest = jax.tree.map(lambda leaf: jnp.ones(leaf.shape, leaf.dtype), context._replace(memory=[]))
    rest = rest._replace(condition=batch.inputs.condition, enforced=batch.inputs.condition)

    @jax.jit
    def from_memory(weights: Any, rest: Any, memory: Any, *given: Any) -> Any:
        with precision(dtype):  # projecting the memory is part of decoding on both sides
            return decode(network, weights, LABELS, rest._replace(memory=read(weights, memory)), *given)

    return lambda: _all_tokens(from_memory(weights, rest, memory, *given)), steps + _flops(
        read, weights, memory
    )


def _all_tokens(samples: Any) -> None:
    if jax.device_get(samples).steps != 50:
        raise RuntimeError("decoding stopped early")


def _flops(function: Callable[..., Any], *args: Any) -> float:
    shapes = jax.eval_shape(lambda: args)
    with jax.default_device(jax.devices("cpu")[0]):  # a GPU counts only what it has compiled
        return jax.jit(function).lower(*shapes).cost_analysis()["flops"]


def product(dtype: str) -> tuple[Callable[[], object], float]:
    """A large matrix product, whose speed stands for the machine's peak."""
    on_cpu = jax.default_backend() == "cpu"
    side = 3072 if on_cpu else 8192
    matrix, multiply = (
        jnp.ones((side, side), "bfloat16" if dtype == "bfloat16" else "float32"),
        jax.jit(jnp.matmul),
    )
    return lambda: multiply(matrix, matrix).block_until_ready(), 2 * side**3
