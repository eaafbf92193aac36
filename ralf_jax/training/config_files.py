"""Config files, changes to them from the command line, and their check against the settings' own types."""

import ast
import difflib
import inspect
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import pydantic
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from ralf_jax.errors import InputError
from ralf_jax.files.documents import Checked, checked
from ralf_jax.models import own_code

SETTINGS = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)  # for every class of settings


def read_config(
    kind: type[Checked], name: str, overrides: Sequence[tuple[str, str]], package: str
) -> Checked:
    """`name` is a file that defines `get_config`, or names one in `package`; `name:text` passes it `text`.

    If `get_config` takes a `generator`, it is told that override, so that each can have its own recipe.
    """
    name, _, argument = (name, "", "") if Path(name).is_file() else name.partition(":")
    shipped = {path.stem: path for path in Path(str(files(package))).glob("[!_]*.py")}
    file = Path(name) if Path(name).is_file() else shipped.get(name)
    if file is None:
        raise InputError(f"{name}: is neither a config file nor one of {', '.join(sorted(shipped))}")
    get_config = own_code.run_file(file).get("get_config") if file.suffix == ".py" else None
    if get_config is None:
        raise InputError(f"{file}: a config is a Python file that defines get_config()")
    takes = inspect.signature(get_config).parameters.keys()
    if argument and not takes - {"generator"}:
        raise InputError(f"{name}: takes nothing after its name, but was given {argument!r}")
    told = {path: text for path, text in overrides if path == "generator" and path in takes}
    config = get_config(argument, **told) if argument else get_config(**told)
    for path, text in overrides:
        _override(config, path, text)
    return checked(kind, config.to_dict(), f"config {name}")


def _override(config: ConfigDict, path: str, text: str) -> None:
    values = flatten_dict(config.to_dict(), sep=".")
    if path not in values:
        nearest = difflib.get_close_matches(path, values, 1, cutoff=0)[0]
        raise InputError(f"--config.{path}: no such setting; did you mean {nearest}?")
    kind = type(values[path])
    try:
        value = text if kind is str else ast.literal_eval(text.capitalize() if kind is bool else text)
        config.update_from_flattened_dict({path: value})
    except (ValueError, SyntaxError, TypeError):
        raise InputError(f"--config.{path}: {text!r} is not a {kind.__name__} like {values[path]}") from None
