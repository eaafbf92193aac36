"""Reads the photos that people have into upright sRGB."""

import io
import os
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pi_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from ralf_jax.errors import InputError

pi_heif.register_heif_opener()

MIN_SIDE = 32
MAX_PIXELS = 100_000_000
SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".avif", ".heic", ".heif")

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF")
_FORMAT_NAMES = "JPEG, PNG, WebP, TIFF, AVIF or HEIC"
_TOO_LARGE = f"the limit is {MAX_PIXELS // 10**6} megapixels"
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
# With less of the picture clear than this, the alpha is trim (rounded corners), not a subject's outline.
_MIN_CLEAR_SHARE = 0.06
_LIGHT_GROUND, _DARK_GROUND = 244, 48


@dataclass(frozen=True)
class Photo:
    """An upright sRGB picture (mode RGB) and, for a cut-out, its subject mask (mode L)."""

    image: Image.Image
    mask: Image.Image | None = None


def read_photo(source: str | Path | Image.Image) -> Photo:
    """Reads a file or normalises an image, which is left as it was. Every fault is an `InputError`."""
    name = (getattr(source, "filename", "") or "image") if isinstance(source, Image.Image) else source
    try:
        with warnings.catch_warnings():
            # Pillow warns of odd metadata, and of sizes that are within our limit.
            warnings.simplefilter("ignore")
            if isinstance(source, Image.Image):
                return _decode(source)
            with Image.open(source, formats=_FORMATS) as image:
                return _decode(image)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: size: too large; {_TOO_LARGE}") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: is not a readable {_FORMAT_NAMES} image") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or f"damaged or cut short ({' '.join(str(error).split())})"
        raise InputError(f"{name}: cannot be read: {cause}") from error


def find_photos(folder: str | Path, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    """Every photo under `folder`, sorted, without hidden and system files."""
    if not os.path.isdir(folder):
        raise InputError(f"{folder}: {'is not a folder' if os.path.exists(folder) else 'no such folder'}")
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _SYSTEM_FOLDERS]
        found += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(path for path in found if path.suffix.lower() in suffixes)


def _decode(image: Image.Image) -> Photo:
    width, height = image.size  # From the header: no pixel has been decoded yet.
    if min(width, height) < MIN_SIDE:
        raise InputError(f"size: {width}x{height} is too small; each side needs {MIN_SIDE} pixels")
    if width * height > MAX_PIXELS:
        raise InputError(f"size: {width}x{height} is too large; {_TOO_LARGE}")
    profile = image.info.get("icc_profile")
    image = to_8_bit(ImageOps.exif_transpose(image))
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA", "La") else "RGBA")
        alpha = image.getchannel("A")
        image = image.convert(image.mode.removesuffix("A"))
    image = to_srgb(image, profile)
    image.info = {}  # Or a later save would carry the old profile along.
    return Photo(image) if alpha is None else _set_on_ground(image, alpha)


def to_8_bit(image: Image.Image) -> Image.Image:
    """Scales deep greys, which Pillow would clip. It scales deep colour itself."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    white = max(1.0 if image.mode == "F" else 65535.0, float(values.max()))
    grey = Image.fromarray(np.rint(values.clip(0) * (255 / white)).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if profile:
        try:
            srgb = ImageCms.createProfile("sRGB")
            transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, image.mode, "RGB")
            return transform.apply(image)
        except ImageCms.PyCMSError:
            pass  # As in a viewer, a profile that is broken or made for another mode is ignored.
    return image.convert("RGB")


def _set_on_ground(image: Image.Image, alpha: Image.Image) -> Photo:
    counts = np.array(alpha.histogram())
    peak = int(np.flatnonzero(counts)[-1])
    if peak == 0:
        raise InputError("alpha: every pixel is transparent")
    is_cut_out = counts[: (peak + 1) // 2].sum() >= _MIN_CLEAR_SHARE * counts.sum()
    mask = alpha.point(lambda value: min(255, round(value * 255 / peak))) if is_cut_out else None
    ground = Image.new("RGB", image.size, (255 if mask is None else _ground_level(image, mask),) * 3)
    ground.paste(image, mask=alpha)
    return Photo(ground, mask)


def _ground_level(image: Image.Image, mask: Image.Image) -> int:
    """Light, as shops have it, unless much of the subject would vanish there and less would on dark."""
    tones = np.array(image.convert("L").histogram(mask.point(lambda value: 255 * (value >= 128))))
    pale, dark = tones[_LIGHT_GROUND - 35 :].sum(), tones[: _DARK_GROUND + 35].sum()
    return _DARK_GROUND if pale > max(dark, tones.sum() / 3) else _LIGHT_GROUND
