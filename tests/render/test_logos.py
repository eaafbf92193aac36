import base64
import gzip
import io
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw
from scipy.ndimage import uniform_filter

from ralf_jax.errors import InputError
from ralf_jax.render import logos
from ralf_jax.render.logos import load_logo

CASES = Path(__file__).parents[1] / "cases" / "logos"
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
    assert load_logo(svg(tmp_path, attributes=size)).aspect == pytest.approx(3, rel=0.005)


def test_svg_keeps_styles_references_and_embedded_images(tmp_path):
    png = io.BytesIO()
    Image.new("RGB", (3, 1), "red").save(png, "png")
    data = base64.b64encode(png.getvalue()).decode()
    embedded = f'<image width="30" height="10" href="data:image/png;base64,{data}"/>'
    styled = (
        '<style>.a{fill:url("#g")}</style><linearGradient id="g"><stop stop-color="red"/></linearGradient>'
        '<defs><rect id="r" class="a" width="30" height="10"/></defs><use xlink:href="#r"/>'
    )
    for body in (embedded, styled):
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


def uri(data, kind):
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def swapped_png():
    """Stored blue, with a profile that makes it red."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    file = io.BytesIO()
    Image.new("RGB", (8, 8), (20, 40, 220)).save(file, "png", icc_profile=profile)
    return file.getvalue()


def disc(attributes=""):
    return f'<circle cx="40" cy="40" r="30" {attributes}/>'


def styled(css):
    return f"<style>{css}</style><g>" + disc('id="i" class="a b" fill="tan"') + "</g>"


BAR = '<rect x="90" y="25" width="120" height="30" fill="#14284b"/>'
PICTURE = f'<image x="10" y="10" width="60" height="60" href="{uri(swapped_png(), "image/png")}"/>'
INNER = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 80 80">{PICTURE}</svg>'
LINKING = b'<svg viewBox="0 0 9 9"><image href="a.png"/></svg>'
COLOURS = [
    *("oklch(60% 0.15 30)", "lab(50 40 -30)", "hwb(200 10% 20%)", "rgb(200 30 30 / 50%)", "#e03a2f80"),
    *(
        "hsl(0.4turn 80% 40%)",
        "RebeccaPurple",
        "color(display-p3 1 0 0)",
        "light-dark(red, blue)",
        "nonsense",
    ),
]
# Each stands beside BAR on a page of 240 by 80. A pair also gives the root's attributes.
EXPORTS = {
    **{colour: disc(f'fill="teal" style="fill:{colour}"') for colour in COLOURS},
    "currentColor": (disc('fill="currentcolor"'), 'style="color:oklab(.6 .1 .1)"'),
    "variables": styled(
        "g{--a:var(--b);--b:200 0 0}.a{fill:rgb(var(--a));stroke:var(--no,blue);stroke-width:6px}"
    ),
    "unset variable": (styled(".a{fill:var(--no)}"), 'fill="green"'),
    "important": styled("#i{fill:blue}.a{fill:red!important}"),
    "selectors": styled("g>:not(rect):nth-child(1){fill:red}circle:hover{fill:blue}[class~=b]{opacity:.6}"),
    "media": styled("@media screen{.a{fill:red}}@media (prefers-color-scheme:dark){.a{fill:#fff}}"),
    "cdata and escape": styled("<![CDATA[/* c */ .\\61{FILL:red}@font-face{src:url(a.woff)}]]>"),
    "css transform": styled(
        ".a{transform:translateX(9px) rotate(.1turn) scaleY(.5);transform-origin:40px 40px}"
    ),
    "css geometry": styled(".a{r:18px}"),
    "css filter": styled(".a{filter:drop-shadow(4px 4px 0 rgb(0 0 0 / 60%))}"),
    "shadow": '<filter id="f" color-interpolation-filters="sRGB"><feDropShadow dx="4" dy="4" stdDeviation="0"'
    ' flood-color="#32669a"/></filter>' + disc('filter="url(#f)"'),
    "figma shadow": '<filter id="f" color-interpolation-filters="sRGB"><feOffset in="SourceAlpha" dx="4"/>'
    '<feColorMatrix values="0 0 0 0 .2 0 0 0 0 .4 0 0 0 0 .6 0 0 0 .8 0"/><feBlend in="SourceGraphic"/>'
    "</filter>" + disc('filter="url(#f)"'),
    "blend": disc('fill="gold"')
    + disc('transform="translate(15)" fill="cyan" style="mix-blend-mode:multiply"'),
    "gradient": '<linearGradient id="g" gradientUnits="userSpaceOnUse"><stop style="stop-color:red"/>'
    '<stop offset=".4" stop-color="gold"/></linearGradient>' + disc("style=\"fill:url('#g')\""),
    "percentages": '<rect x="10%" y="20%" width="15%" height="60%" fill="red"/>',
    "missing references": disc('clip-path="url(#no)" mask="url(#no)" filter="url(#no)" fill="url(#no) red"'),
    "symbol": '<symbol id="s" viewBox="0 0 80 80">' + disc('fill="currentColor"') + "</symbol>"
    '<use xlink:href="#s" width="70" height="70" color="red"/>',
    "illustrator switch": '<switch><foreignObject requiredExtensions="http://ns.adobe.com/AdobeIllustrator/10.0/"'
    f' width="1" height="1"><a/></foreignObject><g>{disc()}</g></switch>',
    "hidden leftovers": disc() + '<text x="9" y="9"> </text><g style="display:none"><text y="30">draft</text>'
    '<image width="50" height="50" href="sketch.png"/></g>',
    "fixed stroke": (
        '<circle cx="10" cy="10" r="7" transform="scale(4)" fill="none" stroke="red"'
        ' stroke-width="3" vector-effect="non-scaling-stroke"/>',
        'width="480" height="160"',
    ),
    "profiled picture": PICTURE,
    "nested picture": f'<image width="80" height="80" href="{uri(INNER.encode(), "image/svg+xml")}"/>',
    "background": (disc(), 'style="background:gold"'),
    "mirrored": (disc(), 'transform="matrix(-1 0 0 1 0 0)"'),
    "stretched": (disc(), 'width="240" height="40" preserveAspectRatio="none"'),
    "past the page": '<circle r="50" fill="red"/>',
}
DRAWN_CASES = ["figma-p3", "css-var", "page-margin", "photoshop-img", "nested-svg", "shared-id"]
CELL = 500


@pytest.fixture(scope="module")
def browser_drawings(tmp_path_factory):
    """For each name: its file, and Chromium's drawings of that file and of our markup, cut to their ink."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    files = {name: CASES / f"{name}.svg" for name in DRAWN_CASES}
    for name, export in EXPORTS.items():
        body, attributes = (export, "") if isinstance(export, str) else export
        files[name] = svg(tmp_path_factory.mktemp("logo"), body + BAR, f'viewBox="0 0 240 80" {attributes}')
    folder, rows, page = tmp_path_factory.mktemp("browser"), {}, '<body style="margin:0">'
    top = 0
    for name, path in files.items():
        height = {"page-margin": 680, "shared-id": 480}.get(name, 160)
        rows[name] = top, top + height
        for left, data in ((0, path.read_bytes()), (CELL, load_logo(path).source.markup.encode())):
            place = f"position:absolute;left:{left}px;top:{top}px;max-height:{height}px"
            page += f'<img style="{place}" width="480" src="{uri(data, "image/svg+xml")}">'
        top += height + 10
    (folder / "page.html").write_text(page)
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", "--hide-scrollbars"]
    flags += ["--default-background-color=00000000", f"--window-size={2 * CELL},{top + 200}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    flags += [f"--user-data-dir={folder / 'profile'}", f"--screenshot={folder / 'shot.png'}"]
    subprocess.run(
        [chromium, *flags, (folder / "page.html").as_uri()], check=True, capture_output=True, timeout=120
    )
    shot = Image.open(folder / "shot.png").convert("RGBA")

    def ink(left, top, bottom):
        cell = shot.crop((left, top, left + CELL, bottom))
        return cell.crop(cell.getchannel("A").point(lambda alpha: 255 if alpha > 60 else 0).getbbox())

    return {name: (path, ink(0, *rows[name]), ink(CELL, *rows[name])) for name, path in files.items()}


def softened(image):
    """Forgives antialiasing, and the colours of clear pixels."""
    return uniform_filter(np.asarray(image.convert("RGBa"), float), (7, 7, 1), mode="constant")


@pytest.mark.parametrize("name", [*DRAWN_CASES, *EXPORTS])
def test_an_svg_is_drawn_as_chromium_draws_it(browser_drawings, name):
    path, original, embedded = browser_drawings[name]
    logo = load_logo(path)
    assert original.width / logo.aspect == pytest.approx(original.height, abs=1.5)
    assert embedded.width == 480
    for theirs in (original, embedded):
        difference = np.abs(softened(logo.render(*theirs.size)) - softened(theirs))
        assert difference.max() < 60
        assert np.quantile(difference, 0.7) < (25 if name == "page-margin" else 3)


def test_a_print_colour_is_drawn_as_its_screen_colour():
    assert centre(CASES / "ink-icc.svg") == (0xE3, 0x06, 0x13, 255)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("figma-conic", "conic"),
        ("ai-livetext", "ACME FOODS.*outlines"),
        ("live-text-tofu", "山田屋.*outlines"),
    ],
)
def test_an_export_that_cannot_be_drawn_names_the_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        load_logo(CASES / f"{name}.svg")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<text display="none">old</text><defs><text id="t">new</text></defs><use href="#t"/>', "'new'"),
        (
            '<clipPath id="c"><text>cut</text></clipPath>'
            + disc('transform="scale(.2)" clip-path="url(#c)"'),
            "outlines",
        ),
        ("<flowRoot><flowPara>flowed</flowPara></flowRoot>", "outlines"),
        ('<meshgradient id="m"/>' + disc('fill="url(#m)"'), "meshgradient"),
        (styled(".a{fill:color-mix(in srgb,red,blue)}"), "color-mix"),
        (styled(".a{filter:drop-shadow(1px 1px red)}"), "coloured drop-shadow"),
        (styled(".a{clip-path:inset(4px)}"), "clip-path: inset"),
        (styled(".a{transform:scale(2);transform-box:fill-box}"), "transform-box"),
        (styled("@media (max-width:90px){.a{fill:red}}"), "changes with its size"),
        (styled(".a{fill:var(--c)}") + '<use href="#i" style="--c:red"/>', "variables"),
        ('<image width="9" height="9" href="data:image/png;base64,AAAA"/>', "a picture inside it"),
        (f'<image href="{uri(LINKING, "image/svg+xml")}"/>', "another file"),
    ],
)
def test_what_shows_and_cannot_be_drawn_is_refused(tmp_path, body, cause):
    with pytest.raises(InputError, match=cause):
        load_logo(svg(tmp_path, RED + body))


def test_svgz_entities_and_utf_16(tmp_path):
    path = svg(
        tmp_path,
        RED.replace('fill="red"', 'style="&st0;"'),
        prolog='<!DOCTYPE svg [<!ENTITY st0 "fill:red">]>',
    )
    text = path.read_text()
    for data in (
        text.encode(),
        gzip.compress(text.encode()),
        text.encode("utf-16"),
        text.encode("utf-8-sig"),
    ):
        path.write_bytes(data)
        assert centre(path) == (255, 0, 0, 255)


def test_margins_are_trimmed():
    assert load_logo(CASES / "page-margin.svg").aspect == pytest.approx(231 / 72, rel=0.005)
    assert load_logo(CASES / "padded.png").source.size == pytest.approx((624, 78), abs=2)


def test_trimming_drops_haze_and_dust_and_keeps_tints_dots_and_grounds(tmp_path):
    image = Image.new("RGBA", (400, 300), (0, 0, 0, 3))
    draw = ImageDraw.Draw(image)
    draw.rectangle((100, 100, 199, 149), "white")
    draw.rectangle((100, 60, 199, 89), (0, 90, 0, 25))
    draw.rectangle((230, 140, 231, 141), "black")
    draw.point([(3, 3), (390, 280)], (0, 0, 0, 60))
    image.save(tmp_path / "a.png")
    assert load_logo(tmp_path / "a.png").source.size == (132, 90)
    Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).save(tmp_path / "a.png")
    assert load_logo(tmp_path / "a.png").source.size == (400, 300)
