import base64
import io

import numpy as np
import pytest
from PIL import Image, ImageCms

from ralf_jax.errors import InputError
from ralf_jax.render import logos
from ralf_jax.render.logos import load_logo

RED = '<rect width="30" height="10" fill="red"/>'


def svg(tmp_path, body=RED, attributes='viewBox="0 0 30 10"', prolog=""):
    path = tmp_path / "logo.svg"
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    path.write_text(f"{prolog}<svg {namespaces} {attributes}>{body}</svg>")
    return path


def centre(path):
    return load_logo(path).render(30, 10).getpixel((15, 5))


@pytest.mark.parametrize(
    ("mode", "name"), [("RGB", "a.webp"), ("P", "a.gif"), ("CMYK", "a.jpg"), ("RGBA", "a.png")]
)
def test_raster_modes_keep_their_colour(tmp_path, mode, name):
    Image.new("RGB", (60, 20), (204, 51, 0)).convert(mode).save(tmp_path / name)
    assert load_logo(tmp_path / name).aspect == 3
    assert centre(tmp_path / name) == pytest.approx((204, 51, 0, 255), abs=4)


def test_sixteen_bit_grey_is_scaled(tmp_path):
    Image.fromarray(np.full((10, 30), 0x8000, np.uint16)).save(tmp_path / "a.png")
    assert centre(tmp_path / "a.png") == (128, 128, 128, 255)


def test_alpha_survives_a_colour_profile(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.new("RGBA", (30, 10), (200, 0, 0, 99)).save(tmp_path / "a.png", icc_profile=profile)
    assert centre(tmp_path / "a.png") == (200, 0, 0, 99)


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (60, 20)).save(tmp_path / "a.jpg", exif=exif)
    assert load_logo(tmp_path / "a.jpg").aspect == pytest.approx(1 / 3)


def test_a_changed_file_is_read_again(tmp_path):
    assert centre(svg(tmp_path)) == (255, 0, 0, 255)
    assert centre(svg(tmp_path, RED.replace("red", "tan"))) == (210, 180, 140, 255)


def test_too_many_pixels_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(logos, "MAX_PIXELS", 100)
    Image.new("RGB", (11, 10)).save(tmp_path / "big.png")
    with pytest.raises(InputError, match=r"big\.png.*11x10"):
        load_logo(tmp_path / "big.png")


@pytest.mark.parametrize(
    "data",
    [None, b"", b"words", b"<svg", b"<html/>", b"<svg/>", b'<svg viewBox="0 0 9 9"/>', b"\x89PNG\r\n\x1a\n"],
)
def test_a_bad_file_is_named(tmp_path, data):
    if data is not None:
        (tmp_path / "brand.img").write_bytes(data)
    with pytest.raises(InputError, match=r"brand\.img"):
        load_logo(tmp_path / "brand.img")


@pytest.mark.parametrize("size", ['width="72pt" height="32px"', 'viewBox="0,0,30,10" width="100%"'])
def test_svg_aspect(tmp_path, size):
    assert load_logo(svg(tmp_path, attributes=size)).aspect == pytest.approx(3)


def test_svg_keeps_styles_references_embedded_images_and_text(tmp_path):
    png = io.BytesIO()
    Image.new("RGB", (3, 1), "red").save(png, "png")
    data = base64.b64encode(png.getvalue()).decode()
    embedded = f'<image width="30" height="10" href="data:image/png;base64,{data}"/>'
    styled = (
        '<style>.a{fill:url("#g")}</style><linearGradient id="g"><stop stop-color="red"/></linearGradient>'
        '<defs><rect id="r" class="a" width="30" height="10"/></defs><use xlink:href="#r"/>'
    )
    lettered = (
        '<text x="15" y="20" font-size="40" font-family="Nowhere" text-anchor="middle" fill="red">I</text>'
    )
    for body in (embedded, styled, lettered):
        assert centre(svg(tmp_path, body)) == (255, 0, 0, 255)


def test_svg_loses_scripts_and_links(tmp_path):
    body = (
        '<script>alert(1)</script><foreignObject><p xmlns="http://www.w3.org/1999/xhtml">alert</p></foreignObject>'
        f'<a href="javascript:alert(1)" onclick="alert(1)"><set attributeName="href" to="alert"/>{RED}</a>'
    )
    path = svg(tmp_path, body, 'viewBox="0 0 30 10" onload="alert(1)"', '<?xml-stylesheet href="alert.css"?>')
    assert "alert" not in load_logo(path).source.markup
    assert centre(path) == (255, 0, 0, 255)


@pytest.mark.parametrize(
    "body",
    [
        '<image href="FILE"/>',
        '<use xlink:href="FILE#a"/>',
        '<filter><feImage href="FILE"/></filter>',
        '<rect fill="url(FILE#a)"/>',
        '<style>@import "FILE";</style>',
        "<style>rect{fill:\\75rl(FILE)}</style>",
        "<text>&outside;</text>",
    ],
)
def test_svg_that_needs_another_file_is_refused(tmp_path, body):
    other = tmp_path / "other.png"
    Image.new("RGB", (4, 4)).save(other)
    prolog = f'<!DOCTYPE svg [<!ENTITY outside SYSTEM "{other}">]>'
    with pytest.raises(InputError, match=r"logo\.svg"):
        load_logo(svg(tmp_path, RED + body.replace("FILE", str(other)), prolog=prolog))
