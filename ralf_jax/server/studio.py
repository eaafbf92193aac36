"""The work behind the API, on the same Designer as the command line. One thread does it all, job by job."""

import asyncio
import math
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.layout.boxes import to_edges
from ralf_jax.poster.brief import Brief, load_brief
from ralf_jax.poster.design import Design
from ralf_jax.poster.designer import Designer
from ralf_jax.poster.framing.ground import ground_scene
from ralf_jax.poster.view import View
from ralf_jax.render.encoding import encode_lossy, encode_png
from ralf_jax.render.logos import load_logo
from ralf_jax.render.scene import Bitmap, Scene
from ralf_jax.retrieval.library import Library
from ralf_jax.server.faults import Fault, blame
from ralf_jax.server.messages import (
    Drawing,
    FinishedLayout,
    LayoutRequest,
    Reference,
    Result,
    Thumbnail,
    Uploaded,
)
from ralf_jax.server.pictures import data_url, shrunk
from ralf_jax.server.uploads import UploadKind, Uploads
from ralf_jax.typeset.typeface import load_typeface

DEFAULT = "default"  # the name of the model's own library
_VIEW_PIXELS, _LEAST_PIXELS = 200_000_000, 4_000_000  # kept in all, and counted for even the smallest view
_THUMBNAIL = 480  # pixels


class Studio:
    def __init__(self, designers: Mapping[str, Designer], folder: Path) -> None:
        """`designers` share one model, and are named after their libraries. `folder` is for the uploads."""
        self.designers, self.designer = designers, next(iter(designers.values()))
        self.uploads = Uploads(folder.resolve())
        self.worker = ThreadPoolExecutor(1)  # one job already uses every core
        self._views: LRUCache[str, View] = LRUCache(
            _VIEW_PIXELS, lambda view: max(_LEAST_PIXELS, view.image.width * view.image.height)
        )
        # Scaling a large photo is most of the work of a keystroke. A scene holds its photo, so an id is safe.
        grounds: LRUCache[Any, Scene] = LRUCache(_VIEW_PIXELS // 2, _pixels_held)
        self._ground = cached(grounds, lambda photo, *rest: (id(photo), *rest))(ground_scene)

    @classmethod
    def load(cls, model: Path | None, libraries: Sequence[Path], folder: Path) -> "Studio":
        own, designers = Designer.load(model), dict[str, Designer]()
        for path in libraries:
            name = path.resolve().name
            if name in (*designers, DEFAULT):
                raise InputError(f"{path}: libraries go by their folders' names, and {name!r} is taken")
            designers[name] = Designer.with_library(own.model, path)
        return cls(designers | {DEFAULT: own}, folder)

    def in_turn(self, route: Callable[..., Any]) -> Callable[..., Coroutine[Any, Any, Any]]:
        """Makes a route wait for the worker, and run on it."""

        @wraps(route)
        async def queued(**arguments: Any) -> Any:
            return await asyncio.wrap_future(self.worker.submit(route, **arguments))

        return queued

    def warm_up(self, photo: Path) -> None:
        """Compiles all that a request needs."""
        view = self.designer.look(photo)
        for designer in self.designers.values():
            designer.lay_out(view)

    def upload(self, data: bytes, name: str, kind: UploadKind) -> Uploaded:
        upload = self.uploads.add(data, name)
        path = self.uploads.path(upload, "file")
        with blame("file", f"{path}: "):
            if kind == "photo":
                width, height = self.look(upload).image.size
                return Uploaded(id=upload, width=width, height=height)
            if kind == "font":
                return Uploaded(id=upload, family=load_typeface(path).family)
            if kind == "image":
                load_logo(path)
        return Uploaded(id=upload)

    def thumbnail(self, job: Thumbnail) -> str:
        with self.blame("upload"):
            if job.kind == "image":
                logo = load_logo(self.uploads.path(job.upload, "upload"))
                sides = (
                    max(1, round(_THUMBNAIL * min(1, share))) for share in (logo.aspect, 1 / logo.aspect)
                )
                return data_url(logo.render(*sides), _THUMBNAIL)
            view = self.look(job.upload)
        return data_url(
            view.image if job.kind == "photo" else Image.fromarray(view.percept.saliency), _THUMBNAIL
        )

    def generate(self, job: LayoutRequest) -> Result:
        designer, brief = self.designer_of(job.library), self.brief(job.brief)
        view = self.view(job.photo, job.size, brief)
        with self.blame("brief"):
            designs = designer.lay_out(view, brief, job.n, job.seed, job.candidates)
        layouts = list(map(finished, designs))
        retrieved = references_of(designer, designs[0].references)
        return Result(width=view.size.width, height=view.size.height, layouts=layouts, retrieved=retrieved)

    def draw(self, drawing: Drawing) -> bytes:
        brief = self.brief(drawing.layout)
        view = self.view(drawing.photo, drawing.size, brief)
        with self.blame("brief"):
            if drawing.format == "saliency":
                design = self.designer.lay_out(view, brief, n=1, candidates=1)[0]
                image = Image.fromarray(design.saliency).resize(design.size, Image.Resampling.BILINEAR)
                return encode_png(shrunk(image, drawing.longest))
            design = self._pinned(view, brief)
            if drawing.format == "json":
                return finished(design).model_dump_json(indent=1, exclude_unset=True).encode()
            if drawing.format in ("svg", "psd", "pdf") or not drawing.longest:
                return design.to_bytes(drawing.format)
            image = shrunk(design.to_image(), drawing.longest)
            if drawing.format == "png":
                return encode_png(image)
            return encode_lossy(image, "JPEG" if drawing.format == "jpg" else "WEBP")

    def blame(self, field: str) -> AbstractContextManager[None]:
        return blame(field, f"{self.uploads.folder}/")

    def designer_of(self, library: str | None) -> Designer:
        if library and library not in self.designers:
            raise Fault(422, f"{library[:60]!r} is not one of {', '.join(self.designers)}", "library")
        return self.designers[library] if library else self.designer

    def brief(self, fields: Mapping[str, Any] | Sequence[Any] | None) -> Brief:
        with self.blame("brief"):
            return load_brief(fields, self.uploads.folder, self.uploads.allows)

    def look(self, photo: str) -> View:
        path = self.uploads.path(photo, "photo")
        if photo not in self._views:
            self._views[photo] = replace(self.designer.look(path), ground=self._ground)
        return self._views[photo]

    def view(self, photo: str, size: str | None, brief: Brief) -> View:
        with self.blame("photo"):
            whole = self.look(photo)
        with self.blame("size"):
            return self.designer.fit(whole, size, brief)

    def _pinned(self, view: View, brief: Brief) -> Design:
        brief = brief.at(*view.size[:2], dpi=view.size.dpi)
        loose = (each for each in brief.elements if not each.box or each.underlay)
        if element := next(loose, None):
            name = f"{element.id}-underlay" if element.box else element.id
            raise Fault(422, "has no box; only a finished layout can be drawn", "brief.elements", name)
        return self.designer.lay_out(view, brief.model_copy(update={"add_more": False}), n=1)[0]


def _pixels_held(ground: Scene) -> int:
    bitmaps = [mark for layer in ground.layers for mark in layer.marks if isinstance(mark, Bitmap)]
    return max(_LEAST_PIXELS, math.prod(ground.size) + sum(math.prod(each.image.size) for each in bitmaps))


def finished(design: Design) -> FinishedLayout:
    layout = design.to_dict()
    for element in layout["elements"]:
        element |= {name: _upload_ids(element[name]) for name in ("image", "font") if name in element}
    return FinishedLayout.model_validate(layout)


def _upload_ids(paths: str | list[str]) -> str | list[str]:
    return Path(paths).name if isinstance(paths, str) else [Path(path).name for path in paths]


def references_of(designer: Designer, names: Sequence[str]) -> list[Reference]:
    return [_reference(designer.library, name) for name in names if designer.library]


def _reference(library: Library, name: str) -> Reference:
    layout = library.layouts.take(library.ids.index(name))
    labels, boxes, _ = layout.take(layout.present)
    corners = np.concatenate([to_edges(boxes)[:, :2], boxes[:, 2:]], -1).astype(float).round(4)
    return Reference(id=name, labels=[library.labels[label] for label in labels], boxes=corners.tolist())
