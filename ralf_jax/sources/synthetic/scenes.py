"""Photos for generated posters: the user's own, and cut-outs set on grounds as shops do."""

import colorsys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from ralf_jax.sources.photos import Photo, read_photo

_SIDE = 448  # enough for the 224 x 224 that the backbone reads
_ASPECTS = 0.67, 0.8, 1, 1, 1.25, 1.5  # of the grounds that cut-outs are set on


class Blank(NamedTuple):
    photo: Photo
    source: str  # scenes of one source are never each other's neighbours


def draw_scene(photos: Sequence[Path], cutouts: Sequence[Path], rng: np.random.Generator) -> Blank:
    """Each file is as likely as any other. With no files, it is a disc on a plain ground."""
    aspect = rng.choice(_ASPECTS)
    size = round(_SIDE * np.sqrt(aspect)), round(_SIDE / np.sqrt(aspect))
    if not photos and not cutouts:
        disc = Image.radial_gradient("L").point(lambda distance: 255 if distance < 160 else 0)
        return Blank(_paste(Photo(_plain_ground(disc.size, rng), disc), _plain_ground(size, rng), rng), "")
    if (pick := int(rng.integers(len(photos) + len(cutouts)))) < len(photos):
        image = read_photo(photos[pick]).image
        return Blank(Photo(ImageOps.mirror(image) if rng.random() < 0.5 else image, None), photos[pick].name)
    ground, cutout = _plain_ground(size, rng), cutouts[pick - len(photos)]
    if photos and rng.random() < 0.25:
        ground = ImageOps.fit(read_photo(photos[int(rng.integers(len(photos)))]).image, size)
        ground = ground.filter(ImageFilter.GaussianBlur(rng.uniform(4, 16)))
    return Blank(_paste(read_photo(cutout), ground, rng), cutout.name)


def _plain_ground(size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    saturation, value = rng.uniform(0.1, 0.8), rng.uniform(0.15, 1)
    if rng.random() < 0.5:
        saturation, value = rng.uniform(0, 0.08), rng.uniform(0.85, 1)
    colour = 255 * np.array(colorsys.hsv_to_rgb(rng.random(), saturation, value))
    lighting = colour * rng.normal(1, 0.04, (3, 3, 1))
    return Image.fromarray(lighting.clip(0, 255).astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)


def _paste(cutout: Photo, ground: Image.Image, rng: np.random.Generator) -> Photo:
    """Anywhere from the centre to an edge."""
    assert cutout.mask is not None
    subject = Image.merge("RGBA", (*cutout.image.split(), cutout.mask)).crop(cutout.mask.getbbox())
    if rng.random() < 0.5:
        subject = ImageOps.mirror(subject)
    size = np.array(subject.size) * np.exp(rng.normal(0, 0.15, 2))
    size = np.maximum(size * (ground.size / size).min() * rng.uniform(0.4, 0.85), 1).astype(int)
    place = rng.normal(0.5, 0.1, 2) if rng.random() < 0.5 else rng.uniform((0, 0), (1, 1.2))
    left, top = (ground.size - size) * place.clip(0.03, 1.05)
    layer = Image.new("RGBA", ground.size)
    layer.paste(subject.resize((size[0], size[1]), Image.Resampling.BICUBIC), (int(left), int(top)))
    return Photo(Image.alpha_composite(ground.convert("RGBA"), layer).convert("RGB"), layer.getchannel("A"))
