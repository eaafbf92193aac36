"""A pair as a picture: the design with both layers outlined, then each layer alone."""

from collections.abc import Iterator, Sequence

from PIL import Image, ImageDraw, ImageFont

from ralf_jax.pairs.rules import Pair
from ralf_jax.render.sheet import contact_sheet
from ralf_jax.render.typeface import BOLD
from ralf_jax.sources.drawing import render, scaled, view
from ralf_jax.sources.layers import Design, Layer, box_of

_CELL = 360
_COLORS = "#00e5ff", "#ff2d95"  # the lower layer's and the upper's


def pair_pictures(design: Design, pairs: Sequence[Pair]) -> Iterator[Image.Image]:
    if not pairs:
        return
    whole, by_id = render(design, longest=2 * _CELL), {layer.id: layer for layer in design.layers}
    font = ImageFont.truetype(BOLD, 16)
    for pair in pairs:
        layers, marked = (by_id[pair.lower], by_id[pair.upper]), whole.copy()
        for layer, color in zip(layers, _COLORS, strict=True):
            corners = layer.frame * whole.width / design.width
            ImageDraw.Draw(marked).polygon(corners.ravel().tolist(), None, color, 1 + max(whole.size) // 200)
        cells = contact_sheet([marked, *map(_alone, layers)], 3, _CELL)
        picture = Image.new("RGB", (cells.width, cells.height + 28), "#202020")
        picture.paste(cells, (0, 28))
        captions = pair.type, f"lower: {pair.lower}", f"upper: {pair.upper}"
        for column, (caption, color) in enumerate(zip(captions, ("white", *_COLORS), strict=True)):
            ImageDraw.Draw(picture).text((column * _CELL + 6, 4), caption[:36], color, font)
        yield picture


def _alone(layer: Layer) -> Image.Image:
    window = box_of(layer.edges)
    pixels = view(layer, window, scaled(window[2:], _CELL / max(window[2:])))
    return Image.alpha_composite(Image.new("RGBA", pixels.size, "#a0a0a0"), pixels).convert("RGB")
