"""One finished layout on its photo, and the files that show it."""

import io
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import UInt8
from PIL import Image

from ralf_jax.layout.element import Element
from ralf_jax.poster.brief import to_fields
from ralf_jax.render.compose import compose
from ralf_jax.render.marks import Poster
from ralf_jax.render.raster import to_image
from ralf_jax.render.svg import to_svg

FORMATS = ("json", "png", "svg", "jpg", "saliency")


@dataclass(frozen=True)
class Design:
    elements: tuple[Element, ...]  # back to front
    score: float  # from 0 to 1; it compares layouts of one photo and brief
    references: tuple[str, ...]  # ids of the retrieved layouts, nearest first
    photo: Image.Image = field(repr=False, compare=False)
    saliency: UInt8[np.ndarray, "350 240"] = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, which is also a brief that draws this poster again."""
        elements = [to_fields(element) for element in self.elements]
        return {"score": self.score, "references": list(self.references), "elements": elements}

    def to_image(self) -> Image.Image:
        return to_image(self._poster)

    def to_svg(self) -> str:
        return to_svg(self._poster)

    @cached_property
    def _poster(self) -> Poster:
        return compose(self.photo, self.elements)


def file_names(stem: str, count: int, formats: Collection[str]) -> list[str]:
    pictures = [kind for kind in ("png", "svg", "jpg") if kind in formats]
    names = [f"{stem}-{rank}.{kind}" for rank in range(1, count + 1) for kind in pictures]
    return names + [f"{stem}.json"] * ("json" in formats) + [f"{stem}-saliency.png"] * ("saliency" in formats)


def to_files(image: str, stem: str, designs: Sequence[Design], formats: Collection[str]) -> dict[str, bytes]:
    """What `ralf generate` writes for the photo named `image`."""
    files, (width, height) = {}, designs[0].photo.size
    if "json" in formats:
        result = {"image": image, "width": width, "height": height, "layouts": [d.to_dict() for d in designs]}
        files[f"{stem}.json"] = (json.dumps(result, indent=1) + "\n").encode()
    if "saliency" in formats:
        saliency = Image.fromarray(designs[0].saliency).resize((width, height), Image.Resampling.BILINEAR)
        files[f"{stem}-saliency.png"] = _encode(saliency, "PNG")
    for rank, design in enumerate(designs, 1):
        if "svg" in formats:
            files[f"{stem}-{rank}.svg"] = design.to_svg().encode()
        if "png" in formats or "jpg" in formats:
            picture = design.to_image()
            if "png" in formats:
                files[f"{stem}-{rank}.png"] = _encode(picture, "PNG", compress_level=3)
            if "jpg" in formats:
                files[f"{stem}-{rank}.jpg"] = _encode(picture, "JPEG", quality=93, subsampling=0)
    return files


def _encode(image: Image.Image, kind: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()
