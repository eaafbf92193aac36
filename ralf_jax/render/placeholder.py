"""The labelled box that stands for an element with no content."""

import zlib

from ralf_jax.layout.element import LOGO, TEXT, UNDERLAY, Box, Element
from ralf_jax.render.color import WHITE, from_oklch
from ralf_jax.render.scene import Mark, Shape, Words
from ralf_jax.typeset.text import Lettering, measure, min_size
from ralf_jax.typeset.typeface import BOLD, load_typeface

_COLORS = {TEXT: "#1d63d8", LOGO: "#cf2e5c", UNDERLAY: "#12805c"}


def label_color(label: str) -> str:
    return _COLORS.get(label) or from_oklch(0.52, 0.15, zlib.crc32(ascii(label).encode()) % 628 / 100)


def placeholder(element: Element, canvas_size: tuple[int, int]) -> list[Mark]:
    box, color = element.box, label_color(element.label)
    legible = min_size(*canvas_size)
    frame = Shape(box, color, opacity=0.28, border=min(max(1, legible / 7), box.width / 2, box.height / 2))

    known = load_typeface(BOLD).font.get_nominal_glyph
    caption = "".join(char if char.isalnum() and known(ord(char)) else " " for char in element.label[:40])
    measured = measure(caption.strip() or "element", Lettering(weight=700))
    wrap = measured.wraps[0]
    size = min(1.25 * legible, box.width / (wrap.width + 0.8), box.height / (wrap.height + 0.3))
    width, height = (wrap.width + 0.8) * size, (wrap.height + 0.3) * size
    # An underlay's tag takes the far corner, clear of the tag of whatever lies on it.
    corner = (box.right - width, box.bottom - height) if element.label == UNDERLAY else (box.left, box.top)
    tag = Box(*corner, width, height)
    return [frame, Shape(tag, color), Words(tag, measured, wrap, size, "center", WHITE)]
