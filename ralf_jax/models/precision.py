"""Mixed precision. Weights, norms' statistics, softmax and the residual stream stay in float32."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp


def precision(name: str) -> AbstractContextManager[Any]:
    """Networks that are traced within compute in "bfloat16" or "float32"; "auto" picks by the device."""
    fast = jax.default_backend() == "tpu" or _is_ampere_or_later()
    return nn.intercept_methods(_halved) if name == "bfloat16" or (name == "auto" and fast) else nullcontext()


def _is_ampere_or_later() -> bool:
    device = jax.local_devices()[0]
    return "NVIDIA" in device.device_kind and float(device.compute_capability) >= 8


def _halved(method: Callable[..., Any], args: Any, kwargs: Any, context: Any) -> Any:
    # One place sets the type of every layer, so that a researcher's own module needs no such argument.
    if isinstance(context.module, nn.Dense | nn.Conv | nn.BatchNorm):
        object.__setattr__(context.module, "dtype", jnp.bfloat16)
    return method(*args, **kwargs)
