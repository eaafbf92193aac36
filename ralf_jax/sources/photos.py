"""Reads the photos that people have into upright sRGB."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.render.pixels import decode_image

MIN_SIDE = 32
MAX_PIXELS = 100_000_000
SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff"),
    *(".avif", ".heic", ".heif", ".gif", ".bmp"),
)

_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
# With less of the picture clear than this, the alpha is trim (rounded corners), not a subject's outline.
_MIN_CLEAR_SHARE = 0.06
# A photo in a clear border or on a drop shadow fills this much of its bounds, and spans this much of the
# file each way. A boxy product has rounder corners, or more room around it.
_FRAMED_FILL, _FRAMED_SPAN = 0.995, 0.7
_LIGHT_GROUND, _DARK_GROUND = 244, 48


@dataclass(frozen=True)
class Photo:
    """An upright sRGB picture (mode RGB) and, for a cut-out, its subject mask (mode L)."""

    image: Image.Image
    mask: Image.Image | None = None


def read_photo(source: str | Path | bytes | Image.Image, name: object = None) -> Photo:
    """Reads a file or normalises an image, which is left as it was. Every fault is an `InputError`."""
    name = name or (source if isinstance(source, str | Path) else getattr(source, "filename", "") or "image")
    try:
        image = decode_image(source, MAX_PIXELS, MIN_SIDE)
        return (
            Photo(image)
            if image.mode == "RGB"
            else _set_on_ground(image.convert("RGB"), image.getchannel("A"))
        )
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def find_photos(folder: str | Path, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    """Every photo under `folder`, sorted, without hidden and system files."""
    if not os.path.isdir(folder):
        raise InputError(f"{folder}: {'is not a folder' if os.path.exists(folder) else 'no such folder'}")
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _SYSTEM_FOLDERS]
        found += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(path for path in found if path.suffix.lower() in suffixes)


def _set_on_ground(image: Image.Image, alpha: Image.Image) -> Photo:
    counts = np.array(alpha.histogram())
    peak = int(np.flatnonzero(counts)[-1])
    if peak == 0:
        raise InputError("alpha: every pixel is transparent")
    is_clear = counts[: (peak + 1) // 2].sum() >= _MIN_CLEAR_SHARE * counts.sum()
    is_cut_out = is_clear and not _is_framed(alpha, peak)
    mask = alpha.point(lambda value: min(255, round(value * 255 / peak))) if is_cut_out else None
    ground = Image.new("RGB", image.size, (255 if mask is None else _ground_level(image, mask),) * 3)
    ground.paste(image, mask=alpha)
    return Photo(ground, mask)


def _is_framed(alpha: Image.Image, peak: int) -> bool:
    """Whether the opaque part is a whole photo, which has a subject of its own."""
    opaque = alpha.point(lambda value: 255 if value >= 0.95 * peak else 0)  # a shadow is less
    opaque = opaque.crop(opaque.getbbox())
    short, long = sorted((opaque.width / alpha.width, opaque.height / alpha.height))
    is_between_bars = long == 1 and short >= 0.5
    fill = opaque.histogram()[255] / (opaque.width * opaque.height)
    return fill >= _FRAMED_FILL and (short >= _FRAMED_SPAN or is_between_bars)


def _ground_level(image: Image.Image, mask: Image.Image) -> int:
    """Light, as shops have it, unless much of the subject would vanish there and less would on dark."""
    tones = np.array(image.convert("L").histogram(mask.point(lambda value: 255 if value >= 128 else 0)))
    pale, dark = tones[_LIGHT_GROUND - 35 :].sum(), tones[: _DARK_GROUND + 35].sum()
    return _DARK_GROUND if pale > max(dark, tones.sum() / 3) else _LIGHT_GROUND
