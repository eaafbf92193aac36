"""Canvas sizes: WxH, and the common ad formats by name."""

import re
from typing import NamedTuple

from ralf_jax.errors import InputError, unknown
from ralf_jax.layout.element import Box
from ralf_jax.sources.photos import MAX_PIXELS, MIN_SIDE

MAX_SIDE = 16_000  # WebP holds no more than 16,383


class Size(NamedTuple):
    width: int
    height: int
    safe: tuple[int, int, int, int] = (0, 0, 0, 0)  # top, right, bottom, left: what an app's controls cover

    @property
    def safe_box(self) -> Box:
        top, right, bottom, left = self.safe
        return Box(left, top, self.width - left - right, self.height - top - bottom)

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

SizeLike = Size | tuple[int, int] | str


def parse_size(size: SizeLike) -> Size:
    """From a preset's name, "1200x628" or (1200, 628)."""
    if isinstance(size, str):
        name = re.sub("[ _]", "-", size.strip().lower())
        if name in PRESETS:
            return PRESETS[name]
        if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*[xX\u00d7]\s*([0-9]{1,9})\s*", size)):
            raise InputError(f"size: {unknown('size', size, ['WxH', *PRESETS])}")
        size = int(match[1]), int(match[2])
    found = Size(*size)
    if not (min(found[:2]) >= MIN_SIDE and max(found[:2]) <= MAX_SIDE):
        raise InputError(f"size: {found}: each side must be from {MIN_SIDE} to {MAX_SIDE} pixels")
    if found.width * found.height > MAX_PIXELS:
        raise InputError(f"size: {found} is over {MAX_PIXELS // 10**6} megapixels")
    return found
