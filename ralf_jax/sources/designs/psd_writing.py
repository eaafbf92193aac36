"""A design as a Photoshop file, with its groups, names, opacities and blend modes."""

from typing import Any

import numpy as np
from psd_tools.psd.tagged_blocks import TypeToolObjectSetting

from ralf_jax.render.psd_file import PsdFolder, PsdLayer, psd_bytes
from ralf_jax.sources.drawing import draw, flattened
from ralf_jax.sources.layers import Layer, LayeredDesign, box_of


def to_psd(design: LayeredDesign) -> bytes:
    """The layers that are shown. One with `typesetting` is a type layer, and any other is pixels."""
    by_id = {layer.id: layer for layer in design.layers}

    def folders(parent: str | None) -> tuple[PsdFolder, ...]:
        if parent is None:
            return ()
        return *folders(by_id[parent].parent), PsdFolder(parent, _name(by_id[parent]))

    layers = [_written(layer, folders(layer.parent)) for layer in design.shown]
    return psd_bytes(draw(design.shown, box_of(design.edges), design.size), layers)


def _written(layer: Layer, folders: tuple[PsdFolder, ...]) -> PsdLayer:
    flat = flattened(layer, layer.edges)
    assert flat.pixels is not None
    place = int(flat.box.left), int(flat.box.top)
    setting = _type_setting(layer)
    return PsdLayer(
        _name(layer), flat.pixels, *place, folders, layer.opacity, layer.blend, type_setting=setting
    )


def _name(layer: Layer) -> str:
    return layer.name or " ".join((layer.text or "").split()) or f"{layer.type} {layer.id}"


def _type_setting(layer: Layer) -> Any:
    if not layer.typesetting or layer.rotation:
        return None
    setting: Any = TypeToolObjectSetting.frombytes(layer.typesetting)
    matrix = np.reshape(setting.transform, (3, 2)) * layer.box[2:]
    matrix[2] += layer.box[:2]
    setting.transform = tuple(matrix.ravel().tolist())
    return setting
