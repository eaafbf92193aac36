"""One finished layout on its photo, and the files that show it."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import UInt8
from PIL import Image

from ralf_jax.layout.element import UNDERLAY, Element
from ralf_jax.poster.brief.element import to_fields
from ralf_jax.poster.framing.percepts import framed
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.view import View
from ralf_jax.poster.warnings import warnings_of
from ralf_jax.render.compose import finish
from ralf_jax.render.encoding import encode_lossy, encode_png
from ralf_jax.render.fills import fade_color, panel_color
from ralf_jax.render.palette import Palette, brand_palette
from ralf_jax.render.psd import to_psd
from ralf_jax.render.raster import to_image
from ralf_jax.render.scene import Scene, Words
from ralf_jax.render.svg import to_svg
from ralf_jax.typeset.style import Style

PICTURES = ("png", "svg", "jpg", "webp", "psd", "pdf")
FORMATS = ("json", *PICTURES, "saliency")


@dataclass(frozen=True)
class Design:
    elements: tuple[Element, ...]  # back to front
    score: float  # from 0 to 1; it compares layouts of one photo and brief
    references: tuple[str, ...]  # ids of the layouts that the model read, nearest first
    style: Style = field(repr=False)
    warnings: tuple[str, ...]
    placement: Placement
    view: View = field(repr=False, compare=False)
    poster: Scene = field(repr=False, compare=False)

    @classmethod
    def of(
        cls,
        view: View,
        placement: Placement,
        elements: Sequence[Element],
        style: Style,
        left_out: Sequence[str] = (),
    ) -> "Design":
        """Chooses whatever colours are still open. It has no score and no references yet."""
        palette = (brand_palette(view.colors) if view.colors else view.palette).in_style(style)
        if placement.has_panel and not placement.color:
            color = view.fit.color or _panel_color(view, placement, elements, palette, style)
            placement = placement._replace(color=color)
        ordered = sorted(elements, key=lambda element: element.label != UNDERLAY)
        scene, chosen = finish(view.ground(view.image, placement, view.size), ordered, palette, style)
        warnings = warnings_of(scene, placement, view, elements, left_out)
        return cls(tuple(chosen), 0, (), style, warnings, placement, view, scene)

    @property
    def size(self) -> tuple[int, int]:
        return self.poster.size

    @property
    def saliency(self) -> UInt8[np.ndarray, "350 240"]:
        """Of the canvas."""
        return framed(self.view.percept, self.placement, self.view.size).saliency

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, which is also a brief that draws this poster again."""
        view = self.view
        fields: dict[str, Any] = {"score": self.score, "references": list(self.references)}
        fields |= {"style": self.style.to_field(), "warnings": list(self.warnings)}
        if view.is_sized or self.placement[1:3] != Placement.whole(*self.size)[1:3]:
            printing = {name: value for name in ("dpi", "bleed") if (value := getattr(view.size, name))}
            fields["fit"] = {"canvas": list(self.size), **self.placement.to_dict(), **printing}
        if view.colors:
            fields["palette"] = list(view.colors)
        texts = {
            layer.element.id: {
                "lines": [line.text for line in words.wrap.lines],
                "fonts": list(dict.fromkeys(typeface.family for typeface in words.measured.typefaces)),
            }
            for layer in self.poster.layers
            if layer.element and layer.element.content.text and isinstance(words := layer.marks[-1], Words)
        }
        return fields | {
            "elements": [to_fields(element) | texts.get(element.id, {}) for element in self.elements]
        }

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


def _panel_color(
    view: View, placement: Placement, elements: Sequence[Element], palette: Palette, style: Style
) -> str:
    contents, subject = [each.content for each in elements], view.subject
    if sides := placement.faded_sides(view.size):
        return fade_color(palette, contents, subject.colors(placement.photo, placement.fading(sides[0])))
    return panel_color(palette, style, contents, subject.rim(placement.photo, placement.shown))


def file_names(stem: str, count: int, formats: Collection[str]) -> list[str]:
    names = [f"{stem}-{rank}.{kind}" for rank in range(1, count + 1) for kind in PICTURES if kind in formats]
    others = {"json": f"{stem}.json", "saliency": f"{stem}-saliency.png"}
    return names + [name for kind, name in others.items() if kind in formats]


def to_files(
    image: str, stem: str, designs: Sequence[Design], formats: Collection[str], max_kb: int | None = None
) -> dict[str, bytes]:
    """What `ralf generate` writes for the photo named `image`, at one size."""
    files, (width, height) = {}, designs[0].size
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
