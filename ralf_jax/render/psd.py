"""A poster as a layered Photoshop file with live type."""

import math
from collections.abc import Iterator
from itertools import groupby

from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.render.bleed import bled
from ralf_jax.render.psd_file import MAX_SIDE, PsdFolder, PsdLayer, PsdMask, check_psd_size, psd_bytes
from ralf_jax.render.psd_type import type_setting
from ralf_jax.render.raster import draw_alone, to_image
from ralf_jax.render.scene import Bitmap, Picture, Scene, SceneLayer, Words

_MAX_UNCROPPED = (
    50_000_000  # pixels; of a picture that is larger at the canvas's scale, only what shows is kept
)


def to_psd(poster: Scene, flat: Image.Image | None = None) -> bytes:
    """`flat` is `to_image(poster)`, if that is at hand."""
    check_psd_size((int(poster.page.width), int(poster.page.height)))
    layers = []
    for index, layer in enumerate(bled(poster)):
        folders = [] if layer.group is None else [PsdFolder("group", layer.group)]
        parts = list(_parts(layer, poster.bleed))
        if len(parts) == 1:
            parts = [parts[0]._replace(name=layer.name)]
        else:
            folders.append(PsdFolder(index, layer.name))
        layers += [part._replace(folders=tuple(folders)) for part in parts]
    return psd_bytes(flat or to_image(poster), layers, poster.dpi, poster.bleed)


def _parts(layer: SceneLayer, shift: int) -> Iterator[PsdLayer]:
    """Each text and picture is a layer of its own, and the shapes between them share one."""
    for _, run in groupby(layer.marks, lambda mark: isinstance(mark, Bitmap | Picture | Words) and id(mark)):
        mark = (marks := list(run))[0]
        if isinstance(mark, Bitmap):
            if mark.shown.area:
                yield _masked(mark, layer.name, shift)
        elif drawn := draw_alone(marks):
            image, left, top = drawn
            name = layer.name if isinstance(mark, Picture | Words) else f"{layer.name} shape"
            setting = type_setting(mark, shift) if isinstance(mark, Words) else None
            yield PsdLayer(name, image, left + shift, top + shift, type_setting=setting)


def _masked(bitmap: Bitmap, name: str, shift: int) -> PsdLayer:
    whole, shown = Box.from_edges(*map(round, bitmap.box.edges)), bitmap.shown
    if whole == shown or max(whole[2:]) > MAX_SIDE / 2 or math.prod(whole[2:]) > _MAX_UNCROPPED:
        whole, image = shown, bitmap.pixels
    else:
        image = bitmap.resampled(whole)
        # Resampled apart, the two can differ by a fraction of a pixel.
        image.paste(bitmap.pixels, (int(shown.left - whole.left), int(shown.top - whole.top)))
    opacity = bitmap.mask or Image.new("L", bitmap.pixels.size, "white")
    mask = PsdMask(opacity, int(shown.left) + shift, int(shown.top) + shift)
    return PsdLayer(name, image, int(whole.left) + shift, int(whole.top) + shift, mask=mask)
