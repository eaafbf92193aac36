"""One face of a font file: its names, its glyphs, and a cut-down copy for embedding."""

import io
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import uharfbuzz as hb
from fontTools.ttLib import woff2
from PIL import Image

from ralf_jax.errors import InputError

SHIPPED = Path(__file__).with_name("fonts")
REGULAR, BOLD = SHIPPED / "Inter-Regular.otf", SHIPPED / "Inter-Bold.otf"
MAX_BYTES = 200_000_000
LINING_FIGURES = "lnum"  # the one OpenType feature that is turned on; a writer of live text must do likewise

_OUTLINE_TABLES = {"glyf", "CFF ", "CFF2"}
_COLOR_TABLES = (b"COLR", b"CPAL", b"SVG ", b"sbix", b"CBDT", b"CBLC", b"EBDT", b"EBLC")
_PICTURE_EM = 512  # pixels, for a colour glyph that is painted from outlines


class GlyphInk(NamedTuple):
    """Ems from a glyph's origin, with y pointing down."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, eq=False)
class Typeface:
    path: Path
    font: hb.Font = field(repr=False)
    family: str
    weight: int
    italic: bool
    postscript_name: str
    emoji: bool  # an emoji font, in colour or not
    color: bool  # draw it by `picture`: it may have no outlines, and cannot be embedded
    _inks: dict[int, GlyphInk | None] = field(default_factory=dict, repr=False)

    @property
    def em(self) -> int:
        """Font units to the em."""
        return self.font.face.upem

    @property
    def cap_height(self) -> float:
        return self.font.get_metric_position_with_fallback(hb.OTMetricsTag.CAP_HEIGHT) / self.em

    def covers(self, text: str) -> bool:
        """By shaping, which also composes accents and stands in for rare spaces and invisible characters."""
        if all(self.font.get_nominal_glyph(ord(char)) for char in text):
            return True
        buffer = hb.Buffer()
        buffer.add_str(text)
        buffer.guess_segment_properties()
        hb.shape(self.font, buffer)
        return all(info.codepoint for info in buffer.glyph_infos)

    def ink(self, glyph: int) -> GlyphInk | None:
        """None for a glyph that draws nothing."""
        if glyph not in self._inks:
            x, y, width, height = (side / self.em for side in self.font.get_glyph_extents(glyph) or (0,) * 4)
            self._inks[glyph] = GlyphInk(x, -y, x + width, -y - height) if width else None
        return self._inks[glyph]

    def picture(self, glyph: int) -> tuple[Image.Image, GlyphInk] | None:
        """A colour glyph in RGBA, and the bounds that the picture fills. None for any other glyph."""
        ink = self.ink(glyph)
        if not self.color or ink is None:
            return None
        if png := self.font.get_glyph_color_png(glyph).data:
            return Image.open(io.BytesIO(png)).convert("RGBA"), ink
        painter = hb.RasterPaint()
        painter.scale_factor = (self.em / _PICTURE_EM,) * 2
        painter.set_glyph_extents(self.font.get_glyph_extents(glyph))
        painter.paint_glyph(self.font, glyph)
        painted = painter.render()
        size, stride = (painted.extents.width, painted.extents.height), painted.extents.stride
        return Image.frombytes("RGBA", size, painted.buffer, "raw", "BGRa", stride, -1), ink

    def subset(self, text: str) -> bytes:
        """A static font that sets `text`, and ASCII too so that the words can still be edited."""
        parts = unicodedata.normalize("NFKD", text)  # a shaper draws some letters from these, as Thai's AM
        wanted = hb.SubsetInput()
        wanted.unicode_set.update(hb.Set({*map(ord, text + parts), *range(0x20, 0x7F)}))
        wanted.layout_feature_tag_set.add(int.from_bytes(LINING_FIGURES.encode()))
        # We draw unhinted outlines in one colour, and so must the browser.
        wanted.flags = hb.SubsetFlags.NO_HINTING
        wanted.drop_table_tag_set.update(hb.Set({int.from_bytes(tag) for tag in _COLOR_TABLES}))
        wanted.pin_all_axes_to_default(self.font.face)
        wanted.pin_axis_location(self.font.face, "wght", self.weight)
        try:
            return hb.subset(self.font.face, wanted).blob.data
        except RuntimeError as error:
            raise InputError(f"{self.path}: the font is damaged and cannot be embedded") from error


def load_typeface(path: Path, weight: int = 400, index: int = 0) -> Typeface:
    """`weight` sets a variable font's axis. `index` picks a face of a collection."""
    try:
        stat = path.stat()
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read the font: {getattr(error, 'strerror', error)}") from error
    if not path.is_file() or stat.st_size > MAX_BYTES:
        raise InputError(f"{path}: a font must be a file of at most {MAX_BYTES // 10**6} MB")
    face = _open(path, index, (stat.st_ino, stat.st_size, stat.st_ctime_ns))
    # Equal faces are one object, so that a writer embeds each once.
    weights = [min(max(weight, a.min_value), a.max_value) for a in face.axis_infos if a.tag == "wght"]
    return _instance(path, face, *weights[:1])


def family_of(face: hb.Face) -> str:
    names = hb.OTNameIdPredefined
    return face.get_name(names.TYPOGRAPHIC_FAMILY) or face.get_name(names.FONT_FAMILY) or ""


def is_drawable(face: hb.Face) -> bool:
    has_glyphs = bool(_OUTLINE_TABLES & set(face.table_tags)) or face.has_color_png
    return has_glyphs and face.glyph_count > 0 and "cmap" in face.table_tags


@lru_cache(maxsize=64)
def _open(path: Path, index: int, version: tuple[int, ...]) -> hb.Face:
    """`version` is only part of the cache's key."""
    try:
        data = path.read_bytes()
        if data.startswith((b"wOFF", b"wOF2")):
            unpacked = io.BytesIO()
            woff2.decompress(io.BytesIO(data), unpacked)
            data = unpacked.getvalue()
    except Exception as error:  # fontTools, zlib and brotli each raise their own
        raise InputError(f"{path}: cannot read the font: {error}") from error
    face = hb.Face(data, index)
    if not (is_drawable(face) and len(face.unicodes)):
        raise InputError(f"{path}: not a TTF, OTF, TTC or WOFF font with outlines")
    return face


@lru_cache(maxsize=64)
def _instance(path: Path, face: hb.Face, weight: float | None = None) -> Typeface:
    font = hb.Font(face)
    name = face.get_name(hb.OTNameIdPredefined.POSTSCRIPT_NAME) or path.stem
    if weight is not None:
        font.set_variations({"wght": weight})
        for named in face.named_instances:
            if list(named.design_coords) == font.get_var_coords_design():
                name = face.get_name(named.postscript_name_id) or name
    emoji = bool(font.get_nominal_glyph(ord("🔥")))
    return Typeface(
        path,
        font,
        family=family_of(face) or path.stem,
        weight=round(font.get_style_value(hb.StyleTag.WEIGHT)),
        italic=bool(font.get_style_value(hb.StyleTag.ITALIC)),
        postscript_name=name,
        emoji=emoji,
        # Lettering in a colour font is drawn from its outlines, in the ink that was checked for contrast.
        color=not _OUTLINE_TABLES & set(face.table_tags)
        or (emoji and any((face.has_color_png, face.has_color_layers, face.has_color_paint))),
    )
