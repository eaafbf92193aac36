"""Logos and other images that elements show: raster or SVG, trimmed to their artwork."""

import gzip
import io
import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from jaxtyping import Float
from PIL import Image, ImageFilter

from ralf_jax.errors import InputError
from ralf_jax.layout.element import Content
from ralf_jax.render.color import luminance
from ralf_jax.render.logo_bounds import artwork_bounds
from ralf_jax.render.logo_svg import MAX_PIXELS, SvgArtwork, draw_svg, is_svg, read_svg
from ralf_jax.render.pixels import FORMAT_NAMES, UnknownFormatError, decode_image

MAX_BYTES = 50_000_000

_JUDGED_SIDE = 128  # pixels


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
        if isinstance(self.source, SvgArtwork):
            return draw_svg(self.source.markup, width, height)
        return self.source.resize((width, height), Image.Resampling.LANCZOS)

    @cached_property
    def coverage(self) -> float:
        """The share of its box that it fills."""
        return float(np.asarray(self._small.getchannel("A")).mean()) / 255

    @cached_property
    def tones(self) -> tuple[Float[np.ndarray, " quantiles"], Float[np.ndarray, " quantiles"]]:
        """Luminances along the outline, where the logo meets the photo, and over all of it."""
        small = self._small
        alpha = np.asarray(small.getchannel("A"))
        solid = alpha >= alpha.max() / 2
        inner = Image.fromarray(np.pad(solid, 1).astype(np.uint8)).filter(ImageFilter.MinFilter(3))
        outline = solid & (np.asarray(inner)[1:-1, 1:-1] == 0)
        tones, steps = luminance(np.asarray(small)), np.linspace(0.03, 0.97, 16)
        return np.quantile(tones[outline], steps), np.quantile(tones[solid], steps)

    @cached_property
    def _small(self) -> Image.Image:
        sides = min(1, self.aspect), 1 / max(1, self.aspect)
        return self.render(*(max(1, round(_JUDGED_SIDE * side)) for side in sides))


def versions_of(content: Content) -> list[Logo]:
    """For a light ground and for a dark one, as far as it has them."""
    return [load_logo(file) for file in (content.image, content.image_on_dark) if file]


def load_logo(path: Path | str) -> Logo:
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise ValueError(f"it must be a file of at most {MAX_BYTES // 10**6} MB")
        return _decode(path.read_bytes())
    except UnknownFormatError as error:
        raise InputError(f"{path}: is not a readable SVG, {FORMAT_NAMES} image") from error
    except (OSError, ValueError, SyntaxError, LookupError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot use the image: {cause}") from error
    except RecursionError as error:
        raise InputError(f"{path}: cannot use the image: it is nested too deeply") from error


@lru_cache(maxsize=16)
def _decode(data: bytes) -> Logo:
    if data.startswith(b"\x1f\x8b"):  # .svgz
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"it unpacks to over {MAX_BYTES // 10**6} MB")
    if is_svg(data):
        return Logo(read_svg(data))
    image = decode_image(data, MAX_PIXELS).convert("RGBA")
    return Logo(image.crop(artwork_bounds(image)))
