"""A pair as a picture: the design with both layers outlined, then each layer alone."""

import io
from collections.abc import Iterator, Sequence

from PIL import Image, ImageDraw, ImageFont

from ralf_jax.pairs.rules import Pair
from ralf_jax.render.sheet import contact_sheet
from ralf_jax.sources.drawing import render, scaled, view
from ralf_jax.sources.layers import Layer, LayeredDesign, box_of
from ralf_jax.typeset.typeface import BOLD

_CELL = 360
_COLORS = "#00e5ff", "#ff2d95"  # the first layer's and the second's


def pair_pictures(design: LayeredDesign, pairs: Sequence[Pair]) -> Iterator[Image.Image]:
    whole = render(design, longest=2 * _CELL) if pairs else None
    for kind, lower, upper in pairs:
        layers = design.by_id[lower], design.by_id[upper]
        yield two_layers(design, layers, (kind, f"lower: {lower}", f"upper: {upper}"), whole)


def two_layers(
    design: LayeredDesign, layers: Sequence[Layer], captions: Sequence[str], whole: Image.Image | None = None
) -> Image.Image:
    """`whole` is the design's render, if there is one already."""
    marked = outlined(whole or render(design, longest=2 * _CELL), design, layers)
    cells, font = contact_sheet([marked, *map(alone, layers)], 3, _CELL), ImageFont.truetype(BOLD, 16)
    picture = Image.new("RGB", (cells.width, cells.height + 28), "#202020")
    picture.paste(cells, (0, 28))
    for column, (caption, color) in enumerate(zip(captions, ("white", *_COLORS), strict=True)):
        ImageDraw.Draw(picture).text((column * _CELL + 6, 4), caption[:36], color, font)
    return picture


def outlined(whole: Image.Image, design: LayeredDesign, layers: Sequence[Layer]) -> Image.Image:
    marked = whole.copy()
    for layer, color in zip(layers, _COLORS, strict=True):
        corners = layer.frame * whole.width / design.width
        ImageDraw.Draw(marked).polygon(corners.ravel().tolist(), None, color, 1 + max(whole.size) // 200)
    return marked


def alone(layer: Layer, longest: int = _CELL) -> Image.Image:
    """On grey, where both white and black lettering can be seen."""
    window = box_of(layer.edges)
    pixels = view(layer, window, scaled(window[2:], longest / max(window[2:])))
    return Image.alpha_composite(Image.new("RGBA", pixels.size, "#a0a0a0"), pixels).convert("RGB")


def png(image: Image.Image) -> bytes:
    image.save(buffer := io.BytesIO(), "PNG", compress_level=3)
    return buffer.getvalue()
