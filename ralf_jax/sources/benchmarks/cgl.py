"""Reads the CGL data set (Zhou et al., IJCAI 2022), from its owners' files or the hub's parquet copies."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

import numpy as np
from pydantic import AliasChoices, AliasPath, BaseModel, Field, PositiveInt

from ralf_jax.errors import InputError
from ralf_jax.files.documents import Checked, checked, read_json
from ralf_jax.sources.parquet import PAPER_STYLE, elements_of, find_shards, read_rows
from ralf_jax.sources.photos import find_photos
from ralf_jax.sources.poster import FourNumbers, Pool, Poster
from ralf_jax.sources.skipping import BAD_BOXES, BAD_PICTURES, skip, skipping

HUB_NAME = "creative-graphic-design/CGL-Dataset"
LABELS = ("embellishment", "logo", "text", "underlay")
ANNOTATED, BARE = ("layout_train_6w_fixed_v2.json", "layout_test_6w_fixed_v2.json"), "yinhe.json"

_CATEGORIES = {1: "logo", 2: "text", 3: "underlay", 4: "embellishment"}  # 5 is a highlighted part of a text
_MAPS = ("saliency_map", "saliency_map_sub")


class _Image(BaseModel):
    file_name: str
    width: PositiveInt
    height: PositiveInt

    @property
    def path(self) -> PureWindowsPath:
        return PureWindowsPath(self.file_name)  # which splits at either slash


class _Element(BaseModel):
    category_id: Annotated[
        int,
        Field(ge=1, le=5, validation_alias=AliasChoices("category_id", AliasPath("category", "category_id"))),
    ]
    bbox: FourNumbers  # left, top, width, height


class _RawImage(_Image):
    id: int


class _RawElement(_Element):
    image_id: int


class _Canvases(BaseModel):
    images: list[Any]  # checked one by one, as the annotations are


class _Posters(_Canvases):
    annotations: list[list[Any]]


def read_cgl(source: Path) -> Pool:
    shards = find_shards(source)
    return _read_hub(shards) if shards else _read_raw(source)


def _read_hub(shards: Sequence[Path]) -> Pool:
    pool = Pool("hub")
    pictures = ("image", "original_poster", "inpainted_poster", *_MAPS)
    for file in shards:
        for number, row in enumerate(read_rows(file, (*_Image.model_fields, "annotations"), pictures)):
            place = f"{file}: row {number}"
            image, maps = checked(_Image, row, place), [row[name] for name in _MAPS if name in row]
            if maps:
                pool.copy = f"hub, {PAPER_STYLE}"
            picture, erased = row.get("image") or row.get("original_poster"), row.get("inpainted_poster")
            if entries := elements_of(row.get("annotations")):
                elements = _sound(_Element, entries, f"{place}: annotations", pool, BAD_BOXES)
                _add(pool, Poster(image.path.stem, picture, erased=erased, maps=maps), image, elements)
            else:
                pool.canvases.append(Poster(image.path.stem, picture or erased, maps=maps))
    return pool


def _read_raw(source: Path) -> Pool:
    documents = {file.name.lower(): file for file in source.rglob("*") if file.suffix.lower() == ".json"}
    if missing := [name for name in ANNOTATED if name not in documents]:
        raise InputError(f"{source}: expected a folder with {missing[0]}, or with parquet files")
    pool = Pool("raw")
    # The pictures come in several archives, which people unpack in different ways.
    pictures: dict[str, Path] = {}
    for file in find_photos(source):
        if pictures.setdefault(file.name, file) != file:
            raise InputError(f"{source}: {pictures[file.name]} and {file} share a name; move one away")
    for file in (documents[name] for name in ANNOTATED):
        document, by_image = checked(_Posters, _parse(file), str(file)), defaultdict(list)
        for row, entries in enumerate(document.annotations):
            for element in _sound(_RawElement, entries, f"{file}: annotations[{row}]", pool, BAD_BOXES):
                by_image[element.image_id].append(element)
        for image in _sound(_RawImage, document.images, f"{file}: images", pool, BAD_PICTURES):
            _add(
                pool,
                Poster(image.path.stem, pictures.get(image.path.name)),
                image,
                by_image.pop(image.id, []),
            )
        for stray in (element for elements in by_image.values() for element in elements):
            fault = f"{file}: annotations: image_id: no image has the id {stray.image_id}"
            skip(pool.dropped, BAD_BOXES, fault)
    if bare := documents.get(BARE):
        entries = checked(_Canvases, _parse(bare), str(bare)).images
        images = _sound(_RawImage, entries, f"{bare}: images", pool, BAD_PICTURES)
        pool.canvases += [Poster(image.path.stem, pictures.get(image.path.name)) for image in images]
    else:  # the split list tells which of the other pictures are canvases
        annotated = {poster.id for poster in pool.posters}
        pool.canvases += [Poster(file.stem, file) for file in pictures.values() if file.stem not in annotated]
    return pool


def _sound(model: type[Checked], entries: Sequence[Any], place: str, pool: Pool, cause: str) -> list[Checked]:
    sound = []
    for row, entry in enumerate(entries):
        with skipping(pool.dropped, cause):
            sound.append(checked(model, entry, f"{place}[{row}]"))
    return sound


def _parse(file: Path) -> object:
    return read_json(file, "CGL file", max_bytes=None)


def _add(pool: Pool, poster: Poster, image: _Image, elements: Sequence[_Element]) -> None:
    kept, size = [each for each in elements if each.category_id in _CATEGORIES], (image.width, image.height)
    pool.dropped["elements of highlighted text"] += len(elements) - len(kept)
    boxes = np.reshape([each.bbox for each in kept], (-1, 4))
    edges = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) / np.tile(size, 2)
    labels = [_CATEGORIES[each.category_id] for each in kept]
    pool.posters.append(replace(poster, size=size, labels=labels, edges=edges))
