"""Words as live SVG text, in embedded fonts."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import groupby
from xml.etree import ElementTree
from xml.etree.ElementTree import Element as Node

from ralf_jax.render.scene import ALONG, Shape, Words, in_reading_order
from ralf_jax.render.svg_shapes import data_uri, image_node, number, png_uri, shape_node
from ralf_jax.typeset.shaping import Line, Run, settings_of
from ralf_jax.typeset.typeface import LINING_FIGURES, Typeface

# Keeps the browser from hinting, from respacing CJK punctuation, and from dropping contextual
# alternates where letters are spaced. Each of those moves glyphs.
_CSS = (
    "text{text-rendering:geometricPrecision;text-spacing-trim:space-all;text-autospace:no-autospace;"
    f"font-synthesis:none;font-feature-settings:'{LINING_FIGURES}','calt'}}"
)


def embed_fonts(texts: Iterable[Words]) -> tuple[dict[Typeface, str], str]:
    """The `font-family` of each typeface, and the style sheet that defines them."""
    characters: dict[Typeface, str] = defaultdict(str)
    for run in (run for words in texts for line in words.wrap.lines for run in line.runs):
        if not run.typeface.color:
            characters[run.typeface] += run.text
    families, css = {}, ""
    for typeface, text in characters.items():
        data = typeface.subset(text)
        # Named by content, so that posters inlined in one page cannot swap subsets. Editors that
        # ignore embedded fonts go on to the real name.
        name = f"f{hashlib.sha256(data).hexdigest()[:8]}"
        families[typeface] = "{}, '{}', sans-serif".format(name, re.sub(r"[^\w -]", "", typeface.family))
        source = data_uri("font/otf", data)
        css += f"@font-face{{font-family:{name};font-weight:{typeface.weight};src:url({source})}}\n"
    return families, css + _CSS


def text_nodes(words: Words, families: Mapping[Typeface, str]) -> list[Node]:
    """The text, then its colour emoji as pictures, then the bars that strike it."""
    along, rtl = ALONG[words.align], words.measured.rtl

    def style(run: Run) -> dict[str, str]:
        return {
            "font-family": families[run.typeface],
            "font-weight": str(run.typeface.weight),
            "font-style": "italic" if run.typeface.italic else "normal",
            "letter-spacing": number(run.tracking * words.size),
            "xml:lang": run.lang,
        }

    lettered = [run for line in words.wrap.lines for run in line.runs if not run.typeface.color]
    shared = style(max(lettered, key=lambda run: run.advance)) if lettered else {}
    node = Node("text", shared | _flow(along, rtl), fill=words.color)
    node.set("font-size", number(words.size))
    node.set("aria-label", words.measured.text)  # the lines alone lose the spaces at their breaks
    node.set("xml:space", "preserve")

    def own(run: Run) -> dict[str, str]:
        return {name: value for name, value in style(run).items() if value != shared[name]}

    for line, x, y in words.placed():
        span = ElementTree.SubElement(node, "tspan", _start(words.anchor(line, x), y))
        if not _flows(line, rtl):  # so each run is pinned
            span.attrib.clear()
            for run in (run for run in in_reading_order(line) if not run.typeface.color):
                pin = _start(x + run.x * words.size, y) | _flow(0, run.rtl)
                ElementTree.SubElement(span, "tspan", own(run) | pin).text = run.text
            continue
        stretches = [
            (s, "".join(run.text for run in runs)) for s, runs in groupby(in_reading_order(line), own)
        ]
        if len(stretches) == 1:
            span.attrib |= stretches[0][0]
            span.text = line.text
        else:
            for attributes, text in stretches:
                ElementTree.SubElement(span, "tspan", attributes).text = text
    pictures = [image_node(box, png_uri(image)) for image, box in words.pictures()]
    return [node, *pictures, *(shape_node(Shape(bar, words.color)) for bar in words.strikes())]


def _flows(line: Line, rtl: bool) -> bool:
    """A browser leaves no room for our pictures, and orders a line without the rest of its paragraph."""
    if any(run.typeface.color for run in line.runs):
        return False
    runs = in_reading_order(line)
    alone = settings_of(line.text, [run.typeface for run in runs for _ in run.text], rtl)
    return [setting.level % 2 == 1 for setting in alone] == [run.rtl for run in runs for _ in run.text]


def _start(x: float, y: float) -> dict[str, str]:
    return {"x": number(x), "y": number(y), "unicode-bidi": "isolate"}


def _flow(along: float, rtl: bool) -> dict[str, str]:
    """For text whose anchor is `along` of the way from its left end."""
    anchor = ("start", "middle", "end")[round(2 * (1 - along if rtl else along))]
    return {"text-anchor": anchor, "direction": "rtl" if rtl else "ltr"}
