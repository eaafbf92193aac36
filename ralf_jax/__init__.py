"""Content-aware poster layout in JAX."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from ralf_jax.errors import InputError
from ralf_jax.models.compiler import limit_autotuning

if TYPE_CHECKING:
    from ralf_jax.poster.designer import Designer

__all__ = ["InputError", "load"]


def load(model: str | Path | None = None, library: str | Path | None = None) -> "Designer":
    """The starter, or the model in a folder. `library` takes the place of the model's own."""
    limit_autotuning()
    # Imported here, so that importing any one part of the package does not load all of it.
    return importlib.import_module("ralf_jax.poster.designer").Designer.load(model, library)
