"""Canvas sizes: pixels, lengths on paper, and the common ad and paper formats by name."""

import math
import re
from typing import NamedTuple

from ralf_jax.errors import InputError, unknown
from ralf_jax.layout.element import Box
from ralf_jax.sources.photos import MAX_PIXELS, MIN_SIDE

MAX_SIDE = 16_000  # WebP holds no more than 16,383
PRINT_DPI = 300
MIN_DPI, MAX_DPI = 10, 2400
MAX_BLEED = 50  # millimetres

_INCH = 25.4  # millimetres
_MILLIMETRES = {"mm": 1, "cm": 10, "in": _INCH, "pt": _INCH / 72}
_UNITS = "|".join(["px", *_MILLIMETRES])
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9})?|\.[0-9]{1,9}"
_LENGTH = re.compile(rf"({_NUMBER}) ?({_UNITS})?")
_SIDES = re.compile(rf"({_NUMBER}) ?({_UNITS})? ?[x\u00d7] ?({_NUMBER}) ?({_UNITS})?")

_STRIP_SPAN = 1.35


class Size(NamedTuple):
    width: int
    height: int
    safe: tuple[int, int, int, int] = (0, 0, 0, 0)  # top, right, bottom, left: what an app's controls cover
    dpi: int | None = None
    bleed: int = 0  # pixels drawn beyond each edge, to be trimmed off

    @property
    def safe_box(self) -> Box:
        top, right, bottom, left = self.safe
        return Box(left, top, self.width - left - right, self.height - top - bottom)

    @property
    def seen_box(self) -> Box:
        """Controls hide words, but lie lightly on a photo: a subject may go halfway under them."""
        return Box(
            *((a + b) / 2 for a, b in zip((0, 0, self.width, self.height), self.safe_box, strict=True))
        )

    @property
    def unit(self) -> float:
        """What type is measured against: the root of the area, with a safe zone counted as half there."""
        return (self.width * self.height * self.safe_box.area) ** 0.25

    @property
    def span(self) -> float:
        """What a subject is measured against: the unit, but on a strip little more than its height."""
        return min(self.unit, _STRIP_SPAN * min(self.width, self.height))

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


PRESETS = {
    "story": Size(1080, 1920, (269, 65, 384, 65)),
    "reel": Size(1080, 1920, (269, 65, 672, 65)),
    "square": Size(1080, 1080),
    "portrait": Size(1080, 1350),
    "landscape": Size(1200, 628),
    "medium-rectangle": Size(300, 250),
    "large-rectangle": Size(336, 280),
    "leaderboard": Size(728, 90),
    "billboard": Size(970, 250),
    "half-page": Size(300, 600),
    "skyscraper": Size(160, 600),
    "mobile-banner": Size(320, 50),
}

PAPERS = {  # millimetres, upright
    "a0": (841, 1189),
    "a1": (594, 841),
    "a2": (420, 594),
    "a3": (297, 420),
    "a4": (210, 297),
    "a5": (148, 210),
    "a6": (105, 148),
    "a7": (74, 105),
    "dl": (99, 210),
    "letter": (8.5 * _INCH, 11 * _INCH),
    "half-letter": (5.5 * _INCH, 8.5 * _INCH),
    "legal": (8.5 * _INCH, 14 * _INCH),
    "tabloid": (11 * _INCH, 17 * _INCH),
}

SizeLike = Size | tuple[int, int] | str


def parse_size(size: SizeLike, dpi: int | None = None, bleed: str | None = None) -> Size:
    """From "story", "1200x628", (1200, 628), "A4", "A4-landscape" or "210x297mm". `bleed` is like "3mm"."""
    if dpi is not None and not MIN_DPI <= dpi <= MAX_DPI:
        raise InputError(f"dpi: must be from {MIN_DPI} to {MAX_DPI}, not {dpi}")
    found = _from_text(size, dpi or PRINT_DPI) if isinstance(size, str) else Size(*size)
    on_paper = isinstance(size, str) and found.dpi is not None
    name = f"{size} at {found.dpi} dpi ({found})" if on_paper else str(found)
    found = found._replace(dpi=dpi or found.dpi)
    if bleed is not None:
        found = _with_bleed(found, bleed)

    width, height = found.width + 2 * found.bleed, found.height + 2 * found.bleed
    spare = min(MAX_SIDE / max(width, height, 1), math.sqrt(MAX_PIXELS / max(width * height, 1)))
    advice = (
        f"; try a dpi of {int(0.995 * spare * found.dpi)}" if on_paper and found.dpi and spare < 1 else ""
    )
    if not (min(found[:2]) >= MIN_SIDE and max(width, height) <= MAX_SIDE):
        raise InputError(f"size: {name}: each side must be from {MIN_SIDE} to {MAX_SIDE} pixels{advice}")
    if width * height > MAX_PIXELS:
        raise InputError(f"size: {name} is over {MAX_PIXELS // 10**6} megapixels{advice}")
    return found


def named_size(name: str, dpi: int | None = None) -> Size:
    """As `parse_size`, but a size on paper has no limit, since a lower dpi may bring it within them."""
    found = _from_text(name, dpi or PRINT_DPI)
    return found if found.dpi else parse_size(found)


def _from_text(text: str, dpi: int) -> Size:
    """Only a size on paper takes the dpi."""
    words = " ".join(text.lower().split())
    name = re.sub("[ _]", "-", words)
    if name in PRESETS:
        return PRESETS[name]
    if paper := PAPERS.get(re.sub("-(portrait|landscape)$", "", name)):
        width, height = paper[::-1] if name.endswith("landscape") else paper
    elif match := _SIDES.fullmatch(words):
        units = match[2] or match[4] or "px", match[4] or match[2] or "px"
        if "px" in units:
            if not (units[0] == units[1] and match[1].isdigit() and match[3].isdigit()):
                raise InputError(f"size: {text!r}: give whole pixels, or lengths such as 8.5x11in")
            return Size(int(match[1]), int(match[3]))
        width, height = float(match[1]) * _MILLIMETRES[units[0]], float(match[3]) * _MILLIMETRES[units[1]]
    else:
        raise InputError(f"size: {unknown('size', text, ['WxH', 'WxHmm', *PRESETS, *PAPERS])}")
    return Size(round(width * dpi / _INCH), round(height * dpi / _INCH), dpi=dpi)


def _with_bleed(size: Size, bleed: str) -> Size:
    match = _LENGTH.fullmatch(" ".join(str(bleed).lower().split()))
    if not match or (float(match[1]) and not match[2]):
        raise InputError(f"bleed: {bleed!r} is not a length with its unit, such as 3mm, 0.125in or 36px")
    length, unit, dpi = float(match[1]), match[2], size.dpi or PRINT_DPI
    if not length:
        return size._replace(bleed=0)
    pixels = length if unit == "px" else length * _MILLIMETRES[unit] * dpi / _INCH
    if pixels * _INCH / dpi > MAX_BLEED + 1e-6:
        raise InputError(f"bleed: {bleed} is over {MAX_BLEED}mm")
    # Rounded up, since a printer's bleed is a minimum.
    return size._replace(dpi=size.dpi if unit == "px" else dpi, bleed=math.ceil(pixels - 1e-6))
