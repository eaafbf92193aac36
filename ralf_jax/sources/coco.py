"""Reads COCO detection files, as data sets and labelling tools (CVAT, Label Studio, Roboflow) write them."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, NamedTuple

import numpy as np
from jaxtyping import Float32
from pydantic import AliasPath, BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt

from ralf_jax.errors import InputError
from ralf_jax.files.documents import Checked, checked, read_json, whole
from ralf_jax.sources.skipping import BAD_BOXES, BAD_PICTURES, skip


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
    rotation: float | None = Field(None, validation_alias=AliasPath("attributes", "rotation"))  # CVAT's


class _Category(_Record):
    id: _Id
    name: str


class _Document(_Record):
    images: list[Any]  # checked one by one, as the annotations are
    annotations: list[Any]
    categories: list[_Category]
    info: object = None  # ours has a `folder`, where the images are


class _Fault(NamedTuple):
    cause: str
    message: str


def read_coco(path: str | Path, dropped: Counter[str] | None = None) -> CocoFile:
    """Reads and checks the file and finds its images. Every fault is an `InputError`.

    With `dropped`, a faulty image or box is instead named and counted there, unless all of them are.
    """
    content, faults = read_json(Path(path), "COCO file", max_bytes=None), list[_Fault]()
    try:
        if not isinstance(content, dict):
            raise InputError("is not a COCO file, which is an object with images, annotations and categories")
        document = checked(_Document, content, "")
        if not document.images and dropped is None:
            raise InputError("images: there are none")
        posters = _posters(document, _images(document, Path(path), faults), faults)
        labels = tuple(sorted({label for poster in posters for label in poster.labels}))
        if faults and (dropped is None or not (labels if document.annotations else posters)):
            raise InputError(faults[0].message)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if dropped is not None:
        for cause, message in faults:
            skip(dropped, cause, f"{path}: {message}")
    return CocoFile(labels, posters)


@contextmanager
def _noting(faults: list[_Fault], cause: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        faults.append(_Fault(cause, str(error)))


def _entry(model: type[Checked], values: object, field: str) -> Checked:
    try:
        return checked(model, values, "")
    except InputError as error:
        raise InputError(f"{field}{'.' if isinstance(values, dict) else ': '}{error}") from None


def _images(document: _Document, path: Path, faults: list[_Fault]) -> dict[str, tuple[_Image, Path]]:
    """The usable ones, by id."""
    images, folders = dict[int, _Image](), _folders(document, path)
    for row, values in enumerate(document.images):
        with _noting(faults, BAD_PICTURES):
            images[row] = _entry(_Image, values, f"images[{row}]")
    names = {row: PurePosixPath(image.file_name.replace("\\", "/")) for row, image in images.items()}
    exact = {row: _find(folders, str(name)) for row, name in names.items()}
    # Label Studio writes paths on its own server, of which only the last part is true of the export.
    files = {row: exact[row] or _find(folders, name.name) for row, name in names.items()}
    rows, owners = defaultdict(list), defaultdict(set)
    for row, image in images.items():
        rows[image.id].append(row)
        owners[files[row]].add(str(names[row]))
    found = {}
    for row, image in images.items():
        with _noting(faults, BAD_PICTURES):
            field, file = f"images[{row}].file_name", files[row]
            if len(rows[image.id]) > 1:  # nothing says which of them a box is on
                twin = next(other for other in rows[image.id] if other != row)
                raise InputError(f"images[{row}].id: {image.id!r} is also the id of images[{twin}]")
            if file is None:
                raise InputError(f"{field}: {image.file_name!r} is neither beside this file nor in images/")
            if not exact[row] and (others := owners[file] - {str(names[row])}):
                raise InputError(f"{field}: {str(names[row])!r} and {min(others)!r} both lead to {file}")
            found[image.id] = image, file
    return found


def _posters(
    document: _Document, images: dict[str, tuple[_Image, Path]], faults: list[_Fault]
) -> list[CocoPoster]:
    categories: dict[str, int] = {}
    for row, category in enumerate(document.categories):
        if (first := categories.setdefault(category.id, row)) != row:
            raise InputError(f"categories[{row}].id: {category.id!r} is also the id of categories[{first}]")
    listed = {str(whole(image.get("id"))) for image in document.images if isinstance(image, dict)}
    labels, boxes, largest = defaultdict(list), defaultdict(list), []
    for number, values in enumerate(document.annotations):
        with _noting(faults, BAD_BOXES):
            annotation = _entry(_Annotation, values, field := f"annotations[{number}]")
            if annotation.image_id not in listed:
                raise InputError(f"{field}.image_id: no image has the id {annotation.image_id!r}")
            if annotation.image_id not in images:
                continue  # it goes with its image, which is reported
            if annotation.category_id not in categories:
                raise InputError(f"{field}.category_id: no category has the id {annotation.category_id!r}")
            row = categories[annotation.category_id]
            if not (label := document.categories[row].name.strip().lower()):
                raise InputError(f"categories[{row}].name: is empty, and {field} has that category")
            boxes[annotation.image_id].append(_box(annotation, _size(images[annotation.image_id][0]), field))
            labels[annotation.image_id].append(label)
            largest.append(max(annotation.bbox))
    if largest and max(largest) <= 1:
        raise InputError("annotations[0].bbox: every box is in fractions of its image; COCO boxes are pixels")
    return [
        CocoPoster(name, file, _size(image), tuple(labels[name]), np.array(boxes[name], "f4").reshape(-1, 4))
        for name, (image, file) in images.items()
    ]


def _size(image: _Image) -> tuple[int, int] | None:
    return (image.width, image.height) if image.width and image.height else None


def _box(annotation: _Annotation, size: tuple[int, int] | None, field: str) -> list[float]:
    """The upright box around it. CVAT turns a box about its centre, by degrees."""
    left, top, width, height = annotation.bbox
    if width <= 0 or height <= 0:
        raise InputError(f"{field}.bbox: {annotation.bbox} has no area; a box is [left, top, width, height]")
    angle = math.radians(annotation.rotation or 0)
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    across, down = width * cos + height * sin, width * sin + height * cos
    left, top = left + (width - across) / 2, top + (height - down) / 2
    if left + across <= 0 or top + down <= 0 or (size and (left >= size[0] or top >= size[1])):
        raise InputError(f"{field}.bbox: {annotation.bbox} lies wholly outside its image")
    return [left, top, across, down]


def _folders(document: _Document, path: Path) -> list[Path]:
    """Where the images may be."""
    home = Path(os.path.abspath(path)).parent
    folders = [home, home / "images"]
    if isinstance(document.info, dict) and isinstance(document.info.get("folder"), str):
        folders.append(home / document.info["folder"])
    if home.name.lower() == "annotations":
        # CVAT and COCO itself keep annotations/instances_SUBSET.json beside the images' folder.
        subset = path.stem.removeprefix("instances_")
        folders += [home.parent / name for name in (f"images/{subset}", "images", subset, ".")]
    return folders


def _find(folders: list[Path], name: str) -> Path | None:
    return next((folder / name for folder in folders if os.path.isfile(folder / name)), None)
