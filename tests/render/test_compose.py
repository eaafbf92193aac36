"""Posters are judged from their pixels."""

import colorsys
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

from ralf_jax.errors import InputError
from ralf_jax.layout.element import Box, Content, Element
from ralf_jax.render.compose import compose
from ralf_jax.render.palette import palette_of
from ralf_jax.render.raster import to_image
from ralf_jax.typeset.text import min_size
from tests.contrast import wcag, worst_contrasts

WHITE = Image.new("RGB", (400, 600), "white")


def text(name, box, words="Sale", **content):
    return Element(name, "text", Box(*box), Content(words, **content))


def changed(photo, elements):
    """The bounds of the pixels that drawing `elements` changes."""
    ys, xs = np.nonzero((np.asarray(to_image(compose(photo, elements))) != np.asarray(photo)).any(-1))
    return xs.min(), ys.min(), xs.max() + 1, ys.max() + 1


def type_sizes(elements):
    return {layer.name: layer.marks[-1].size for layer in compose(WHITE, elements).layers[1:]}


@pytest.fixture
def ring(tmp_path):
    image = Image.new("RGBA", (200, 100))
    ImageDraw.Draw(image).ellipse((0, 0, 199, 99), outline="#101010", width=20)
    image.save(tmp_path / "ring.png")
    return tmp_path / "ring.png"


@pytest.mark.parametrize("words", ["Ångström jiffy", "ỆỖ gjpq\nẪỄ ƒ", "Everyday things, made well to keep"])
def test_ink_stays_in_the_box(words):
    rng = np.random.default_rng(1)
    for seed in range(8):
        left, top, width, height = rng.integers([5, 5, 150, 30], [100, 300, 290, 200]).tolist()
        element = text("a", (left, top, width, height), words, align=["left", "center", "right"][seed % 3])
        x0, y0, x1, y1 = changed(WHITE, [element])
        assert x0 >= left and y0 >= top and x1 <= left + width and y1 <= top + height
        assert x1 - x0 > 0.9 * width or y1 - y0 > 0.75 * height


@pytest.mark.parametrize("seed", range(12))
def test_contrast_holds_on_photos_underlays_and_overlaps(seed, blotches, ring):
    color = "#" + np.random.default_rng(seed).bytes(3).hex()
    elements = [
        Element("panel", "underlay", Box(20, 300, 360, 150)),
        Element("button", "underlay", Box(30, 200, 140, 44), Content(color=color if seed % 2 else None)),
        Element("logo", "logo", Box(200, 480, 160, 80), Content(image=ring)),
        text("headline", (30, 30, 340, 70), "Summer sale"),
        text("price", (45, 210, 110, 24), "From $29"),
        text("brand", (30, 120, 300, 20), "In our own colour", color=color),
        text("inside", (40, 320, 300, 20), "On the panel"),
        text("across", (40, 438, 300, 22), "Half off the panel"),
        text("over", (180, 500, 200, 20), "Across the logo too"),
    ]
    found = list(worst_contrasts(compose(blotches(seed, cells=2 + seed), elements)))
    assert len(found) == 6 and found[2][0].color == color
    for words, ratio in found:
        assert ratio >= (3 if words.size >= 24 else 4.5)


def test_a_thin_line_behind_the_ink_counts():
    photo = WHITE.copy()
    ImageDraw.Draw(photo).line((0, 60, 400, 60), "black")
    poster = compose(photo, [text("a", (20, 40, 300, 40))])
    ((_, ratio),) = worst_contrasts(poster)
    assert ratio >= 3


def test_a_set_colour_is_backed_and_not_altered():
    poster = compose(WHITE, [text("a", (20, 20, 300, 90), color="#ffee00")])
    ((_, ratio),) = worst_contrasts(poster)
    assert np.count_nonzero((np.asarray(to_image(poster)) == (255, 238, 0)).all(-1)) > 1000 and ratio >= 3


def test_the_headline_is_bold_and_largest_even_in_a_smaller_box():
    elements = [text("first", (20, 20, 200, 30)), text("second", (20, 100, 360, 200))]
    first, second = (layer.marks[-1] for layer in compose(WHITE, elements).layers[1:])
    assert first.size > second.size
    assert first.measured.typefaces[0].weight >= 700 and second.measured.typefaces[0].weight < 700


def test_the_cap_stops_at_the_legible_size():
    sizes = type_sizes([text("first", (0, 0, 200, 8)), text("second", (0, 50, 200, 50))])
    assert sizes["first"] > sizes["second"] == min_size(*WHITE.size)


@pytest.mark.parametrize("words", ["Far too many words for such a small box", "\U0010fff0"])
def test_errors_name_the_element(words):
    with pytest.raises(InputError, match="'legal'"):
        compose(WHITE, [text("legal", (0, 0, 60, 12), words)])


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        ([(220, 20, 160, 30), (220, 60, 100, 20)], "left"),
        ([(20, 20, 160, 30), (80, 60, 100, 20)], "right"),
        ([(20, 20, 160, 30), (50, 60, 100, 20)], "center"),
        ([(20, 20, 160, 30), (20, 60, 160, 20)], "left"),
        ([(20, 20, 360, 30), (20, 60, 100, 20)], "left"),
        ([(220, 20, 160, 30)], "right"),
        ([(20, 20, 360, 30)], "center"),
    ],
)
def test_text_aligns_with_its_block(boxes, expected):
    poster = compose(WHITE, [text(str(i), box) for i, box in enumerate(boxes)])
    assert {layer.marks[-1].align for layer in poster.layers[1:]} == {expected}


def test_ink_touches_the_edge_that_it_is_aligned_to_and_is_centred_vertically():
    left, top, _, bottom = changed(WHITE, [text("a", (50, 100, 300, 40), "SALE", align="left")])
    assert left == pytest.approx(50, abs=1.5) and (top + bottom) / 2 == pytest.approx(120, abs=1)
    assert changed(WHITE, [text("a", (50, 100, 300, 40), align="right")])[2] == pytest.approx(350, abs=1.5)


def test_a_button_takes_the_products_hue_and_centres_its_text():
    photo = WHITE.copy()
    ImageDraw.Draw(photo).ellipse((150, 250, 250, 350), "#20a040")
    words = text("a", (30, 30, 120, 24), role="button")
    poster = compose(photo, [Element("u", "underlay", Box(20, 20, 140, 44)), words])
    red, green, blue = fill = to_image(poster).getpixel((25, 42))
    assert green > max(red, blue) + 40 and wcag(fill, (255, 255, 255)) > 3
    assert poster.layers[2].marks[-1].align == "center"


def test_a_logo_keeps_its_aspect_ratio(ring):
    logo = Element("logo", "logo", Box(100, 100, 200, 200), Content(image=ring))
    assert changed(WHITE, [logo]) == (100, 150, 300, 250)


def test_a_lost_logo_gets_a_plate(ring):
    logo = Element("logo", "logo", Box(100, 100, 200, 100), Content(image=ring))
    assert min(to_image(compose(Image.new("RGB", (400, 600)), [logo])).getpixel((200, 150))) > 200


def test_elements_without_content_are_translucent_boxes_coloured_by_label():
    labels = ["text", "logo", "underlay", "装饰"]
    elements = [Element(label, label, Box(20, 20 + 100 * i, 300, 80)) for i, label in enumerate(labels)]
    light, dark = (to_image(compose(Image.new("RGB", (400, 600), c), elements)) for c in ("white", "black"))
    middles = [(170, 60 + 100 * i) for i in range(4)]
    assert len({light.getpixel(at) for at in middles} - {(255, 255, 255)}) == 4
    assert all(light.getpixel(at) != dark.getpixel(at) for at in middles)


def test_boxes_may_be_tiny_or_off_the_canvas(ring):
    elements = [
        Element("dot", "text", Box(3.5, 3.5, 1, 1)),
        Element("speck", "logo", Box(9.5, 9.5, 1, 1), Content(image=ring)),
        text("half", (350, 580, 200, 40)),
        text("gone", (-500, -500, 200, 40)),
    ]
    assert to_image(compose(WHITE, elements)).size == WHITE.size


def test_composing_is_pure(blotches):
    photo, elements = (
        blotches(3),
        [Element("u", "underlay", Box(10, 10, 220, 60)), text("a", (20, 20, 200, 40))],
    )
    assert to_image(compose(photo, elements)).tobytes() == to_image(compose(photo, elements)).tobytes()
    assert photo.tobytes() == blotches(3).tobytes()


@pytest.mark.parametrize("seed", range(6))
def test_a_block_has_one_ink_and_one_backing_at_most(seed, blotches):
    top = 20 if seed % 2 else 250
    lines = [text(str(at), (100, top + 34 * at, 200, 30 - 5 * at), "Summer sale") for at in range(3)]
    poster = compose(blotches(seed, cells=40), lines)
    assert [len(layer.marks) for layer in poster.layers] == [1] * 5  # the photo, a backing and three texts
    found = list(worst_contrasts(poster))
    assert len({words.color for words, _ in found}) == 1
    assert all(ratio >= (3 if words.size >= 24 else 4.5) for words, ratio in found)


def test_words_that_an_ink_suits_get_no_backing():
    for ground in ("white", "black", "#666666", "#a0a0a0", "crimson"):
        assert len(compose(Image.new("RGB", (400, 600), ground), [text("a", (20, 20, 90, 14))]).layers) == 2


def test_rendering_does_not_import_jax():
    code = "import sys, ralf_jax.render.compose; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("hue", range(0, 360, 10))
def test_no_accent_is_brown_or_olive(hue):
    for color in palette_of(Image.new("HSV", (8, 8), (hue * 255 // 360, 170, 170)).convert("RGB")).accents:
        own, _, value = colorsys.rgb_to_hsv(*ImageColor.getrgb(color))
        assert not 22 < 360 * own < 90 or value > 190
