import io

import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage

from ralf_jax.errors import InputError
from ralf_jax.layout.element import Box, Content, Element
from ralf_jax.render.compose import compose
from ralf_jax.render.encoding import encode_lossy, encode_png
from ralf_jax.render.psd import PsdLayer, psd_bytes, to_psd
from ralf_jax.render.raster import to_image

ELEMENTS = [
    Element("Größe 夏", "text", Box(20.5, 30, 300, 70), Content("Summer sale")),
    Element("pill", "underlay", Box(20, 400, 200, 60)),
    Element("price", "text", Box(40, 415, 160, 30), Content("From $29")),
]


def gap(a, b):
    return abs(np.asarray(a.convert("RGB")).astype(int) - np.asarray(b.convert("RGB"))).max()


def test_a_psd_has_a_layer_for_each_element_and_they_add_up_to_the_poster(blotches):
    poster = compose(blotches(0, cells=30), ELEMENTS)
    data = to_psd(poster)
    document = PSDImage.open(io.BytesIO(data))
    assert [layer.name for layer in document] == ["photo", "Größe 夏", "pill", "price"]
    assert document[2].bbox == (20, 400, 220, 460)
    assert gap(document[0].topil(), blotches(0, cells=30)) == 0
    assert gap(document.composite(ignore_preview=True), to_image(poster)) <= 2
    assert gap(Image.open(io.BytesIO(data)), to_image(poster)) <= 2  # Pillow's own reader


def test_a_psd_layer_may_reach_off_the_canvas():
    data = psd_bytes((40, 40), [PsdLayer("a", Image.new("RGBA", (30, 30), "red"), -10, -20)])
    assert PSDImage.open(io.BytesIO(data))[0].bbox == (-10, -20, 20, 10)
    assert Image.open(io.BytesIO(data)).getchannel("A").getbbox() == (0, 0, 20, 10)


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
