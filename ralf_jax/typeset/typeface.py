"""Font files: opening them, and cutting them down for embedding."""

import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import uharfbuzz as hb
from fontTools.pens.svgPathPen import SVGPathPen
from fontTools.ttLib import woff2

from ralf_jax.errors import InputError

REGULAR = Path(__file__).with_name("fonts") / "Inter-Regular.otf"
BOLD = REGULAR.with_name("Inter-Bold.otf")
MAX_BYTES = 200_000_000

_OUTLINE_TABLES = {"glyf", "CFF ", "CFF2"}
_COLOR_TABLES = (b"COLR", b"CPAL", b"SVG ", b"sbix", b"CBDT", b"CBLC", b"EBDT", b"EBLC")


@dataclass(frozen=True, eq=False)
class Typeface:
    path: Path
    font: hb.Font
    family: str
    weight: int

    @property
    def em(self) -> int:
        """Font units to the em."""
        return self.font.face.upem

    @property
    def cap_height(self) -> float:
        return self.font.get_metric_position_with_fallback(hb.OTMetricsTag.CAP_HEIGHT) / self.em

    def outline(self, glyph: int) -> str:
        """SVG path data in font units, with y pointing up."""
        pen = SVGPathPen(None)
        self.font.draw_glyph_with_pen(glyph, pen)
        return pen.getCommands()

    def subset(self, text: str) -> bytes:
        """A static font that sets `text`, and ASCII too so that the words can still be edited."""
        wanted = hb.SubsetInput()
        wanted.unicode_set.update(hb.Set({*map(ord, text), *range(0x20, 0x7F)}))
        # We draw unhinted outlines in one colour, and so must the browser.
        wanted.flags = hb.SubsetFlags.NO_HINTING
        wanted.drop_table_tag_set.update(hb.Set({int.from_bytes(tag) for tag in _COLOR_TABLES}))
        wanted.pin_all_axes_to_default(self.font.face)
        wanted.pin_axis_location(self.font.face, "wght", self.weight)
        try:
            return hb.subset(self.font.face, wanted).blob.data
        except RuntimeError as error:
            raise InputError(f"{self.path}: the font is damaged and cannot be embedded") from error


def load_typeface(path: Path | None, bold: bool) -> Typeface:
    """`bold` picks the shipped font's weight, or a variable font's. A static font is used as it is."""
    path = Path(path or (BOLD if bold else REGULAR))
    try:
        stat = path.stat()
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read the font: {getattr(error, 'strerror', error)}") from error
    if not path.is_file() or stat.st_size > MAX_BYTES:
        raise InputError(f"{path}: a font must be a file of at most {MAX_BYTES // 10**6} MB")
    return _load(path, bold, (stat.st_ino, stat.st_size, stat.st_ctime_ns))


@lru_cache(maxsize=16)
def _load(path: Path, bold: bool, version: tuple[int, ...]) -> Typeface:
    """`version` is only part of the cache's key."""
    try:
        data = path.read_bytes()
        if data.startswith((b"wOFF", b"wOF2")):
            unpacked = io.BytesIO()
            woff2.decompress(io.BytesIO(data), unpacked)
            data = unpacked.getvalue()
    except Exception as error:  # fontTools, zlib and brotli each raise their own
        raise InputError(f"{path}: cannot read the font: {error}") from error
    face = hb.Face(data)
    if not (_OUTLINE_TABLES & set(face.table_tags) and face.glyph_count and len(face.unicodes)):
        raise InputError(f"{path}: not a TTF, OTF, TTC or WOFF font with outlines")
    font = hb.Font(face)
    font.set_variations({"wght": 700 if bold else 400})
    family = face.get_name(hb.OTNameIdPredefined.FONT_FAMILY) or path.stem
    return Typeface(path, font, family, round(font.get_style_value(hb.StyleTag.WEIGHT)))
