"""Pixels as the bytes of a file, within a size limit if there is one."""

import io
from bisect import bisect_left
from functools import cache
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from ralf_jax.errors import InputError

_BEST, _WORST = 93, 20  # qualities; under the second, words turn to mush
_FULL_COLOR = 80  # under this quality, a JPEG gains more by halving its colour's resolution


def encode_png(image: Image.Image) -> bytes:
    """RGB or grey. OpenCV takes half of Pillow's time, for a tenth more bytes."""
    pixels = cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR) if image.mode == "RGB" else np.asarray(image)
    return cv2.imencode(".png", pixels)[1].tobytes()


def encode_lossy(image: Image.Image, kind: Literal["JPEG", "WEBP"], max_kb: int | None = None) -> bytes:
    """At the best quality that fits. A kilobyte is 1,000 bytes, which also meets a limit meant as 1,024."""
    if kind == "WEBP" and max(image.size) > 16_383:
        raise InputError(f"a WebP file has at most 16383 pixels a side, not {image.width}x{image.height}")

    @cache
    def encoded(quality: int) -> bytes:
        if kind == "WEBP":
            return _encode(image, kind, quality=quality, method=2)
        return _encode(image, kind, quality=quality, subsampling=0 if quality >= _FULL_COLOR else 2)

    def fits(quality: int) -> bool:
        return max_kb is None or len(encoded(quality)) <= 1000 * max_kb

    if fits(_BEST):
        return encoded(_BEST)
    if not fits(_WORST):
        least = -(-len(encoded(_WORST)) // 1000)
        raise InputError(f"max-kb: the {image.width}x{image.height} {kind} needs {least} KB, not {max_kb}")
    qualities = range(_BEST, _WORST - 1, -1)
    return encoded(qualities[bisect_left(qualities, True, key=fits)])


def _encode(image: Image.Image, kind: str, **options: int) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
