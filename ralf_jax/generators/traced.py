"""Keeps a function's trace beside JAX's compilation cache, which by itself still traces in every process."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import flax
import jax

from ralf_jax.files.cache import Cache
from ralf_jax.files.folders import WriteError


def stored_trace(
    function: Callable[..., Any], identity: object, arguments: Any
) -> Callable[..., Sequence[Any]]:
    """`function`, for arguments of these shapes on one device. It takes and returns the leaves of its trees.

    `identity` is all that its trace depends on, apart from those shapes and the generators' code.
    """
    leaves, tree = jax.tree.flatten(arguments)
    flat = jax.jit(lambda *leaves: jax.tree.leaves(function(*jax.tree.unflatten(tree, leaves))))
    folder = jax.config.values["jax_compilation_cache_dir"]
    # On an accelerator, a trace may hold kernels that cannot be serialised.
    if not folder or "://" in folder or jax.default_backend() != "cpu":
        return flat
    setting = jax.__version__, flax.__version__, _traced_options()
    key = identity, tree, [jax.typeof(leaf) for leaf in leaves], setting
    traces = Cache(Path(folder, "ralf-traces"), Path(__file__).parent)
    try:
        data = traces.get(key, lambda: bytes(jax.export.export(flat)(*leaves).serialize()))
    except WriteError:  # a cache that cannot be written only costs time
        return flat
    return jax.jit(jax.export.deserialize(bytearray(data)).call)


def _traced_options() -> list[object]:
    names = "enable_x64", "default_matmul_precision", "threefry_partitionable"
    return [jax.config.values[f"jax_{name}"] for name in names]
