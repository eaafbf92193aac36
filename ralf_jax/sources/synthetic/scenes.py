"""Blank canvases for generated posters: crops of photos, and cut-outs set on grounds as shops do."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from ralf_jax.sources.photos import Photo, read_photo

AREA = 320 * 320  # enough for the 224 x 224 that the backbone reads
# Width over height of common posters and ads, and how often each is drawn.
ASPECTS = {
    0.27: 1,
    0.5: 2,
    0.5625: 9,
    0.68: 20,
    0.8: 10,
    1.0: 20,
    1.2: 5,
    1.5: 16,
    1.85: 9,
    2.6: 2,
    3.8: 3,
    8.0: 3,
}


@dataclass(frozen=True)
class Blank:
    photo: Photo
    source: Path | None  # scenes of one source are never each other's neighbours


def draw_scene(photos: Sequence[Path], cutouts: Sequence[Path], rng: np.random.Generator) -> Blank:
    odds = np.array(list(ASPECTS.values()))
    aspect = rng.choice(list(ASPECTS), p=odds / odds.sum()) * np.exp(rng.normal(0, 0.04))
    size = round(np.sqrt(AREA * aspect)), round(np.sqrt(AREA / aspect))
    if not photos and not cutouts:
        disc = Image.radial_gradient("L").point(lambda distance: 255 * (distance < 160))
        return Blank(_paste(Photo(_plain_ground(disc.size, rng), disc), _plain_ground(size, rng), rng), None)
    source = photos[int(rng.integers(len(photos)))] if photos else None
    if source is None or (cutouts and rng.random() < 0.4):
        ground = _plain_ground(size, rng)
        if source is not None and rng.random() < 0.35:
            blur = ImageFilter.GaussianBlur(rng.uniform(0, 6))
            ground = _crop(read_photo(source).image, size, rng, zoom=4).filter(blur)
        cutout = cutouts[int(rng.integers(len(cutouts)))]
        return Blank(_paste(read_photo(cutout), ground, rng), cutout)
    image = read_photo(source).image
    if rng.random() < (0.12 if 0.45 < aspect < 2.2 else 0.6):
        return Blank(Photo(_beside_panel(image, size, rng), None), source)
    return Blank(Photo(_crop(image, size, rng, zoom=1.25), None), source)


def _crop(image: Image.Image, size: tuple[int, int], rng: np.random.Generator, zoom: float) -> Image.Image:
    scale = min(image.width / size[0], image.height / size[1]) / rng.uniform(1, zoom)
    width, height = size[0] * scale, size[1] * scale
    left, top = rng.random() * (image.width - width), rng.random() * (image.height - height)
    crop = image.resize(size, Image.Resampling.BICUBIC, (left, top, left + width, top + height))
    return ImageOps.mirror(crop) if rng.random() < 0.5 else crop


def _plain_ground(size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    saturation, value = rng.uniform(0.1, 0.8), rng.uniform(0.15, 1)
    if rng.random() < 0.5:
        saturation, value = rng.uniform(0, 0.08), rng.uniform(0.85, 1)
    colour = 255 * np.array(colorsys.hsv_to_rgb(rng.random(), saturation, value))
    lighting = colour * rng.normal(1, 0.05, (3, 3, 1))
    return Image.fromarray(lighting.clip(0, 255).astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)


def _beside_panel(image: Image.Image, size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    canvas, part, corner = _plain_ground(size, rng), list(size), [0, 0]
    axis = int(size[1] > size[0])
    part[axis] = round(min(size[axis] * rng.uniform(0.45, 0.7), size[1 - axis] * rng.uniform(1.2, 2)))
    corner[axis] = (size[axis] - part[axis]) * int(rng.integers(2))
    canvas.paste(_crop(image, (part[0], part[1]), rng, zoom=1.25), (corner[0], corner[1]))
    return canvas


def _paste(cutout: Photo, ground: Image.Image, rng: np.random.Generator) -> Photo:
    """One subject, or a row of the same one, anywhere from the centre to an edge."""
    assert cutout.mask is not None
    subject = Image.merge("RGBA", (*cutout.image.split(), cutout.mask)).crop(cutout.mask.getbbox())
    if rng.random() < 0.5:
        subject = ImageOps.mirror(subject)
    if rng.random() < 0.4:
        subject = subject.rotate(rng.uniform(0, 360), Image.Resampling.BILINEAR, expand=True)
        subject = subject.crop(subject.getbbox())
    copies = int(rng.choice([1, 2, 3], p=[0.85, 0.1, 0.05]))
    room = np.array(ground.size) / (copies * 1.1, 1)
    size = np.array(subject.size) * np.exp(rng.normal(0, 0.15, 2))
    size = np.maximum(size * (room / size).min() * rng.uniform(0.4, 0.95), 1).astype(int)
    subject = subject.resize((size[0], size[1]), Image.Resampling.BICUBIC)
    place = rng.normal(0.5, 0.12, 2) if rng.random() < 0.55 else rng.uniform((-0.1, 0), (1.1, 1.3))
    left, top = (np.array(ground.size) - size * (copies * 1.1, 1)) * place.clip(-0.05, 1.05)
    layer = Image.new("RGBA", ground.size)
    for copy in range(copies):
        layer.paste(subject, (int(left + size[0] * (1.1 * copy + 0.05)), int(top)))
    return Photo(Image.alpha_composite(ground.convert("RGBA"), layer).convert("RGB"), layer.getchannel("A"))
