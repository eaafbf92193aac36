"""Where the artwork is in a picture with clear margins."""

import cv2
import numpy as np
from PIL import Image

# Of the greatest alpha. Designers' palest tints are about 10%; an eraser's haze is below this.
_VISIBLE = 0.03
# A faint patch with less than this share of all the alpha is dust.
_DUST = 0.001


def artwork_bounds(image: Image.Image) -> tuple[int, int, int, int]:
    """Left, top, right and bottom. An opaque ground counts as artwork."""
    alpha = np.asarray(image.getchannel("A"))
    peak = int(alpha.max())
    if peak == 0:
        raise ValueError("it shows nothing")
    visible = alpha > _VISIBLE * peak
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(visible.astype(np.uint8))
    mass = np.bincount(labels[visible], alpha[visible])
    kept = mass >= _DUST * mass.sum()
    kept[labels[alpha >= peak / 2]] = True  # however small, as a full stop or a ™ is
    corners, sizes = boxes[kept, :2], boxes[kept, 2:4]
    (left, top), (right, bottom) = corners.min(0).tolist(), (corners + sizes).max(0).tolist()
    return left, top, right, bottom
