"""Layered Photoshop files. Every layer is pixels."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.render.raster import draw_layer
from ralf_jax.render.scene import Scene

MAX_SIDE = 30_000  # the format's own limit
_MAX_NAME = 255


class PsdLayer(NamedTuple):
    name: str
    image: Image.Image  # RGBA; it may reach off the canvas
    left: int = 0
    top: int = 0


def psd_bytes(size: tuple[int, int], layers: Sequence[PsdLayer]) -> bytes:
    """`layers` run from back to front."""
    from psd_tools import PSDImage  # slow to import, and most runs write no PSD

    if max(size) > MAX_SIDE:
        raise InputError(f"a PSD file has at most {MAX_SIDE} pixels a side, not {size[0]}x{size[1]}")
    flat = Image.new("RGBA", size)
    for layer in layers:
        flat.alpha_composite(layer.image.convert("RGBA"), (layer.left, layer.top))
    document = PSDImage.frompil(flat)
    for name, image, left, top in layers:
        # Only the setter also stores the name as Unicode.
        document.create_pixel_layer(image.convert("RGBA"), top=top, left=left).name = name[:_MAX_NAME]
    file = io.BytesIO()
    document.low_level.write(file)  # `save` would flatten the layers again, many times slower
    return file.getvalue()


def to_psd(poster: Scene) -> bytes:
    """The photo, then a layer for each element, named by its id."""
    layers = [PsdLayer(layer.name, *draw_layer(layer)) for layer in poster.layers]
    return psd_bytes(poster.size, layers)
