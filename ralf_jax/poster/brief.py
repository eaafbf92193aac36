"""The brief: what a user asks of a poster, from JSON or as Python objects."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from reprlib import repr as abridged
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    StrictBool,
    ValidationError,
    field_validator,
    model_validator,
)

from ralf_jax.errors import InputError
from ralf_jax.layout.element import LOGO, TEXT, UNDERLAY, Element
from ralf_jax.poster import values

MAX_BYTES = 2**20

_IGNORED = ("$schema", "score", "references")  # the last two let a layout of our output serve as a brief
_SENSELESS = {
    TEXT: ("image",),
    LOGO: ("text", "font", "color", "align"),
    UNDERLAY: ("text", "image", "font", "align", "underlay", "underlay_color"),
}
_EXCLUSIVE = (("text", "image"), ("box", "near"))
_EXPECTED = {
    "string_type": "a string",
    "bool_type": "true or false",
    "tuple_type": "a list",
    "model_type": "an object",
    "path_type": "a file's path",
}


class _FieldError(ValueError):
    """A fault of one field that only shows beside the others."""

    def __init__(self, cause: str, *field: str | int) -> None:
        super().__init__(cause)
        self.field = field


class BriefElement(BaseModel):
    """One element that the poster must have. A length is pixels, or a string such as "10%"."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    id: values.Name | None = Field(default=None, description="Its name; by default text1, text2, logo1...")
    label: values.Label = Field(description="One of the model's labels, such as text, logo or underlay.")
    text: values.Text | None = Field(default=None, description="The words to set.")
    image: values.File | None = Field(default=None, description="A raster or SVG file to draw.")
    font: values.File | None = Field(default=None, description="A font file.")
    color: values.Color | None = Field(default=None, description="A text's ink or an underlay's fill.")
    align: values.Alignment | None = Field(default=None, description="How a text's lines are aligned.")
    size: values.Size | None = Field(default=None, description="Exactly this [width, height].")
    box: values.Rectangle | None = Field(default=None, description="Pinned at [left, top, width, height].")
    near: values.Rectangle | None = Field(default=None, description="A rough box to tidy.")
    underlay: StrictBool | None = Field(default=None, description="Add an underlay that covers it.")
    underlay_color: values.Color | None = Field(default=None, description="The fill of that underlay.")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        for one, other in _EXCLUSIVE:
            if getattr(self, one) and getattr(self, other):
                raise _FieldError(f"cannot go with {one!r}; keep one of them", other)
        for name in _SENSELESS.get(self.label, ()):
            if getattr(self, name):
                raise _FieldError(f"does not apply to an element labelled {self.label!r}", name)
        if self.underlay_color and not self.underlay:
            raise _FieldError('needs "underlay": true', "underlay_color")
        # Percentages can be compared only once there is a canvas.
        sides = zip(self.box[2:], self.size, strict=True) if self.box and self.size else ()
        if any(isinstance(a, float) and isinstance(b, float) and a != b for a, b in sides):
            raise _FieldError("differs from the size of its box", "size")
        return self


_ElementOrLabel = Annotated[
    BriefElement,
    BeforeValidator(
        lambda value: {"label": value} if isinstance(value, str) else value,
        json_schema_input_type=BriefElement | values.Label,
    ),
]


class Brief(BaseModel):
    """What a poster must hold and where things may go. Every field is optional."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    elements: tuple[_ElementOrLabel, ...] = Field(default=(), description="Texts go most important first.")
    relations: tuple[values.Sentence, ...] = Field(
        default=(), description='Such as ["logo", "above", "headline"] or ["price", "in", "bottom"].'
    )
    avoid: tuple[values.Rectangle, ...] = Field(default=(), description="Boxes to keep clear.")
    margin: values.Margin = Field(
        default=0, validate_default=True, description="One length, or [top, right, bottom, left]."
    )
    add_more: StrictBool = Field(
        default_factory=lambda fields: not fields.get("elements"),
        description="Let the model add elements. By default it may only when none is listed.",
    )
    font: values.File | None = Field(default=None, description="The font file of texts that name none.")
    color: values.Color | None = Field(default=None, description="The ink of texts that name none.")
    align: values.Alignment | None = Field(default=None, description="The alignment of texts that name none.")
    underlay_color: values.Color | None = Field(default=None, description="The default fill of underlays.")

    _source: str = PrivateAttr("brief")

    @property
    def source(self) -> str:
        """What messages call this brief: its file, if it has one."""
        return self._source

    @model_validator(mode="before")
    @classmethod
    def _drop_unset(cls, fields: Any) -> Any:
        if not isinstance(fields, Mapping):
            return fields
        if "layouts" in fields:
            raise _FieldError("this is a whole result; give one of its layouts as the brief", "layouts")
        unset = {name for name in cls.model_fields if fields.get(name) is None}
        return {name: value for name, value in fields.items() if name not in unset and name not in _IGNORED}

    @field_validator("elements")
    @classmethod
    def _name_elements(cls, elements: tuple[BriefElement, ...]) -> tuple[BriefElement, ...]:
        taken: dict[str, int] = {}
        for index, element in enumerate(elements):
            if element.id and taken.setdefault(element.id, index) != index:
                raise _FieldError(
                    f"{element.id!r} is also the id of elements[{taken[element.id]}]", index, "id"
                )
        counts: Counter[str] = Counter()
        named = []
        for index, element in enumerate(elements):
            name = element.id
            while name is None or taken.setdefault(name, index) != index:
                counts[element.label] += 1
                name = f"{element.label}{counts[element.label]}"
            named.append(element.model_copy(update={"id": name}))
        return tuple(named)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not self.elements and not self.add_more:
            raise _FieldError("is false and no element is listed, which leaves nothing to place", "add_more")
        ids = dict.fromkeys(str(element.id) for element in self.elements)
        for index, (subject, kind, other) in enumerate(self.relations):
            for name in (subject,) if kind == "in" else (subject, other):
                if name not in ids:
                    raise _FieldError(values.unknown("id", name, ids), "relations", index)
        return self


def load_brief(source: Brief | Mapping | Sequence | str | Path | None) -> Brief:
    """Reads a JSON file, a dict, a list of elements or labels, or one layout of our output."""
    if isinstance(source, Brief):
        return source
    name, folder, fields = "brief", Path(), {} if source is None else source
    if isinstance(source, str | Path):
        name, folder, fields = str(source), Path(source).parent, _read_json(Path(source))
    if isinstance(fields, Sequence) and not isinstance(fields, str):
        fields = {"elements": fields}
    try:
        brief = Brief.model_validate(fields, context={"folder": folder})
    except ValidationError as error:
        raise InputError(f"{name}: {_first_fault(error)}") from None
    brief._source = name
    return brief


def to_fields(element: Element) -> dict[str, Any]:
    """The JSON form of a placed element. In a brief, it pins the same element again."""
    box = [int(side) if float(side).is_integer() else float(side) for side in element.box]
    content = {
        name: str(value.absolute()) if isinstance(value, Path) else value
        for name, value in asdict(element.content).items()
        if value is not None
    }
    return {"id": element.id, "label": element.label, "box": box, **content}


def brief_schema() -> dict[str, Any]:
    """The JSON Schema that brief.schema.json publishes."""

    def given(*names: str) -> dict[str, Any]:
        return {"required": list(names), "properties": {n: {"not": {"enum": [None, False]}} for n in names}}

    schema = Brief.model_json_schema()
    schema["properties"] |= {name: {"description": "Ignored."} for name in _IGNORED}
    senseless = [
        {"properties": {"label": {"const": label}}, "anyOf": [given(name) for name in names]}
        for label, names in _SENSELESS.items()
    ]
    schema["$defs"]["BriefElement"]["not"] = {"anyOf": [*(given(*pair) for pair in _EXCLUSIVE), *senseless]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _read_json(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError("larger than 1 MB, the limit for a brief")
        return json.loads(data, object_pairs_hook=_without_repeats)
    except OSError as error:
        cause = f"cannot read the brief: {error.strerror}"
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno}, column {error.colno}: not valid JSON: {_json_fault(error)}"
    except UnicodeDecodeError:
        cause = "not UTF-8 or UTF-16 text; save it as UTF-8"
    except RecursionError:
        cause = "nested too deeply to be a brief"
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
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the field {abridged(name)} is given twice in one object")
    return dict(pairs)


def _first_fault(error: ValidationError) -> str:
    # A misspelt field also makes the right one go missing, and the misspelling is the one to report.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    field, kind, cause = fault["loc"], fault["type"], fault["msg"]
    if kind == "extra_forbidden":
        model = Brief if len(field) == 1 else BriefElement
        cause = values.unknown("field", field[-1], model.model_fields)
    elif kind == "missing":
        cause = "is required"
    elif kind == "value_error":
        cause = str(fault["ctx"]["error"])
        field += getattr(fault["ctx"]["error"], "field", ())
    elif kind in _EXPECTED:
        cause = f"expected {_EXPECTED[kind]}, got {abridged(fault['input'])}"
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in field).lstrip(".")
    return " ".join((f"{path}: {cause}" if path else cause).splitlines())
