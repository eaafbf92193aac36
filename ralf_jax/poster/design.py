"""One finished layout on its photo, and the files that show it."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import UInt8
from PIL import Image

from ralf_jax.layout.element import Element
from ralf_jax.poster.brief import to_fields
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.render.compose import compose
from ralf_jax.render.encoding import encode_lossy, encode_png
from ralf_jax.render.psd import to_psd
from ralf_jax.render.raster import to_image
from ralf_jax.render.scene import Scene
from ralf_jax.render.svg import to_svg

PICTURES = ("png", "svg", "jpg", "webp", "psd", "pdf")
FORMATS = ("json", *PICTURES, "saliency")


@dataclass(frozen=True)
class Design:
    elements: tuple[Element, ...]  # back to front
    score: float  # from 0 to 1; it compares layouts of one photo and brief
    references: tuple[str, ...]  # ids of the retrieved layouts, nearest first
    photo: Image.Image = field(repr=False, compare=False)
    saliency: UInt8[np.ndarray, "350 240"] = field(repr=False, compare=False)
    placement: Placement | None = None  # of a photo that was fitted to a size; `photo` is then the canvas
    palette: tuple[str, ...] = ()  # a brand's
    dpi: int | None = None
    bleed: int = 0  # pixels

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, which is also a brief that draws this poster again."""
        fields: dict[str, Any] = {"score": self.score, "references": list(self.references)}
        if self.placement:
            fields["fit"] = {"canvas": list(self.photo.size), **self.placement.to_dict()}
        if self.palette:
            fields["palette"] = list(self.palette)
        return fields | {"elements": [to_fields(element) for element in self.elements]}

    def to_image(self) -> Image.Image:
        return self._pixels.copy()

    def to_svg(self) -> str:
        return to_svg(self.poster)

    def to_png(self) -> bytes:
        return encode_png(self._pixels, self.poster.dpi)

    def to_jpeg(self, max_kb: int | None = None) -> bytes:
        return encode_lossy(self._pixels, "JPEG", max_kb, self.poster.dpi)

    def to_webp(self, max_kb: int | None = None) -> bytes:
        return encode_lossy(self._pixels, "WEBP", max_kb, self.poster.dpi)

    def to_psd(self) -> bytes:
        return to_psd(self.poster, self._pixels)

    def to_pdf(self) -> bytes:
        from ralf_jax.render.pdf import to_pdf  # slow to import, and most runs write no PDF

        return to_pdf(self.poster)

    def to_bytes(self, kind: str, max_kb: int | None = None) -> bytes:
        """`kind` is one of PICTURES. Only jpg and webp heed `max_kb`."""
        if kind in ("jpg", "webp"):
            return self.to_jpeg(max_kb) if kind == "jpg" else self.to_webp(max_kb)
        if kind == "svg":
            return self.to_svg().encode()
        return {"png": self.to_png, "psd": self.to_psd, "pdf": self.to_pdf}[kind]()

    @cached_property
    def _pixels(self) -> Image.Image:
        return to_image(self.poster)

    @cached_property
    def poster(self) -> Scene:
        return replace(compose(self.photo, self.elements, self.palette), dpi=self.dpi, bleed=self.bleed)


def file_names(stem: str, count: int, formats: Collection[str]) -> list[str]:
    names = [f"{stem}-{rank}.{kind}" for rank in range(1, count + 1) for kind in PICTURES if kind in formats]
    return names + [f"{stem}.json"] * ("json" in formats) + [f"{stem}-saliency.png"] * ("saliency" in formats)


def to_files(
    image: str, stem: str, designs: Sequence[Design], formats: Collection[str], max_kb: int | None = None
) -> dict[str, bytes]:
    """What `ralf generate` writes for the photo named `image`, at one size."""
    files, (width, height) = {}, designs[0].photo.size
    if "json" in formats:
        result = {"image": image, "width": width, "height": height, "layouts": [d.to_dict() for d in designs]}
        files[f"{stem}.json"] = (json.dumps(result, indent=1) + "\n").encode()
    if "saliency" in formats:
        saliency = Image.fromarray(designs[0].saliency).resize((width, height), Image.Resampling.BILINEAR)
        files[f"{stem}-saliency.png"] = encode_png(saliency)
    for rank, design in enumerate(designs, 1):
        files |= {
            f"{stem}-{rank}.{kind}": design.to_bytes(kind, max_kb) for kind in PICTURES if kind in formats
        }
    return files
