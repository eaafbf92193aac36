"""Reads COCO detection files, as data sets and labelling tools (CVAT, Label Studio, Roboflow) write them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated

import numpy as np
from jaxtyping import Float32
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt

from ralf_jax.errors import InputError
from ralf_jax.files.documents import checked, read_json, whole


@dataclass(frozen=True)
class CocoPoster:
    """One image and its boxes, in the file's order. It may have none, and a box may overhang the edge."""

    id: str  # the COCO image id, so unique within its file only
    image: Path
    size: tuple[int, int] | None  # width and height as declared; the image is not opened
    labels: tuple[str, ...]
    boxes: Float32[np.ndarray, "n 4"]  # left, top, width, height in pixels


@dataclass(frozen=True)
class CocoFile:
    labels: tuple[str, ...]  # those in use, lower-cased and sorted
    posters: list[CocoPoster]


# Ids become strings, so that 7, 7.0 (from a data frame) and "7" are the same image.
_Id = Annotated[str, BeforeValidator(whole)]


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class _Image(_Record):
    id: _Id
    file_name: str
    width: NonNegativeInt | None = None
    height: NonNegativeInt | None = None


class _Annotation(_Record):
    image_id: _Id
    category_id: _Id
    bbox: Annotated[list[Annotated[float, Field(gt=-1e9, lt=1e9)]], Field(min_length=4, max_length=4)]


class _Category(_Record):
    id: _Id
    name: str


class _Document(_Record):
    images: Annotated[list[_Image], Field(min_length=1)]
    annotations: list[_Annotation]
    categories: list[_Category]
    info: object = None  # ours has a `folder`, where the images are


def read_coco(path: str | Path) -> CocoFile:
    """Reads and checks the file and finds its images. Every fault is an `InputError`."""
    content = read_json(Path(path), "COCO file", max_bytes=None)
    try:
        document = _parse(content)
        posters = _posters(document, _find_images(document, Path(path)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return CocoFile(tuple(sorted({label for poster in posters for label in poster.labels})), posters)


def _parse(content: object) -> _Document:
    if not isinstance(content, dict):
        raise InputError("is not a COCO file, which is an object with images, annotations and categories")
    return checked(_Document, content, "")


def _posters(document: _Document, files: list[Path]) -> list[CocoPoster]:
    images = _by_id(document.images, "images")
    categories = _by_id(document.categories, "categories")
    labels: list[list[str]] = [[] for _ in images]
    boxes: list[list[list[float]]] = [[] for _ in images]
    for number, annotation in enumerate(document.annotations):
        field = f"annotations[{number}]"
        if annotation.image_id not in images:
            raise InputError(f"{field}.image_id: no image has the id {annotation.image_id!r}")
        if annotation.category_id not in categories:
            raise InputError(f"{field}.category_id: no category has the id {annotation.category_id!r}")
        row, category = images[annotation.image_id], categories[annotation.category_id]
        label = document.categories[category].name.strip().lower()
        if not label:
            raise InputError(f"categories[{category}].name: is empty")
        _check_box(annotation.bbox, _size(document.images[row]), field)
        labels[row].append(label)
        boxes[row].append(annotation.bbox)
    if document.annotations and all(max(annotation.bbox) <= 1 for annotation in document.annotations):
        raise InputError("annotations[0].bbox: every box is in fractions of its image; COCO boxes are pixels")
    return [
        CocoPoster(image.id, file, _size(image), tuple(names), np.array(rows, np.float32).reshape(-1, 4))
        for image, file, names, rows in zip(document.images, files, labels, boxes, strict=True)
    ]


def _by_id(records: Sequence[_Image | _Category], field: str) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, record in enumerate(records):
        if rows.setdefault(record.id, row) != row:
            raise InputError(f"{field}[{row}].id: {record.id!r} is also the id of {field}[{rows[record.id]}]")
    return rows


def _size(image: _Image) -> tuple[int, int] | None:
    return (image.width, image.height) if image.width and image.height else None


def _check_box(box: list[float], size: tuple[int, int] | None, field: str) -> None:
    left, top, width, height = box
    if width <= 0 or height <= 0:
        raise InputError(f"{field}.bbox: {box} has no area; a box is [left, top, width, height]")
    if left + width <= 0 or top + height <= 0 or (size and (left >= size[0] or top >= size[1])):
        raise InputError(f"{field}.bbox: {box} lies wholly outside its image")


def _find_images(document: _Document, path: Path) -> list[Path]:
    home = Path(os.path.abspath(path)).parent
    folders = [home, home / "images"]
    if isinstance(document.info, dict) and isinstance(document.info.get("folder"), str):
        folders.append(home / document.info["folder"])
    if home.name.lower() == "annotations":
        # CVAT and COCO itself keep annotations/instances_SUBSET.json beside the images' folder.
        subset = path.stem.removeprefix("instances_")
        folders += [home.parent / name for name in (f"images/{subset}", "images", subset, ".")]
    files = []
    owners: dict[Path, PurePosixPath] = {}
    for row, image in enumerate(document.images):
        field = f"images[{row}].file_name"
        name = PurePosixPath(image.file_name.replace("\\", "/"))
        # Label Studio writes paths on its own server, of which only the last part is true of the export.
        places = (folder / part for part in (str(name), name.name) for folder in folders)
        file = next((place for place in places if os.path.isfile(place)), None)
        if file is None:
            raise InputError(f"{field}: {image.file_name!r} is neither beside this file nor in images/")
        if owners.setdefault(file, name) != name:
            raise InputError(f"{field}: {str(name)!r} and {str(owners[file])!r} both lead to {file}")
        files.append(file)
    return files
