"""Everything that the models take from a photo, out of one backbone pass."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import jax
import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image
from safetensors.numpy import load_file

from ralf_jax.errors import InputError
from ralf_jax.vision import vit
from ralf_jax.vision.saliency import MAP_SIDE, Patches, clutter_map, saliency_map

HEADS_FILE = Path(__file__).with_name("dinov2_heads.safetensors")
CANVAS_SIZE = 240, 350  # the paper's width and height; the aspect ratio is kept beside it
PATCH_GRID, PATCH_CHANNELS, MAP_GRID = 8, 16, 32


class Percept(NamedTuple):
    canvas: UInt8[np.ndarray, "350 240 3"]
    saliency: UInt8[np.ndarray, "350 240"]
    clutter: Float[np.ndarray, "32 32"]
    patches: Float[np.ndarray, "8 8 16"]
    key: Float[np.ndarray, " key"]  # unit length, for retrieval


@dataclass(frozen=True)
class Perception:
    """What looks at a photo. Models, libraries and data sets record it, and must agree on it."""

    features: str = "dinov2-small"
    embedder: str = "dinov2-small"
    saliency: str = "dinov2-head-1"

    @classmethod
    def of(cls, manifest: Mapping[str, Any], folder: Path) -> "Perception":
        found = cls(*(manifest.get(field.name, "") for field in fields(cls)))
        if found not in BACKBONES.values():
            raise InputError(
                f"{folder}: made with embedder {found.embedder!r} and saliency source {found.saliency!r}, "
                "which this installation of ralf-jax does not have"
            )
        return found

    def __call__(self, image: Image.Image, mask: Image.Image | None = None) -> Percept:
        """`mask`, where the subject is known, stands in for the predicted saliency."""
        square = squash(image, (vit.SIDE, vit.SIDE))
        key, patches, saliency = (_dinov2 if self.features == "dinov2-small" else _pixels)(square)
        subject = Image.fromarray((255 * saliency).round().astype(np.uint8)) if mask is None else mask
        return Percept(
            canvas=squash(image, CANVAS_SIZE),
            saliency=squash(subject, CANVAS_SIZE),
            clutter=clutter_map(square, MAP_GRID),
            patches=patches.astype(np.float32),
            key=(key / np.linalg.norm(key)).astype(np.float32),
        )


# "pixels" needs no download.
BACKBONES = {"dinov2": Perception(), "pixels": Perception("thumbnail", "thumbnail", "border-contrast")}


def squash(image: Image.Image, size: tuple[int, int]) -> UInt8[np.ndarray, "h w ..."]:
    return np.asarray(image.resize(size, Image.Resampling.BICUBIC, reducing_gap=3))


def image_inputs(percept: Percept, encoder: str) -> dict[str, np.ndarray]:
    """What an image encoder reads: "resnet" the pixels, "patches" the cached features."""
    if encoder == "resnet":
        return {"pixels": np.dstack([percept.canvas, percept.saliency])}
    saliency = cv2.resize(percept.saliency, (MAP_GRID, MAP_GRID), interpolation=cv2.INTER_AREA) / np.float32(
        255
    )
    return {"patches": percept.patches, "maps": np.dstack([saliency, percept.clutter])}


def dinov2_tokens(square: UInt8[np.ndarray, "224 224 3"]) -> vit.Tokens:
    return jax.device_get(_forward(_params(), square[None]))


@cache
def _params() -> dict[str, Any]:
    return jax.device_put(vit.pretrained_params())


@cache
def _heads() -> dict[str, np.ndarray]:
    return load_file(HEADS_FILE)


@jax.jit
def _forward(params: dict[str, Any], images: UInt8[np.ndarray, "1 224 224 3"]) -> Any:
    return vit.DinoV2().apply({"params": params}, images / 255)


def _dinov2(square: UInt8[np.ndarray, "224 224 3"]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    tokens, heads = dinov2_tokens(square), _heads()
    patches = Patches(tokens)
    components = (patches.values - heads["mean"]) @ heads["components"]
    pooled = components.reshape(PATCH_GRID, 2, PATCH_GRID, 2, -1).mean((1, 3))
    return np.asarray(tokens.summary[0]), pooled, saliency_map(patches, heads["saliency"], square)


def _pixels(square: UInt8[np.ndarray, "224 224 3"]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A thumbnail as the key, and as saliency each pixel's distance from the border's colour."""
    small = cv2.resize(square, (MAP_SIDE, MAP_SIDE), interpolation=cv2.INTER_AREA) / 255
    border = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]), 0)
    thumbnail = cv2.resize(small, (PATCH_GRID, PATCH_GRID), interpolation=cv2.INTER_AREA) - 0.5
    patches = np.pad(thumbnail, ((0, 0), (0, 0), (0, PATCH_CHANNELS - 3)))
    return thumbnail.ravel(), patches, (4 * np.linalg.norm(small - border, axis=-1) - 0.4).clip(0, 1)
