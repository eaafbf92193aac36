"""Reading JSON files, and saying in one line what is wrong with it."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import is_dataclass
from inspect import isclass
from pathlib import Path
from reprlib import repr as abridged
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError

from ralf_jax.errors import InputError, unknown

MAX_BYTES = 2**20

Checked = TypeVar("Checked")

_EXPECTED = {
    "string_type": "a string",
    "bool_type": "true or false",
    "tuple_type": "a list",
    "list_type": "a list",
    "model_type": "an object",
    "dataclass_type": "an object",
    "dict_type": "an object",
    "path_type": "a file's path",
}

_UNKNOWN = "extra_forbidden", "unexpected_keyword_argument"  # of a model, and of a dataclass


class FieldError(ValueError):
    """A fault of one field that only shows beside the others."""

    def __init__(self, cause: str, *field: str | int) -> None:
        super().__init__(cause)
        self.field = field


def read_json(path: Path, kind: str = "brief", max_bytes: int | None = MAX_BYTES) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes and max_bytes + 1)
        if max_bytes and len(data) > max_bytes:
            raise ValueError(f"larger than {max_bytes // 2**20} MB, the limit for a {kind}")
        return json.loads(data, object_pairs_hook=_without_repeats)
    except OSError as error:
        cause = f"cannot read the {kind}: {error.strerror}"
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno}, column {error.colno}: not valid JSON: {_json_fault(error)}"
    except UnicodeDecodeError:
        cause = "not UTF-8 or UTF-16 text; save it as UTF-8"
    except RecursionError:
        cause = f"nested too deeply to be a {kind}"
    except ValueError as error:
        cause = str(error)
    raise InputError(f"{path}: {cause}")


def _json_fault(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not before and not after:
        return "the file is empty"
    if after.startswith(("//", "/*", "#")):
        return "comments are not allowed"
    if before.endswith(",") and after.startswith(("]", "}")):  # Python names this itself from 3.13
        return "a comma is not allowed before a closing bracket"
    return f"{error.msg}, found {after[:20]!r}"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the field {abridged(name)} is given twice in one object")
    return fields


def first_fault(error: ValidationError, models: Mapping[str, type]) -> str:
    """`models` are those of the top-level fields that hold objects, and under "" the document's own."""
    # A misspelt field also makes the right one go missing, and the misspelling is the one to report.
    fault = min(error.errors(), key=lambda fault: fault["type"] not in _UNKNOWN)
    field, kind, cause = fault["loc"], fault["type"], fault["msg"]
    if kind in _UNKNOWN:
        model = models.get("" if len(field) == 1 else str(field[0]))
        cause = unknown("field", field[-1], _fields(model)) if model else "is not a known field"
    elif kind == "missing":
        cause = "is required"
    elif kind == "value_error":
        cause = str(fault["ctx"]["error"])
        field += getattr(fault["ctx"]["error"], "field", ())
    elif kind in _EXPECTED:
        cause = f"expected {_EXPECTED[kind]}, got {abridged(fault['input'])}"
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in field).lstrip(".")
    return " ".join((f"{path}: {cause}" if path else cause).splitlines())


def _fields(kind: Any) -> dict[str, Any]:
    """The type of each field of a pydantic model or a dataclass. Other types have none."""
    if isclass(kind) and issubclass(kind, BaseModel):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    return get_type_hints(kind) if is_dataclass(kind) else {}


def whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def checked(model: type[Checked], values: Any, place: str) -> Checked:
    """`values` as a pydantic model or a dataclass, or an `InputError` naming `place`, the field and why."""
    try:
        return TypeAdapter(model).validate_python(values)
    except ValidationError as error:
        models = {name: each for name, each in _fields(model).items() if _fields(each)} | {"": model}
        raise InputError(": ".join(filter(None, (place, first_fault(error, models))))) from error
