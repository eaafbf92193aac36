"""Shapes, numbers and embedded files as SVG writes them."""

import base64
import io
from xml.etree.ElementTree import Element as Node

from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.render.scene import Shape

NAMESPACE = "http://www.w3.org/2000/svg"


def shape_node(shape: Shape) -> Node:
    if shape.corners:
        points = " ".join(f"{number(x)},{number(y)}" for x, y in shape.path_corners)
        node = Node("polygon", {"points": points, "stroke-linejoin": "round"}, fill=shape.color)
    else:
        node = Node("rect", place(shape.path_box), rx=number(shape.path_radius), fill=shape.color)
    if shape.opacity < 1:
        node.set("fill-opacity", number(shape.opacity))
    if shape.border:
        node.attrib |= {"stroke": shape.color, "stroke-width": number(shape.border)}
    return node


def image_node(box: Box, uri: str) -> Node:
    return Node("image", {**place(box), "preserveAspectRatio": "none", "xlink:href": uri})


def png_uri(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "png")
    return data_uri("image/png", file.getvalue())


def data_uri(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def place(box: Box) -> dict[str, str]:
    return dict(zip(("x", "y", "width", "height"), map(number, box), strict=True))


def number(value: float) -> str:
    return f"{value:.3f}".rstrip("0").rstrip(".")
