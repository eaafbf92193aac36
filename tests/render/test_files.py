import io

import pytest
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.layout.element import Box, Content, Element
from ralf_jax.render.compose import compose
from ralf_jax.render.encoding import encode_lossy, encode_png

ELEMENTS = [
    Element("Größe 夏", "text", Box(20.5, 30, 300, 70), Content("Summer sale")),
    Element("pill", "underlay", Box(20, 400, 200, 60)),
    Element("price", "text", Box(40, 415, 160, 30), Content("From $29")),
]


@pytest.mark.parametrize("dpi", [72, 300])
def test_raster_files_carry_their_resolution(blotches, dpi):
    image = blotches(0)
    png, jpeg, webp = (
        Image.open(io.BytesIO(data))
        for data in (
            encode_png(image, dpi),
            *(encode_lossy(image, kind, dpi=dpi) for kind in ("JPEG", "WEBP")),
        )
    )
    assert png.info["dpi"] == pytest.approx((dpi, dpi), abs=0.02) and png.tobytes() == image.tobytes()
    assert jpeg.info["dpi"] == (dpi, dpi)
    assert dict(webp.getexif()) == {282: dpi, 283: dpi, 296: 2}  # across, down, and inches


def test_a_png_keeps_every_pixel(blotches):
    for image in (blotches(1), blotches(1).convert("L")):
        assert Image.open(io.BytesIO(encode_png(image))).tobytes() == image.tobytes()


@pytest.mark.parametrize("kind", ["JPEG", "WEBP"])
def test_a_size_limit_is_met_closely_or_refused(blotches, kind):
    photo = blotches(2, cells=60)
    limit = len(encode_lossy(photo, kind)) // 2000
    data = encode_lossy(photo, kind, limit)
    assert 800 * limit < len(data) <= 1000 * limit
    assert (Image.open(io.BytesIO(data)).format, Image.open(io.BytesIO(data)).size) == (kind, photo.size)
    with pytest.raises(InputError, match=r"needs \d+ KB, not 1"):
        encode_lossy(photo, kind, 1)


def test_a_brands_colours_are_the_only_ones_used(blotches):
    colors = "#14284b", "#ffc24b", "#fbf8f2"
    for seed in range(4):
        poster = compose(blotches(seed, cells=30), ELEMENTS, colors)
        assert {mark.color for layer in poster.layers[1:] for mark in layer.marks} <= set(colors)
