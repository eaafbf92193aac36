"""The editor's routes."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import FileResponse

from ralf_jax.poster.framing.sizes import PRESETS
from ralf_jax.server.base import PAGE, guarded_app
from ralf_jax.server.faults import Fault
from ralf_jax.server.guard import MAX_UPLOAD, UPLOADS
from ralf_jax.server.messages import Drawing, Info, LayoutRequest, Result, Uploaded
from ralf_jax.server.studio import Studio
from ralf_jax.server.uploads import UploadKind

EXAMPLES = {file.name: file for file in sorted(Path(str(files("ralf_jax.examples"))).glob("*.jpg"))}

_TYPES = {
    "svg": "image/svg+xml",
    "jpg": "image/jpeg",
    "webp": "image/webp",
    "psd": "image/vnd.adobe.photoshop",
    "pdf": "application/pdf",
    "json": "application/json",
}
_BYTES = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


def make_app(studio: Studio) -> FastAPI:
    app = guarded_app()
    worker = ThreadPoolExecutor(1)  # one job already uses every core

    async def work(function: Callable[..., Any], *arguments: Any) -> Any:
        return await asyncio.wrap_future(worker.submit(function, *arguments))

    @app.get("/api/info")
    def info() -> Info:
        """What this server offers. It answers only once the model is compiled."""
        model = studio.designer.model
        return Info(
            labels=list(model.labels),
            slots=model.config.slots,
            libraries=list(studio.designers),
            sizes={name: str(size) for name, size in PRESETS.items()},
            examples=list(EXAMPLES),
            max_upload_bytes=MAX_UPLOAD,
        )

    @app.post(UPLOADS, openapi_extra={"requestBody": {"required": True, **_BYTES}})
    async def upload(
        request: Request, kind: UploadKind = "photo", name: Annotated[str, Query(max_length=500)] = ""
    ) -> Uploaded:
        """The body is the file's bytes: a photo, a logo or other image, or a font."""
        return Uploaded(id=await work(studio.upload, await request.body(), name, kind))

    @app.post("/api/generate", response_model_exclude_unset=True)
    async def generate(job: LayoutRequest) -> Result:
        """Ranked layouts. A photo is looked at once for each size, however often it is laid out."""
        return await work(studio.generate, job)

    @app.post("/api/render", response_class=Response, responses={200: _BYTES})
    async def render(drawing: Drawing) -> Response:
        """One layout as a file, or the photo's saliency map as PNG."""
        name = "saliency.png" if drawing.format == "saliency" else f"poster.{drawing.format}"
        return _download(await work(studio.draw, drawing), name, _TYPES.get(drawing.format, "image/png"))

    @app.post("/api/bundle", response_class=Response, responses={200: _BYTES})
    async def bundle(job: LayoutRequest) -> Response:
        """A zip of the photo, the brief and its files, with the command that gives the same result."""
        return _download(await work(studio.bundle, job), "brief.zip", "application/zip")

    @app.get("/examples/{name}", include_in_schema=False)
    def example(name: str) -> FileResponse:
        if name not in EXAMPLES:
            raise Fault(404, "there is no such example")
        return FileResponse(EXAMPLES[name])

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    return app


def _download(data: bytes, name: str, media_type: str) -> Response:
    return Response(
        data, headers={"Content-Disposition": f'attachment; filename="{name}"'}, media_type=media_type
    )
