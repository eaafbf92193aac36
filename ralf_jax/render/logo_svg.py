"""Reading an SVG logo into a document that is static and refers to nothing outside itself."""

import math
import re
from typing import NamedTuple
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"

_ACTIVE = {"script", "foreignobject", "handler", "set", "discard", "iframe", "audio", "video", "metadata"}
_INSIDE = r"#|data:image/(png|jpe?g|gif|webp)[;,]"
# A backslash is a CSS escape, which could spell any of the others.
_OUTSIDE_CSS = re.compile(
    rf"""@import|\\|image-set\(|src\(|url\((?![\s'"]*({_INSIDE}|data:[^,]*font))""", re.I
)
_PIXELS = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16}


class SvgArtwork(NamedTuple):
    markup: str
    aspect: float
    has_text: bool


def read_svg(data: bytes) -> SvgArtwork:
    """Drops scripts, animation and links. Raises ValueError if the picture needs another file."""
    # ElementTree resolves no external entities, and drops style-sheet instructions.
    root = ElementTree.fromstring(data)
    for node in root.iter():
        node.tag = node.tag if node.tag.startswith("{") else SVG + node.tag
    if root.tag != SVG + "svg":
        raise ValueError("the XML is not SVG")
    _disarm(root)
    has_text = root.find(f".//{SVG}text") is not None

    view = [float(number) for number in root.get("viewBox", "").replace(",", " ").split()]
    view = view or [0, 0, _length(root.get("width", "")), _length(root.get("height", ""))]
    if len(view) != 4 or not all(map(math.isfinite, view)) or min(view[2:]) <= 0:
        raise ValueError("the SVG needs a viewBox, or a width and a height")
    scale = 4096 / max(view[2:])  # resvg rounds the size to whole pixels before it scales
    root.set("viewBox", " ".join(map(str, view)))
    root.set("width", str(view[2] * scale))
    root.set("height", str(view[3] * scale))

    for node in root.iter():
        node.tag = node.tag.removeprefix(SVG)
    root.set("xmlns", SVG.strip("{}"))
    return SvgArtwork(ElementTree.tostring(root, encoding="unicode"), view[2] / view[3], has_text)


def _disarm(node: ElementTree.Element) -> None:
    for child in list(node):
        name = child.tag.removeprefix(SVG).lower()
        if "{" in name or name in _ACTIVE or name.startswith("animate"):
            node.remove(child)
        else:
            _disarm(child)
    if node.tag == SVG + "style":
        node.text, node[:] = "".join(node.itertext()), []
        _check_css(node.text)
    for key, value in list(node.attrib.items()):
        name = key.rpartition("}")[2].lower()
        if name == "href" and node.tag != SVG + "a":
            if not re.match(_INSIDE, value.strip(), re.I):
                raise ValueError(f"it refers to {value[:60]!r}; embed that in the SVG as PNG or JPEG")
        elif name.startswith(("on", "data-")) or name in ("href", "ping") or ("{" in key and name != "space"):
            del node.attrib[key]
        else:
            _check_css(value)


def _check_css(css: str) -> None:
    if found := _OUTSIDE_CSS.search(css):
        raise ValueError(f"its style may refer to another file: {css[found.start() :][:60]!r}")


def _length(text: str) -> float:
    found = re.fullmatch(r"\s*([\d.e+-]*\d)\s*([a-z]*)\s*", text)
    return float(found[1]) * _PIXELS.get(found[2], 0) if found else 0
