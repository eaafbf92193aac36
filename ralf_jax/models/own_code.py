"""A researcher's own classes, which a config names. A saved model holds only the name, and runs no file."""

import runpy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ralf_jax.errors import InputError

_CLASSES: dict[str, type] = {}


def run_file(file: str | Path) -> dict[str, Any]:
    """Runs a Python file, and returns its names. From then on, `find` knows the classes that it defines."""
    if not (Path(file).is_file() and Path(file).suffix == ".py"):
        raise InputError(f"{file}: is not a Python file")
    names = runpy.run_path(str(file))
    _CLASSES.update({name: value for name, value in names.items() if isinstance(value, type)})
    return names


def find(setting: str, name: str, shipped: Mapping[str, Any]) -> Any:
    if name not in shipped and name not in _CLASSES:
        raise InputError(
            f"{setting}: {name!r} is not one of {', '.join(shipped)}, nor a class in the config file; "
            "for a model that was trained with such a class, name its file with --code"
        )
    return shipped.get(name) or _CLASSES[name]
