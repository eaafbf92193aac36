"""Takes a poster's elements out of its pixels, to leave a blank canvas."""

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8
from PIL import Image

from ralf_jax.vision.graphs import lama

# The paper grows each box by 16 pixels on a 513 x 750 poster.
DILATION = 16 / np.sqrt(513 * 750)
_WORKING_AREA = 600 * 600


def erasing_mask(size: tuple[int, int], edges: Float[np.ndarray, "n 4"]) -> Bool[np.ndarray, "h w"]:
    """The boxes, given in fractions, rounded outwards and grown to take in shadows and outlines."""
    mask = np.zeros(size[::-1], bool)
    grow = round(DILATION * np.sqrt(size[0] * size[1]))
    pixels = (edges * np.tile(size, 2)).round(3)
    starts, ends = np.floor(pixels[:, :2]) - grow, np.ceil(pixels[:, 2:]) + grow + 1
    for (left, top), (right, bottom) in zip(starts.clip(0).astype(int), ends.astype(int), strict=True):
        mask[top:bottom, left:right] = True
    return mask


def erase(image: Image.Image, edges: Float[np.ndarray, "n 4"], eraser: str = "opencv") -> Image.Image:
    """A large poster comes back smaller: no model reads it at more than 350 pixels, and filling is slow."""
    image = image.reduce(max(1, int(np.sqrt(image.width * image.height / _WORKING_AREA))))
    return Image.fromarray(ERASERS[eraser](image, erasing_mask(image.size, edges)))


def _telea(image: Image.Image, mask: Bool[np.ndarray, "h w"]) -> UInt8[np.ndarray, "h w 3"]:
    return cv2.inpaint(np.asarray(image), mask.astype(np.uint8), 3, cv2.INPAINT_TELEA)


ERASERS = {"opencv": _telea, "lama": lama}
