"""Logos and other images that elements show: raster or SVG."""

import io
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import resvg_py
from jaxtyping import Float
from PIL import Image, ImageCms, ImageFilter, ImageOps, UnidentifiedImageError

from ralf_jax.errors import InputError
from ralf_jax.render.color import luminance
from ralf_jax.render.logo_svg import SvgArtwork, read_svg
from ralf_jax.typeset.typeface import BOLD, REGULAR

MAX_BYTES = 50_000_000
MAX_PIXELS = 40_000_000
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "TIFF", "AVIF", "BMP")

_GENERIC_FAMILIES = ("font", "serif", "sans_serif", "cursive", "fantasy", "monospace")


@dataclass(frozen=True, eq=False)
class Logo:
    source: Image.Image | SvgArtwork

    @property
    def aspect(self) -> float:
        """Width over height."""
        source = self.source
        return source.aspect if isinstance(source, SvgArtwork) else source.width / source.height

    def render(self, width: int, height: int) -> Image.Image:
        """RGBA pixels of exactly this size."""
        image = self.source
        if isinstance(image, SvgArtwork):
            png = resvg_py.svg_to_bytes(
                image.markup,
                width=width,
                height=height,
                dpi=96,
                skip_system_fonts=True,
                font_files=[str(REGULAR), str(BOLD)],
                **{f"{family}_family": "Inter" for family in _GENERIC_FAMILIES},  # type: ignore[arg-type]
            )
            image = Image.open(io.BytesIO(png)).convert("RGBA")
        return image.resize((width, height), Image.Resampling.LANCZOS)

    @cached_property
    def tones(self) -> tuple[Float[np.ndarray, " quantiles"], Float[np.ndarray, " quantiles"]]:
        """Luminances along the outline, where the logo meets the photo, and over all of it."""
        small = self.render(
            max(1, round(128 * min(1, self.aspect))), max(1, round(128 / max(1, self.aspect)))
        )
        alpha = np.asarray(small.getchannel("A"))
        if not alpha.any():
            raise ValueError("it shows nothing")
        solid = alpha >= alpha.max() / 2
        inner = Image.fromarray(np.pad(solid, 1).astype(np.uint8)).filter(ImageFilter.MinFilter(3))
        outline = solid & (np.asarray(inner)[1:-1, 1:-1] == 0)
        tones, steps = luminance(np.asarray(small)), np.linspace(0.03, 0.97, 16)
        return np.quantile(tones[outline], steps), np.quantile(tones[solid], steps)


def load_logo(path: Path | str) -> Logo:
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise ValueError(f"it must be a file of at most {MAX_BYTES // 10**6} MB")
        return _decode(path.read_bytes())
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: the image is none of SVG, {', '.join(FORMATS)}") from error
    except (
        OSError,
        ValueError,
        SyntaxError,
        LookupError,
        RecursionError,
        Image.DecompressionBombError,
    ) as error:
        raise InputError(
            f"{path}: cannot use the image: {getattr(error, 'strerror', None) or error}"
        ) from error


@lru_cache(maxsize=16)
def _decode(data: bytes) -> Logo:
    is_xml = data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
    logo = Logo(read_svg(data.lstrip()) if is_xml else _read_raster(data))
    _ = logo.tones  # draws it once, so that a broken file fails here
    return logo


def _read_raster(data: bytes) -> Image.Image:
    file = Image.open(io.BytesIO(data), formats=FORMATS)
    if file.width * file.height > MAX_PIXELS:
        raise ValueError(f"{file.width}x{file.height} is over {MAX_PIXELS // 10**6} megapixels")
    image = ImageOps.exif_transpose(file)
    if image.mode.startswith("I;16"):  # Pillow would clip rather than scale
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    result = image.convert("RGBA")
    if (profile := file.info.get("icc_profile")) and image.mode in ("RGB", "RGBA", "CMYK"):
        try:
            srgb = ImageCms.createProfile("sRGB")
            mode = "RGBA" if image.mode == "RGBA" else "RGB"
            colors = ImageCms.profileToProfile(
                image, ImageCms.getOpenProfile(io.BytesIO(profile)), srgb, outputMode=mode
            )
        except ImageCms.PyCMSError as error:
            raise ValueError(f"its colour profile is damaged ({error})") from error
        assert colors is not None
        result = Image.merge("RGBA", [*colors.split()[:3], result.getchannel("A")])
    result.info = {}
    return result
