"""Packages that only some pretrained models need. They are imported when such a model first runs."""

import importlib
from types import ModuleType

from ralf_jax.errors import InputError


def require(module: str, extra: str, user: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{user}: needs the {extra} extra ({error}); in the project's folder, run "
            f"pip install '.[{extra}]'"
        ) from error
