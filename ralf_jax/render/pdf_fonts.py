"""Fonts for a PDF, in which each cluster of shaped glyphs is one glyph.

Every reader then maps a glyph to its exact characters, however the script reorders or joins them, and
takes kerning and tracking for the width of a letter, not for a gap between words.
"""

import hashlib
import io
import re
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pikepdf import Dictionary, Name, Pdf, String

from ralf_jax.typeset.shaping import Run
from ralf_jax.typeset.typeface import Typeface

_EM = 2000  # units of the embedded font
_SYMBOLIC = 4
_CMAP_ENTRIES = 100  # the most in one block
_CMAP = """/CIDInit /ProcSet findresource begin
12 dict begin
begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def
/CMapType 2 def
1 begincodespacerange
<0000> <FFFF>
endcodespacerange
{}endcmap
CMapName currentdict /CMap defineresource pop
end
end
"""


class Cluster(NamedTuple):
    """Lengths are units of the embedded font, with y pointing up."""

    text: str
    advance: float
    glyphs: tuple[tuple[int, int, int], ...]  # the typeface's id, x and y


class PdfFont:
    def __init__(self, pdf: Pdf, typeface: Typeface) -> None:
        self.pdf, self.typeface = pdf, typeface
        self.codes = {Cluster("\ufffd", 0, ()): 0}
        self.reference = pdf.make_indirect(Dictionary(Type=Name.Font, Subtype=Name.Type0))

    def encode(self, run: Run) -> String:
        """What shows the run from its left end. A colour glyph is blank, and only holds its characters."""
        starts = sorted({glyph.start for glyph in run.glyphs})
        stops = dict(pairwise([*starts, run.start + len(run.text)]))
        data, pen = b"", run.x
        for start, group in groupby(run.glyphs, lambda glyph: glyph.start):
            glyphs = list(group)
            advance = sum(glyph.advance for glyph in glyphs)
            drawn = tuple((g.id, round(_EM * (g.x - pen)), round(-_EM * g.y)) for g in glyphs)
            text = run.text[start - run.start : stops[start] - run.start]
            # Readers disagree on whether to reverse the characters within a right-to-left glyph,
            # so all but the first get blank glyphs of their own.
            pieces = list(text) if run.rtl else [text]
            for index, piece in reversed(list(enumerate(pieces))):
                shift = round(_EM * advance * (len(pieces) - 1) / len(pieces))
                blank = index > 0 or self.typeface.color
                shapes = () if blank else tuple((glyph, x - shift, y) for glyph, x, y in drawn)
                cluster = Cluster(piece, round(_EM * advance / len(pieces), 2), shapes)
                data += self.codes.setdefault(cluster, len(self.codes)).to_bytes(2)
            pen += advance
        return String(data)

    def embed(self) -> None:
        """Call it once, after the last `encode`."""
        typeface, stream = self.typeface, self.pdf.make_stream
        # Six capitals before the name mark a subset.
        digest = hashlib.sha256(repr(self.codes).encode()).digest()
        name = "".join(chr(ord("A") + byte % 26) for byte in digest[:6])
        name += "+" + (re.sub(r"[^\w.-]", "", typeface.postscript_name, flags=re.ASCII)[:56] or "Font")
        metrics = typeface.font.get_font_extents("ltr")
        ascent, descent = metrics.ascender / typeface.em, metrics.descender / typeface.em
        data, bounds = self._truetype(name, ascent, descent)
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=Name(f"/{name}"),
            Flags=_SYMBOLIC,
            FontBBox=[1000 * edge / _EM for edge in bounds],
            ItalicAngle=-12 if typeface.italic else 0,
            Ascent=1000 * ascent,
            Descent=1000 * descent,
            CapHeight=1000 * typeface.cap_height,
            StemV=typeface.weight // 5,
            FontFile2=stream(data, Length1=len(data)),
        )
        font = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=Name(f"/{name}"),
            CIDSystemInfo=Dictionary(Registry=String("Adobe"), Ordering=String("Identity"), Supplement=0),
            FontDescriptor=self.pdf.make_indirect(descriptor),
            W=[0, [1000 * cluster.advance / _EM for cluster in self.codes]],
            CIDToGIDMap=Name.Identity,
        )
        self.reference.BaseFont, self.reference.Encoding = Name(f"/{name}"), Name("/Identity-H")
        self.reference.DescendantFonts = [self.pdf.make_indirect(font)]
        self.reference.ToUnicode = stream(self._characters().encode())

    def _characters(self) -> str:
        entries = [f"<{code:04x}> <{c.text.encode('utf-16-be').hex()}>\n" for c, code in self.codes.items()]
        blocks = (entries[at : at + _CMAP_ENTRIES] for at in range(0, len(entries), _CMAP_ENTRIES))
        return _CMAP.format(
            "".join(f"{len(block)} beginbfchar\n{''.join(block)}endbfchar\n" for block in blocks)
        )

    def _truetype(self, name: str, ascent: float, descent: float) -> tuple[bytes, list[int]]:
        """The font's file, and the bounds of its glyphs. It is built from outlines, so any font will do."""
        clusters = {f"g{code}" if code else ".notdef": cluster for cluster, code in self.codes.items()}
        glyphs = {key: self._glyph(cluster) for key, cluster in clusters.items()}
        builder = FontBuilder(_EM, isTTF=True)
        builder.updateHead(created=0, modified=0)
        builder.setupGlyphOrder(list(clusters))
        builder.setupCharacterMap({})
        builder.setupGlyf(glyphs)
        builder.setupHorizontalMetrics(
            {key: (max(0, round(clusters[key].advance)), glyph.xMin) for key, glyph in glyphs.items()}
        )
        builder.setupHorizontalHeader(ascent=round(_EM * ascent), descent=round(_EM * descent))
        builder.setupNameTable({"familyName": self.typeface.family, "psName": name}, mac=False)
        builder.setupPost(keepGlyphNames=False)
        file = io.BytesIO()
        builder.save(file)
        head = builder.font["head"]
        return file.getvalue(), [head.xMin, head.yMin, head.xMax, head.yMax]

    def _glyph(self, cluster: Cluster) -> Any:
        pen, scale = TTGlyphPen(None), _EM / self.typeface.em
        for glyph, x, y in cluster.glyphs:
            moved = TransformPen(Cu2QuPen(pen, max_err=0.5), (scale, 0, 0, scale, x, y))
            self.typeface.font.draw_glyph_with_pen(glyph, moved)
        return pen.glyph()
