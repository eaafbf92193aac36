"""A poster as one self-contained SVG document with live text."""

import base64
import hashlib
import io
import re
from collections import defaultdict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element as Node

from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.render.logo_svg import SvgArtwork
from ralf_jax.render.scene import ALONG, Bitmap, Picture, Scene, Shape, Words
from ralf_jax.typeset.typeface import Typeface

NAMESPACE = "http://www.w3.org/2000/svg"

_NAMESPACES = {
    "xmlns": NAMESPACE,
    "xmlns:xlink": "http://www.w3.org/1999/xlink",
    "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape",
}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_JPEG_SIDE = 65500
# Keeps the browser from hinting, or from respacing CJK punctuation, either of which moves glyphs.
_TEXT_CSS = "text{text-rendering:geometricPrecision;text-spacing-trim:space-all;text-autospace:no-autospace}"


def to_svg(poster: Scene) -> str:
    width, height = poster.size
    root = Node("svg", _NAMESPACES, width=str(width), height=str(height), viewBox=f"0 0 {width} {height}")
    families, css = _embed_fonts(poster)
    ElementTree.SubElement(root, "style").text = css + _TEXT_CSS

    ids: set[str] = set()
    photos: list[tuple[str, Node]] = []
    for layer in poster.layers:
        if not layer.element and isinstance(bitmap := layer.marks[0], Bitmap):
            photos.append((layer.name, _image(bitmap.box, _photo_uri(bitmap.image))))
            root.append(photos[-1][1])
            continue
        kind = layer.element.label if layer.element else layer.name
        name, label = (_NOT_XML.sub("\ufffd", text) for text in (layer.name, kind))
        names = {"id": _new_id(name, ids), "inkscape:label": name, "data-name": name, "data-label": label}
        group = ElementTree.SubElement(root, "g", names)
        for mark in layer.marks:
            if isinstance(mark, Words):
                group.append(_text(mark, ", ".join(map(families.__getitem__, mark.measured.typefaces))))
            elif isinstance(mark, Shape | Picture):
                group.append(rect(mark) if isinstance(mark, Shape) else _image(mark.box, _logo_uri(mark)))
    for name, photo in photos:
        photo.set("id", _new_id(name, ids))
    for child in root:
        child.tail = "\n"
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def rect(shape: Shape) -> Node:
    (left, top, width, height), border = shape.box, shape.border
    place = _place(Box(left + border / 2, top + border / 2, width - border, height - border))
    radius = max(0, min(shape.radius, width / 2, height / 2) - border / 2)
    node = Node("rect", place, rx=_number(radius), fill=shape.color)
    if shape.corners:
        x, y, across, down = left + border / 2, top + border / 2, width - border, height - border
        points = " ".join(f"{_number(x + u * across)},{_number(y + v * down)}" for u, v in shape.corners)
        node = Node("polygon", {"points": points, "stroke-linejoin": "round"}, fill=shape.color)
    if shape.opacity < 1:
        node.set("fill-opacity", _number(shape.opacity))
    if border:
        node.attrib |= {"stroke": shape.color, "stroke-width": _number(border)}
    return node


def _text(words: Words, family: str) -> Node:
    along, rtl = ALONG[words.align], words.measured.rtl
    style = {
        "font-family": f"{family}, sans-serif",
        "font-weight": str(words.measured.typefaces[0].weight),
        "font-size": _number(words.size),
        "text-anchor": ("start", "middle", "end")[round(2 * (1 - along if rtl else along))],
        "direction": "rtl" if rtl else "ltr",
        "aria-label": words.measured.text,  # the lines alone lose the spaces at their breaks
    }
    node = Node("text", style, fill=words.color)
    for line, x, y in words.placed():
        anchor = {
            "x": _number(x + along * line.advance * words.size),
            "y": _number(y),
            "unicode-bidi": "isolate",
        }
        span = ElementTree.SubElement(node, "tspan", anchor)
        span.text = line.text
    return node


def _embed_fonts(poster: Scene) -> tuple[dict[Typeface, str], str]:
    """The `font-family` of each typeface, and the style sheet that defines them."""
    texts: dict[Typeface, str] = defaultdict(str)
    for mark in (mark for layer in poster.layers for mark in layer.marks):
        if isinstance(mark, Words):
            for typeface in mark.measured.typefaces:
                texts[typeface] += "".join(line.text for line in mark.wrap.lines)
    families, css = {}, ""
    for typeface, text in texts.items():
        data = typeface.subset(text)
        # Named by content, so that posters inlined in one page cannot swap subsets. Editors that
        # ignore embedded fonts go on to the real name.
        name = f"f{hashlib.sha256(data).hexdigest()[:8]}"
        families[typeface] = "{}, '{}'".format(name, re.sub(r"[^\w -]", "", typeface.family))
        source = _uri("font/otf", data)
        css += f"@font-face{{font-family:{name};font-weight:{typeface.weight};src:url({source})}}\n"
    return families, css


def _photo_uri(photo: Image.Image) -> str:
    bare = photo.copy()
    bare.info = {}
    if max(photo.size) > _MAX_JPEG_SIDE:
        return _encode(bare, "png")
    return _encode(bare, "jpeg", quality=95, subsampling=0)


def _logo_uri(picture: Picture) -> str:
    source, (_, _, width, height) = picture.logo.source, picture.box
    if isinstance(source, SvgArtwork):
        return _uri("image/svg+xml", source.markup.encode())
    scale = 2 if width * height < 1e6 else 1  # stays sharp on dense screens
    return _encode(picture.logo.render(int(scale * width), int(scale * height)), "png")


def _encode(image: Image.Image, kind: str, **options: int) -> str:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return _uri(f"image/{kind}", file.getvalue())


def _uri(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _image(box: Box, uri: str) -> Node:
    return Node("image", {**_place(box), "preserveAspectRatio": "none", "xlink:href": uri})


def _new_id(name: str, taken: set[str]) -> str:
    name = re.sub(r"[^\w.-]", "_", name) or "_"
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _place(box: Box) -> dict[str, str]:
    return dict(zip(("x", "y", "width", "height"), map(_number, box), strict=True))


def _number(value: float) -> str:
    return f"{value:.3f}".rstrip("0").rstrip(".")
