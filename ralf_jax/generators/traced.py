"""Keeps a function's trace beside JAX's compilation cache, which by itself still traces in every process."""

import hashlib
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import flax
import jax


def stored_trace(
    function: Callable[..., Any], identity: object, arguments: Any
) -> Callable[..., Sequence[Any]]:
    """`function`, for arguments of these shapes on one device. It takes and returns the leaves of its trees.

    `identity` is all that its trace depends on, apart from those shapes and this package's code.
    """
    leaves, tree = jax.tree.flatten(arguments)
    flat = jax.jit(lambda *leaves: jax.tree.leaves(function(*jax.tree.unflatten(tree, leaves))))
    folder = jax.config.values["jax_compilation_cache_dir"]
    # On an accelerator, a trace may hold kernels that cannot be serialised.
    if not folder or "://" in folder or jax.default_backend() != "cpu":
        return flat
    setting = jax.__version__, flax.__version__, _traced_options()
    key = repr((identity, tree, [jax.typeof(leaf) for leaf in leaves], setting, _code()))
    file = Path(folder, f"trace-{hashlib.sha256(key.encode()).hexdigest()}")
    if not file.exists():
        data, draft = (
            jax.export.export(flat)(*leaves).serialize(),
            file.with_suffix(f".{os.getpid()}-{id(flat)}"),
        )
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(data)
            draft.replace(file)
        except OSError:  # a cache that cannot be written only costs time
            return flat
    return jax.jit(jax.export.deserialize(bytearray(file.read_bytes())).call)


def _traced_options() -> list[object]:
    names = "enable_x64", "default_matmul_precision", "threefry_partitionable"
    return [jax.config.values[f"jax_{name}"] for name in names]


@cache
def _code() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
