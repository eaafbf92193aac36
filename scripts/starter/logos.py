"""Logos of every weight and tone, for the scorer's graded posters."""

import colorsys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ralf_jax.typeset import catalog

_FONTS = "Jost-Regular.ttf", "CormorantGaramond-SemiBold.ttf", "Inter-Bold.otf", "Fredoka-SemiBold.ttf"
_NAMES = "Oak & Ash", "FIELDWORK", "Kiln", "Harbour Lane", "Good\nDays"
_TAGLINE = "fine goods since 1998"
_LIGHTNESSES = 0.12, 0.12, 0.28, 0.28, 0.42, 0.58, 1, 1
_EM = 120  # pixels


def draw_logo(file: Path, rng: np.random.Generator) -> Path:
    """A name, perhaps with a ring or a disc before it and a line under it."""
    font = ImageFont.truetype(Path(catalog.__file__).with_name("fonts") / rng.choice(_FONTS), _EM)
    shares = colorsys.hls_to_rgb(rng.random(), rng.choice(_LIGHTNESSES), rng.uniform(0.1, 0.8))
    ink, name = tuple(round(255 * share) for share in shares), str(rng.choice(_NAMES))
    image = Image.new("RGBA", (10 * _EM, 4 * _EM))
    draw, corner = ImageDraw.Draw(image), (1.6 * _EM, _EM / 2)
    draw.text(corner, name, ink, font)
    left, top, _, bottom = draw.textbbox(corner, name, font)
    if rng.random() < 0.4:
        draw.text((left, bottom + _EM / 10), _TAGLINE, ink, font.font_variant(size=_EM / 3))
    if rng.random() < 0.6:
        fill = ink if rng.random() < 0.5 else None
        draw.circle((0.75 * _EM, (top + bottom) / 2), 0.65 * _EM, fill, ink, _EM // 25)
    image.save(file)
    return file
