"""Finds the lines of text in a finished poster, with the models in RapidOCR's wheel."""

from functools import cache
from typing import Any

import numpy as np
from jaxtyping import Float
from PIL import Image

from ralf_jax.vision.extras import require

_AREA = 512 * 512, 900 * 900  # of the picture that is read: posters have large type, and pixels cost time


def find_text(image: Image.Image) -> Float[np.ndarray, "n 4"]:
    """Edges in fractions. A line counts only if it can be read, which rules out most patterns."""
    scale = np.sqrt(np.clip(image.width * image.height, *_AREA) / (image.width * image.height))
    size = [max(1, round(side * scale)) for side in image.size]
    found = getattr(require_engine()(image.resize(size, reducing_gap=2), use_cls=False), "boxes", None)
    corners = np.zeros((0, 4, 2)) if found is None else np.asarray(found) / size
    return np.concatenate([corners.min(1), corners.max(1)], -1).clip(0, 1)


@cache
def require_engine() -> Any:
    settings = {"Global.log_level": "error", "Det.limit_type": "max", "Det.limit_side_len": 2000}
    return require("rapidocr", "ocr", "finding text in a poster").RapidOCR(params=settings)
