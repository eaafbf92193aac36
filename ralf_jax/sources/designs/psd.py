"""Reads Photoshop files. Masks, effects, adjustments and clipped artwork become part of a layer's pixels."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageChops
from psd_tools import PSDImage
from psd_tools.api.layers import AdjustmentLayer, FillLayer
from psd_tools.composite import composite, composite_pil
from psd_tools.constants import ColorMode, Tag

from ralf_jax.errors import InputError
from ralf_jax.layout.boxes import area, intersection
from ralf_jax.layout.element import Box
from ralf_jax.sources.drawing import BLENDS
from ralf_jax.sources.layers import Layer, LayeredDesign, LayerType, box_of, check_limits

# It warns of each block of a file that it does not know, of which real files have many.
logging.getLogger("psd_tools").setLevel(logging.CRITICAL)

_MODES = (ColorMode.RGB, ColorMode.GRAYSCALE, ColorMode.CMYK, ColorMode.INDEXED, ColorMode.BITMAP)
_BLEED = 0.25  # how much of a layer is kept beyond each edge, as a share of the canvas


def list_artboards(path: Path) -> list[str]:
    """Their names. Each is a design; a file without any is one design."""
    with opened(path) as psd:
        return [board.name for board in _artboards(psd)]


def read_psd(path: Path, artboard: int = 0) -> LayeredDesign:
    with opened(path) as psd:
        if psd.color_mode not in _MODES:
            raise InputError(f"colour mode: {psd.color_mode.name.title()} is not read; convert it to RGB")
        root = (_artboards(psd) or [psd])[artboard]
        members = list(root.descendants())
        check_limits(root.width, root.height, len(members))
        whole = Box(0, 0, root.width, root.height)
        if not len(psd):
            layers = [Layer("1", "image", whole, psd.composite().convert("RGBA"), name="Background")]
        else:
            layers = _Reader(root, members).layers()
        if root is not psd and (color := root.background.color):
            fill = Image.new("RGBA", (1, 1), tuple(round(255 * channel) for channel in color))
            layers.insert(0, Layer("0", "shape", whole, fill, name="Artboard"))
        ordered = tuple(replace(layer, z=z) for z, layer in enumerate(layers))
        return LayeredDesign(path.stem, root.width, root.height, ordered)


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            if file.read(4) != b"8BPS":
                raise InputError("is not a Photoshop file")
        yield PSDImage.open(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # the parser raises whatever a damaged file leads it to
        cause = getattr(error, "strerror", None) or f"damaged or cut short ({' '.join(str(error).split())})"
        raise InputError(f"{path}: cannot be read: {cause}") from error


def _artboards(psd: PSDImage) -> list[Any]:
    return [layer for layer in psd if layer.kind == "artboard" and layer.visible]


class _Reader:
    """Draws each layer of a document or artboard by compositing the whole with the others left out."""

    def __init__(self, root: Any, members: list[Any]) -> None:
        self._root, self._members = root, members
        self._ids = {id(layer): str(number) for number, layer in enumerate(members, 1)}
        self._canvas = np.array([root.left, root.top, root.right, root.bottom])
        self._origin = np.tile(self._canvas[:2], 2)
        # What only changes other layers goes along with each of them.
        changers = [layer for layer in members if layer.is_visible() and self._is_baked(layer)]
        self._along = {id(each) for layer in changers for each in self._lineage(layer) if each.is_group()}
        self._along |= {id(layer) for layer in changers}

    def layers(self) -> list[Layer]:
        own = [layer for layer in self._members if not self._is_baked(layer)]
        drawn = sum(area(self._window(layer)) for layer in own if self._is_drawn(layer))
        check_limits(self._root.width, self._root.height, pixels=float(drawn))
        return [self._layer(layer) for layer in own]

    def _lineage(self, layer: Any) -> list[Any]:
        return [layer, *self._lineage(layer.parent)] if layer is not self._root else []

    def _is_baked(self, layer: Any) -> bool:
        """Clipped type stays a layer, or its words would end up in the canvas."""
        clipped = (each.clipping and each.kind != "type" for each in self._lineage(layer))
        return isinstance(layer, AdjustmentLayer) or any(clipped)

    def _is_drawn(self, layer: Any) -> bool:
        on_canvas = intersection(np.array(layer.effects_bbox), self._canvas) > 0
        return not layer.is_group() and layer.is_visible() and bool(on_canvas)

    def _window(self, layer: Any) -> np.ndarray:
        bleed = (_BLEED * np.array(self._root.size)).astype(int)
        reach = np.array([each.effects_bbox for each in self._lineage(layer) if each.has_effects()] or [[]])
        edges = np.array(layer.effects_bbox)
        if reach.size:  # a group's effects spread beyond its members
            edges = np.concatenate([reach[:, :2].min(0), reach[:, 2:].max(0)])
        return edges.clip(np.tile(self._canvas[:2] - bleed, 2), np.tile(self._canvas[2:] + bleed, 2))

    def _layer(self, layer: Any) -> Layer:
        lineage, edges, pixels = self._lineage(layer), np.array(layer.bbox), None
        if self._is_drawn(layer):
            window = self._window(layer)
            image = self._clipped_type(layer, window) if layer.clipping else self._pixels(layer, window)
            if ink := image.getbbox():
                edges, pixels = np.tile(window[:2], 2) + ink, image.crop(ink)
        blends = (each.blend_mode.name.lower() for each in lineage)
        return Layer(
            self._ids[id(layer)],
            _type(layer),
            box_of(edges - self._origin),
            pixels,
            parent=self._ids.get(id(layer.parent)),
            opacity=float(np.prod([each.opacity / 255 for each in lineage])),
            text=layer.text.replace("\r", "\n").replace("\x03", "\n") if layer.kind == "type" else None,
            name=layer.name,
            visible=layer.is_visible(),
            blend=next((blend for blend in blends if blend in BLENDS and blend != "normal"), "normal"),
            typesetting=self._typesetting(layer, edges),
        )

    def _pixels(self, layer: Any, window: np.ndarray) -> Image.Image:
        lineage = self._lineage(layer)
        wanted, opacities = self._along | set(map(id, lineage)), [each.opacity for each in lineage]
        for each in lineage:
            each.opacity = 255
        settings: dict[str, Any] = {"color": 1.0, "alpha": 0.0, "force": False}
        settings |= {"viewport": tuple(window.tolist()), "layer_filter": lambda other: id(other) in wanted}
        image = composite_pil(self._root, **settings)
        assert image is not None
        pixels = image.convert("RGBA")
        if not image.has_transparency_data:  # Pillow has no mode for CMYK with alpha
            alpha = composite(self._root, **settings)[2][..., 0]
            pixels.putalpha(Image.fromarray(np.rint(255 * alpha).astype(np.uint8)))
        for each, opacity in zip(lineage, opacities, strict=True):
            each.opacity = opacity
        pixels.info = {}
        return pixels

    def _clipped_type(self, layer: Any, window: np.ndarray) -> Image.Image:
        base = layer
        while base.clipping and base.previous_sibling() is not None:
            base = base.previous_sibling()
        outline = base.composite(tuple(window.tolist())).convert("RGBA").getchannel("A")
        layer.clipping = False
        pixels = self._pixels(layer, window)
        layer.clipping = True
        pixels.putalpha(ImageChops.multiply(pixels.getchannel("A"), outline))
        return pixels

    def _typesetting(self, layer: Any, edges: np.ndarray) -> bytes | None:
        """None if the pixels hold more than the words, all of which an edit would lose."""
        if layer.kind != "type" or layer.clipping or layer.clip_layers or layer.fill_opacity < 255:
            return None
        if any(e.has_effects() or e.has_mask() or e.has_vector_mask() for e in self._lineage(layer)):
            return None
        setting = layer.tagged_blocks.get_data(Tag.TYPE_TOOL_OBJECT_SETTING)
        if setting is None or area(edges) == 0:
            return None
        matrix = np.reshape(setting.transform, (3, 2)) - [(0, 0), (0, 0), edges[:2]]
        setting.transform = tuple((matrix / (edges[2:] - edges[:2])).ravel().tolist())
        return setting.tobytes()


def _type(layer: Any) -> LayerType:
    if layer.is_group():
        return "group"
    if layer.kind == "type":
        return "text"
    holds_picture = any(each.visible and each.kind in ("pixel", "smartobject") for each in layer.clip_layers)
    is_drawn = layer.kind == "shape" or isinstance(layer, FillLayer)
    return "shape" if is_drawn and not holds_picture else "image"
