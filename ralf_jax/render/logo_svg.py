"""Rewrites an SVG logo as plain, static SVG that every renderer draws alike, or says why it cannot."""

import base64
import io
import math
import re
from typing import NamedTuple
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree
from xml.etree.ElementTree import Element as Node

import resvg_py
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.layout.element import Box
from ralf_jax.render.logo_bounds import artwork_bounds
from ralf_jax.render.logo_css import inline_styles
from ralf_jax.render.pixels import decode_image

MAX_PIXELS = 40_000_000

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_DRAWN = {"svg", "g", "use", "image", "path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
_SERVERS = {"linearGradient", "radialGradient", "pattern"}
_DEFINED = _SERVERS | {"defs", "symbol", "stop", "clipPath", "mask", "marker", "filter"}
_FOREIGN = {"text", "flowRoot", "foreignObject"}
_TARGETS = {"clip-path": "clipPath", "mask": "mask", "filter": "filter"}
_PAGE = ("x", "y", "width", "height", "viewBox", "preserveAspectRatio", "overflow", "version", "baseProfile")
_PIXELS = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16}
_URL = re.compile(r"""url\(\s*['"]?([^'")]*)['"]?\s*\)?""", re.IGNORECASE)
_SIDE = 1024  # pixels along the longer side, for finding the artwork and as the markup's own size


class SvgArtwork(NamedTuple):
    """`markup` has no text, style sheet, script or outside reference, and its viewBox is the artwork."""

    markup: str
    aspect: float


def is_svg(data: bytes) -> bool:
    return data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def read_svg(data: bytes) -> SvgArtwork:
    """Raises ValueError if anything that shows cannot be drawn as its author sees it."""
    page, view = _read_page(data)
    for margin in (1, 0):  # the second look is closer, for a small mark on a large page
        drawing = _probe(page, view)
        left, top, right, bottom = artwork_bounds(drawing)
        left, right = max(0, left - margin), min(drawing.width, right + margin)
        top, bottom = max(0, top - margin), min(drawing.height, bottom + margin)
        x, y = view.width / drawing.width, view.height / drawing.height
        view = Box(view.left + left * x, view.top + top * y, (right - left) * x, (bottom - top) * y)
    return SvgArtwork(_markup(page, view, *_scaled(view)), view.width / view.height)


def draw_svg(markup: str, width: int, height: int) -> Image.Image:
    """RGBA pixels of exactly this size."""
    # Asked for a size, resvg keeps the aspect ratio and rounds up, which shifts the drawing.
    sized = re.sub('width="[^"]*" height="[^"]*"', f'width="{width}" height="{height}"', markup, count=1)
    png = resvg_py.svg_to_bytes(sized, dpi=96, skip_system_fonts=True)
    return Image.open(io.BytesIO(png)).convert("RGBA")


def _read_page(data: bytes) -> tuple[Node, Box]:
    # ElementTree resolves no external entities, and drops style-sheet instructions.
    root = ElementTree.fromstring(data.lstrip())
    for node in root.iter():
        node.tag = node.tag.removeprefix(f"{{{_SVG}}}")
        if (link := node.attrib.pop(f"{{{_XLINK}}}href", None)) is not None:
            node.attrib.setdefault("href", link)
    if root.tag != "svg":
        raise ValueError("the XML is not SVG")
    faults = inline_styles(root)
    targets = {f"#{node.get('id')}": node for node in reversed(list(root.iter()))}  # the first of an id wins
    _simplify(root, targets, faults)
    if root in faults:
        raise ValueError(faults[root])
    page, view = _framed(root)
    _scale_fixed_strokes(root, root.attrib, float(root.attrib["width"]) / _view_box(root).width)
    _drop_unseen(page, view, faults)
    for node in page.iter():
        if "href" in node.attrib:
            node.set("xlink:href", node.attrib.pop("href"))
    return page, view


def _simplify(node: Node, targets: dict[str, Node], faults: dict[Node, str]) -> None:
    """Keeps what draws, and adds to `faults` what cannot be drawn."""
    if node.tag in _FOREIGN:
        faults[node] = _foreign_fault(node)
        return
    if node.tag == "a":
        node.attrib.pop("href", None)
    if node.tag == "feDropShadow":  # in sRGB, resvg draws its colour too pale
        node.set("color-interpolation-filters", "linearRGB")
    node[:] = [child for child in node if _draws(child)]
    if node.tag == "switch":
        node[:] = node[:1]
    node.tag, node.text = "g" if node.tag in ("a", "switch") else node.tag, None
    for name, value in list(node.items()):
        is_spare_id = name == "id" and targets[f"#{value}"] is not node
        if is_spare_id or name.lower().startswith(
            ("on", "data-", "aria-", "{", "required", "ping", "system")
        ):
            del node.attrib[name]
            continue
        try:
            if name == "href":
                node.set(name, _link(node, value.strip()))
            elif name != "id":
                _resolve_references(node, name, targets)
        except ValueError as error:
            del node.attrib[name]
            faults[node] = str(error)
    for child in node:
        child.tail = None
        _simplify(child, targets, faults)


def _draws(node: Node) -> bool:
    # Illustrator keeps its private data under an extension that no viewer has.
    if node.get("requiredExtensions", "http://www.w3.org/1999/xhtml") != "http://www.w3.org/1999/xhtml":
        return False
    if not re.search(r"\ben\b", node.get("systemLanguage", "en")):
        return False
    if node.tag == "foreignObject":
        return len(node) > 0 and {"width", "height"} <= node.attrib.keys()
    if node.tag in _FOREIGN:
        return bool("".join(node.itertext()).strip())
    return node.tag in _DRAWN | _DEFINED | {"a", "switch"} or bool(re.fullmatch("fe[A-Z][A-Za-z]+", node.tag))


def _foreign_fault(node: Node) -> str:
    if words := " ".join("".join(node.itertext()).split()):
        return f"it has live text ({words[:40]!r}), which needs your fonts; convert the text to outlines"
    styles = " ".join(inner.get("style", "") for inner in node.iter())
    kinds = {"conic-gradient": "an angular (conic) gradient", "backdrop-filter": "a background blur"}
    what = next((kind for word, kind in kinds.items() if word in styles), "HTML")
    return f"it has {what} in a <foreignObject>, which only a browser draws; export it as PNG"


def _link(node: Node, link: str) -> str:
    if link.startswith("#"):
        return link
    header, _, body = link.partition(",")
    if node.tag not in ("image", "feImage") or not header.lower().startswith("data:"):
        raise ValueError(f"it refers to another file, {link[:60]!r}; embed that in the SVG")
    # The bytes say what it is. The label is often wrong: Photoshop writes `img/png`.
    data = unquote_to_bytes(body)
    data = base64.b64decode(data + b"==") if header.lower().endswith("base64") else data
    if is_svg(data):
        page, view = _read_page(data)
        markup = _markup(page, view, view.width, view.height, "xMidYMid")
        kind, data = "svg+xml", markup.encode()
    else:
        try:
            image = decode_image(data, MAX_PIXELS)
        except InputError as error:
            raise ValueError(f"a picture inside it: {error}") from error
        file = io.BytesIO()
        if data.startswith(b"\xff\xd8"):
            image.save(file, kind := "jpeg", quality=95, subsampling=0)
        else:
            image.save(file, kind := "png")
        data = file.getvalue()
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _resolve_references(node: Node, name: str, targets: dict[str, Node]) -> None:
    value = node.attrib[name]
    if re.search(r"\\|image-set\(|src\(", value, re.IGNORECASE):  # an escape could spell `url(`
        raise ValueError(f"its {name} may refer to another file: {value[:60]!r}")
    node.set(name, _URL.sub(lambda found: f"url({found[1]})", value))
    for link in _URL.findall(value):
        if not link.startswith("#"):
            raise ValueError(f"it refers to another file, {link[:60]!r}; embed that in the SVG")
        tag = targets[link].tag if link in targets else ""
        if tag.lower() in ("meshgradient", "mesh", "hatch", "solidcolor"):
            raise ValueError(f"it is painted with a <{tag}>, which only Inkscape draws; export it as PNG")
        if tag != _TARGETS.get(name, tag):  # a browser draws the shape without it
            node.attrib.pop(name, None)
        elif name in ("fill", "stroke") and tag not in _SERVERS:
            node.set(name, _URL.sub("", value).strip() or "none")


def _framed(root: Node) -> tuple[Node, Box]:
    """The document as a part of another, where trimming cannot change what its percentages mean."""
    view = _view_box(root)
    width, height = (_length(root.get(side, "")) for side in ("width", "height"))
    if min(width, height) <= 0:
        width, height = view.width, view.height
    fit = root.get("preserveAspectRatio", "xMidYMid")
    for name in _PAGE:
        root.attrib.pop(name, None)
    root.attrib |= {"width": str(width), "height": str(height), "preserveAspectRatio": fit}
    root.set("viewBox", " ".join(map(str, view)))
    page = Node("g")
    if turn := root.attrib.pop("transform", None):  # the outermost element turns about its centre
        page.set(
            "transform", f"translate({width / 2} {height / 2}) {turn} translate({-width / 2} {-height / 2})"
        )
    if ground := root.attrib.pop("background-color", None):
        ElementTree.SubElement(page, "rect", width=str(width), height=str(height), fill=ground)
    page.append(root)
    return page, Box(0, 0, width, height)


def _view_box(root: Node) -> Box:
    view = [float(number) for number in root.get("viewBox", "").replace(",", " ").split()]
    view = view or [0, 0, _length(root.get("width", "")), _length(root.get("height", ""))]
    if len(view) != 4 or not all(map(math.isfinite, view)) or min(view[2:]) <= 0:
        raise ValueError("the SVG needs a viewBox, or a width and a height")
    return Box(*view)


def _scale_fixed_strokes(node: Node, inherited: dict[str, str], scale: float) -> None:
    """Gives a non-scaling stroke the width that it has at the file's own size."""
    for kind, text in re.findall(r"(matrix|scale)\s*\(([^)]+)", node.get("transform", "")):
        n = [float(number) for number in re.findall(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", text)]
        scale *= math.sqrt(abs(n[0] * n[3] - n[1] * n[2] if kind == "matrix" else n[0] * n[-1]))
    inherited = inherited | node.attrib
    if node.attrib.pop("vector-effect", "") == "non-scaling-stroke" and len(node) == 0 and scale > 0:
        node.set("stroke-width", str(_length(inherited.get("stroke-width", "1")) / scale))
    for child in node:
        _scale_fixed_strokes(child, inherited, scale)


def _drop_unseen(page: Node, view: Box, faults: dict[Node, str]) -> None:
    """Removes the nodes at fault, or raises the fault of one that shows. Hidden layers hold many."""
    parents = {child: parent for parent in page.iter() for child in parent if child in faults}
    for node in parents:
        if node.tag not in _DRAWN | _FOREIGN:
            raise ValueError(faults[node])
    if not parents:
        return
    for node in parents:  # each becomes a hidden sheet of colour, shown in its turn
        kept = {
            name: node.attrib[name] for name in ("id", "display", "visibility", "opacity") if node.get(name)
        }
        node.clear()
        node.tag, node.attrib = "rect", kept | {"x": "-1e5", "y": "-1e5", "height": "2e5", "fill": "#f1c"}
    without = _probe(page, view).tobytes()

    def shows(nodes: list[Node]) -> bool:
        for node in parents:
            node.set("width", "2e5" if node in nodes else "0")
        return _probe(page, view).tobytes() != without

    if shows(suspects := list(parents)):
        while (half := len(suspects) // 2) > 0:
            suspects = suspects[:half] if shows(suspects[:half]) else suspects[half:]
        raise ValueError(faults[suspects[0]])
    for node, parent in parents.items():
        parent[:] = [child for child in parent if child is not node]


def _probe(page: Node, view: Box) -> Image.Image:
    width, height = _scaled(view)
    size = max(1, round(width)), max(1, round(height))
    return draw_svg(_markup(page, view, *size), *size)


def _scaled(view: Box) -> tuple[float, float]:
    scale = _SIDE / max(view.width, view.height)
    return view.width * scale, view.height * scale


def _markup(page: Node, view: Box, width: float, height: float, fit: str = "none") -> str:
    root = Node("svg", {"xmlns": _SVG, "xmlns:xlink": _XLINK}, width=str(width), height=str(height))
    root.attrib |= {"viewBox": " ".join(map(str, view)), "preserveAspectRatio": fit}
    root.append(page)
    return ElementTree.tostring(root, encoding="unicode")


def _length(text: str) -> float:
    found = re.fullmatch(r"\s*([\d.e+-]*\d)\s*([a-z]*)\s*", text)
    return float(found[1]) * _PIXELS.get(found[2], 0) if found else 0
