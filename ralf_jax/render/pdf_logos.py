"""Logos for a PDF: vectors where the format can hold them, and otherwise pixels."""

import math
from xml.etree import ElementTree

import typst
from PIL import Image

from ralf_jax.render.encoding import EMBEDDED_DENSITY
from ralf_jax.render.logo_svg import SvgArtwork
from ralf_jax.render.scene import Picture

PAGE_SIDE = 1000  # points

_DPI = 600  # of a logo's pixels
_MAX_PIXELS = 16_000_000
# Typst reads SVG with the parser that draws our pixels. The logo goes in as data, never as source.
_PAGE = f"""
#set page(width: {PAGE_SIDE}pt, height: {PAGE_SIDE}pt, margin: 0pt, fill: none)
#image(bytes(sys.inputs.svg), format: "svg", width: 100%, height: 100%, fit: "stretch")
""".encode()


def logo_pdf(picture: Picture) -> bytes | None:
    """The logo stretched over a square page, unless it is pixels or has a filter, which PDF lacks."""
    source = picture.logo.source
    if not isinstance(source, SvgArtwork) or _has_filter(source.markup):
        return None
    return typst.compile(_PAGE, sys_inputs={"svg": source.markup}, ignore_system_fonts=True, pdf_tags=False)


def _has_filter(markup: str) -> bool:
    """Style sheets are already turned into attributes."""
    return any(node.get("filter", "none") != "none" for node in ElementTree.fromstring(markup).iter())


def logo_pixels(picture: Picture, dpi: float) -> Image.Image:
    """RGBA, as fine as print needs and the file gives."""
    source, box = picture.logo.source, picture.box
    scale = min(max(_DPI / dpi, EMBEDDED_DENSITY), max(1, math.sqrt(_MAX_PIXELS / box.area)))
    if isinstance(source, Image.Image) and source.width <= scale * box.width:
        return source
    return picture.logo.render(math.ceil(scale * box.width), math.ceil(scale * box.height))
