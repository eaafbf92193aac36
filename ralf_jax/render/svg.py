"""A poster as one self-contained SVG document with live text and named layers."""

import hashlib
import re
from itertools import groupby
from xml.etree import ElementTree
from xml.etree.ElementTree import Element as Node

import numpy as np

from ralf_jax.layout.element import Box
from ralf_jax.render.bleed import bled
from ralf_jax.render.color import BLACK, WHITE
from ralf_jax.render.encoding import EMBEDDED_DENSITY, encode_embedded
from ralf_jax.render.logo_svg import SvgArtwork
from ralf_jax.render.scene import (
    Bitmap,
    Mark,
    Picture,
    Scene,
    SceneLayer,
    Scrim,
    Shape,
    Side,
    Words,
    smoothstep,
)
from ralf_jax.render.svg_shapes import NAMESPACE, data_uri, image_node, number, place, png_uri, shape_node
from ralf_jax.render.svg_text import embed_fonts, text_nodes

_NAMESPACES = {
    "xmlns": NAMESPACE,
    "xmlns:xlink": "http://www.w3.org/1999/xlink",
    "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape",
}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FADE_STOPS = 13  # straight pieces then keep within 1% of a smoothstep
_DENSE_LOGO = 1e6  # pixels; a smaller logo is embedded at a higher density


def to_svg(poster: Scene) -> str:
    page, layers = poster.page, bled(poster)
    sides = [f"{number(side / poster.dpi * 25.4)}mm" if poster.dpi else number(side) for side in page[2:]]
    root = Node("svg", _NAMESPACES, width=sides[0], height=sides[1], viewBox=" ".join(map(number, page)))
    drawing = _Drawing(layers)
    ElementTree.SubElement(root, "style").text = drawing.css
    for group, members in groupby(layers, lambda layer: layer.group):
        parent = root if group is None else drawing.group(root, group)
        parent.extend([drawing.layer(layer) for layer in members])
    drawing.give_ids()
    if drawing.definitions:
        root.insert(1, Node("defs"))
        root[1].extend(drawing.definitions.values())
    for child in root:
        child.tail = "\n"
    return ElementTree.tostring(root, encoding="unicode") + "\n"


class _Drawing:
    def __init__(self, layers: tuple[SceneLayer, ...]) -> None:
        texts = [mark for layer in layers for mark in layer.marks if isinstance(mark, Words)]
        self.families, self.css = embed_fonts(texts)
        self.definitions: dict[str, Node] = {}
        self.elements: list[Node] = []
        self.others: list[Node] = []

    def group(self, root: Node, name: str) -> Node:
        name = _NOT_XML.sub("\ufffd", name)
        names = {"inkscape:groupmode": "layer", "inkscape:label": name, "data-group": name}
        self.others.append(ElementTree.SubElement(root, "g", names))
        return self.others[-1]

    def layer(self, layer: SceneLayer) -> Node:
        name = _NOT_XML.sub("\ufffd", layer.name)
        nodes = [node for mark in layer.marks for node in self.mark(mark)]
        if len(nodes) == 1 and not layer.element:
            node = nodes[0]
        else:
            node = Node("g")
            node.extend(nodes)
        node.set("inkscape:label", name)
        if layer.element:
            node.attrib |= {"data-name": name, "data-label": _NOT_XML.sub("\ufffd", layer.element.label)}
        (self.elements if layer.element else self.others).append(node)
        return node

    def give_ids(self) -> None:
        """An element keeps its id, and anything else of that name gives way."""
        taken = set(self.definitions)
        for node in (*self.elements, *self.others):
            name = re.sub(r"[^\w.-]", "_", node.attrib["inkscape:label"]) or "_"
            while name in taken:
                name += "_"
            taken.add(name)
            node.attrib = {"id": name, **node.attrib}

    def mark(self, mark: Mark) -> list[Node]:
        match mark:
            case Shape():
                return [shape_node(mark)]
            case Scrim():
                return [self.scrim(mark)]
            case Bitmap():
                return [self.bitmap(mark)]
            case Picture():
                return [image_node(mark.box, _logo_uri(mark))]
            case Words():
                return text_nodes(mark, self.families)

    def scrim(self, scrim: Scrim) -> Node:
        start, end = scrim.axis
        ends = dict(zip(("x1", "y1", "x2", "y2"), map(number, (*start, *end)), strict=True))
        gradient = Node("linearGradient", ends, gradientUnits="userSpaceOnUse")
        for share, opacity in scrim.stops:
            stop = {"offset": f"{share:.5f}", "stop-color": scrim.color, "stop-opacity": number(opacity)}
            ElementTree.SubElement(gradient, "stop", stop)
        return Node("rect", place(scrim.box), fill=self.define(gradient))

    def bitmap(self, bitmap: Bitmap) -> Node:
        node, shown = image_node(bitmap.box, data_uri("image/jpeg", encode_embedded(bitmap)[0])), bitmap.shown
        if any(bitmap.feather):
            mask = Node("mask", place(shown), maskUnits="userSpaceOnUse")
            mask.extend([Node("rect", place(shown), fill=WHITE), *map(self.scrim, _fades(bitmap))])
            node.set("mask", self.define(mask))
        else:
            clip = Node("clipPath")
            clip.append(Node("rect", place(shown)))
            node.set("clip-path", self.define(clip))
        return node

    def define(self, node: Node) -> str:
        # Named by content, so that posters inlined in one page cannot swap them.
        name = f"d{hashlib.sha256(ElementTree.tostring(node)).hexdigest()[:8]}"
        node.set("id", name)
        self.definitions[name] = node
        return f"url(#{name})"


def _fades(bitmap: Bitmap) -> list[Scrim]:
    """What darkens a white mask."""
    (top, right, bottom, left), shown = bitmap.feather, bitmap.shown
    strips: dict[Side, Box] = {
        "top": shown._replace(height=top),
        "right": shown._replace(left=shown.right - right, width=right),
        "bottom": shown._replace(top=shown.bottom - bottom, height=bottom),
        "left": shown._replace(width=left),
    }
    shares = np.linspace(0, 1, _FADE_STOPS)
    stops = tuple(zip(shares.tolist(), (1 - smoothstep(shares)).tolist(), strict=True))
    return [Scrim(strip, BLACK, side, stops) for side, strip in strips.items() if strip.area]


def _logo_uri(picture: Picture) -> str:
    source, box = picture.logo.source, picture.box
    if isinstance(source, SvgArtwork):
        return data_uri("image/svg+xml", source.markup.encode())
    scale = EMBEDDED_DENSITY if box.area < _DENSE_LOGO else 1
    return png_uri(picture.logo.render(int(scale * box.width), int(scale * box.height)))
