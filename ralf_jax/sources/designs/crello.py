"""Reads Crello: the hub's parquet files, of revisions 4 and 5, and designs exported one to a JSON file."""

import json
import math
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import pyarrow as pa
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from ralf_jax.errors import InputError
from ralf_jax.files.documents import checked
from ralf_jax.layout.element import Box
from ralf_jax.sources.layers import Layer, LayeredDesign, LayerType, check_limits, decode_pixels
from ralf_jax.sources.parquet import opened

_CANVAS = ("id", "canvas_width", "canvas_height")
_ELEMENT = ("type", "left", "top", "width", "height", "angle", "opacity", "text", "image")
_TYPES: dict[str, LayerType] = {
    "textelement": "text",
    "imageelement": "image",
    "maskelement": "image",  # a photo in a shaped frame
    "svgmaskelement": "image",
    "svgelement": "shape",
    "coloredbackground": "shape",
}
_Length = Annotated[float, Field(gt=-1e7, lt=1e7)]


class _Canvas(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    id: str
    canvas_width: int
    canvas_height: int


class _Element(BaseModel):
    model_config = _Canvas.model_config

    type: str
    left: _Length
    top: _Length
    width: _Length
    height: _Length
    angle: float = 0
    opacity: float = 1
    text: str | None = None
    image: bytes | None = None
    image_bytes: Base64Bytes | None = None  # an export's name for it


def list_rows(path: Path) -> list[str]:
    """The designs' ids. No picture is read."""
    with opened(path) as file:
        needed = (name for name in (*_CANVAS, *_ELEMENT) if name not in ("angle", "text"))
        if missing := [name for name in needed if name not in file.schema_arrow.names]:
            raise InputError(f"{path}: {missing[0]}: no such column, so this is not a Crello file")
        return [str(name) for name in file.read(["id"]).column(0).to_pylist()]


def read_row(path: Path, index: int) -> LayeredDesign:
    """Rows are read a group at a time, so it is quickest to take them in order."""
    group, row, place = 0, index, f"{path}: row {index}"
    with opened(path) as file:
        while row >= (count := file.metadata.row_group(group).num_rows):
            group, row = group + 1, row - count
        stored = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    features = stored.get("info", {}).get("features", {})
    fields = _row_group(path, path.stat().st_mtime_ns, group).slice(row, 1).to_pylist()[0]
    fields = {name: _decoded(value, features.get(name), f"{place}: {name}") for name, value in fields.items()}
    columns = {name: fields[name] or [] for name in _ELEMENT if name in fields}
    for name, values in columns.items():
        if len(values) != len(columns["type"]):
            raise InputError(f"{place}: {name}: has {len(values)} values, and type {len(columns['type'])}")
    columns["image"] = [image["bytes"] if isinstance(image, dict) else image for image in columns["image"]]
    rows = zip(*columns.values(), strict=True)
    elements = {f"element {z}": dict(zip(columns, values, strict=True)) for z, values in enumerate(rows)}
    return _design(fields, elements, place)


def is_export(document: Any) -> bool:
    return isinstance(document, dict) and "canvas_width" in document and "element_0" in document


def read_export(document: dict[str, Any], path: Path) -> LayeredDesign:
    names = (f"element_{z}" for z in range(sum(name.startswith("element_") for name in document)))
    return _design(document, {name: document.get(name) for name in names}, str(path))


@lru_cache(maxsize=2)  # threads may straddle two
def _row_group(path: Path, modified: int, group: int) -> pa.Table:
    with opened(path) as file:
        return file.read_row_group(group, [n for n in (*_CANVAS, *_ELEMENT) if n in file.schema_arrow.names])


def _decoded(value: Any, feature: Any, place: str) -> Any:
    """Class ids as their names, which the `datasets` library keeps in the file's metadata."""
    feature = feature[0] if isinstance(feature, list) else feature or {}
    names = feature.get("feature", feature).get("names")
    if names is None:
        return value
    if isinstance(value, list):
        return [_decoded(each, feature, place) for each in value]
    if value not in range(len(names)):
        raise InputError(f"{place}: {value} is not one of the file's {len(names)} classes")
    return names[value]


def _design(fields: dict[str, Any], elements: dict[str, Any], place: str) -> LayeredDesign:
    canvas, layers, pixels = checked(_Canvas, fields, place), [], 0
    size = canvas.canvas_width, canvas.canvas_height
    try:
        check_limits(*size, len(elements))
        for z, (name, values) in enumerate(elements.items()):
            layers.append(layer := _layer(checked(_Element, values, name), z, size, name))
            pixels += math.prod(layer.pixels.size) if layer.pixels else 0
            check_limits(*size, pixels=pixels)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return LayeredDesign(canvas.id, *size, tuple(layers))


def _layer(element: _Element, z: int, size: tuple[int, int], place: str) -> Layer:
    if element.type.isdigit():
        raise InputError(f"{place}: type: is a class id, and the file's metadata lacks the names")
    if element.type.lower() not in _TYPES:
        raise InputError(f"{place}: type: {element.type!r} is not a Crello element type")
    box, angle = Box(element.left, element.top, element.width, element.height), element.angle
    if element.type[0].islower():  # revision 5 capitalised the names, and moved to pixels and degrees
        box, angle = Box(*(a * b for a, b in zip(box, size * 2, strict=True))), math.degrees(angle)
    kind, data = _TYPES[element.type.lower()], element.image or element.image_bytes
    is_empty = min(box[2:]) <= 0 or (kind == "text" and element.text is not None and not element.text.strip())
    return Layer(
        str(z),
        kind,
        Box(box.left, box.top, max(box.width, 0), max(box.height, 0)),
        decode_pixels(data, f"{place}: image") if data and not is_empty else None,
        z,
        rotation=angle,
        opacity=min(max(element.opacity, 0), 1),
        text=element.text if kind == "text" else None,
    )
