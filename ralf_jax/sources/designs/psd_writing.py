"""Writes a design as a Photoshop file, with its groups, names, opacities and blend modes."""

import io
from typing import Any

import numpy as np
from psd_tools import PSDImage
from psd_tools.constants import BlendMode, Tag
from psd_tools.psd.tagged_blocks import TaggedBlock, TypeToolObjectSetting

from ralf_jax.sources.drawing import draw, flattened
from ralf_jax.sources.layers import Layer, LayeredDesign, box_of

_MAX_NAME = 255


def to_psd(design: LayeredDesign) -> bytes:
    """The layers that are shown. One with `typesetting` is a type layer, and any other is pixels."""
    document = PSDImage.frompil(draw(design.shown, box_of(design.edges), design.size))
    by_id = {layer.id: layer for layer in design.layers}

    def holder(parent: str | None) -> Any:
        """A group's members must be neighbours, so a group that another layer interrupts is made again."""
        if parent is None:
            return document
        outer, group = holder(by_id[parent].parent), groups.get(parent)
        if not (len(outer) and outer[-1] is group):
            group = groups[parent] = outer.create_group()
            group.name, group.blend_mode = _name(by_id[parent]), BlendMode.PASS_THROUGH
        return group

    groups: dict[str, Any] = {}
    for layer in design.shown:
        flat = flattened(layer, layer.edges)
        assert flat.pixels is not None
        written = holder(layer.parent).create_pixel_layer(
            flat.pixels,
            top=int(flat.box.top),
            left=int(flat.box.left),
            opacity=round(255 * layer.opacity),
            blend_mode=BlendMode[layer.blend.upper()],
        )
        written.name = _name(layer)  # only the setter also stores it as Unicode
        if layer.typesetting and not layer.rotation:
            written.tagged_blocks[Tag.TYPE_TOOL_OBJECT_SETTING] = _type_block(layer)
    file = io.BytesIO()
    document.low_level.write(file)  # `save` would flatten the layers again, many times slower
    return file.getvalue()


def _name(layer: Layer) -> str:
    return (layer.name or " ".join((layer.text or "").split()) or f"{layer.type} {layer.id}")[:_MAX_NAME]


def _type_block(layer: Layer) -> TaggedBlock:
    assert layer.typesetting is not None
    setting: Any = TypeToolObjectSetting.frombytes(layer.typesetting)
    matrix = np.reshape(setting.transform, (3, 2)) * layer.box[2:]
    matrix[2] += layer.box[:2]
    setting.transform = tuple(matrix.ravel().tolist())
    return TaggedBlock(key=Tag.TYPE_TOOL_OBJECT_SETTING, data=setting)
