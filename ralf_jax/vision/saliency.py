"""Saliency from one DINOv2 pass: a linear head on the patches, sharpened along the photo's edges."""

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from ralf_jax.vision.vit import GRID, VitTokens

MAP_SIDE = 112
_BORDER = np.pad(np.zeros((GRID - 1, GRID - 2), np.float32), ((1, 0), (1, 1)), constant_values=1).ravel()


class Patches:
    """One image's patch tokens, and how alike they are."""

    def __init__(self, tokens: VitTokens, index: int = 0) -> None:
        self.values = np.asarray(tokens.patches[index])
        self.attention = np.asarray(tokens.attention[index]) * GRID**2
        unit = self.values / np.linalg.norm(self.values, axis=-1, keepdims=True)
        likeness = np.exp((unit @ unit.T - 1) / 0.1)
        self._walk = likeness / likeness.sum(-1, keepdims=True)

    def spread(self, values: Float[np.ndarray, "256 ..."], rounds: int) -> Float[np.ndarray, "256 ..."]:
        """Averages over patches that look alike, which fills in an object from its parts."""
        for _ in range(rounds):
            values = self._walk @ values
        return values

    def like_border(self, rounds: int) -> Float[np.ndarray, " 256"]:
        """Top and sides only: subjects often stand on the bottom edge."""
        return self.spread(_BORDER, rounds)

    def head_inputs(self) -> Float[np.ndarray, "256 398"]:
        attention = np.log(self.attention + 0.1)
        columns = [self.values / 2, attention, self.spread(attention, 2), 3 * self.like_border(2)]
        return np.column_stack([*columns, np.ones(GRID**2, np.float32)])


def saliency_map(
    patches: Patches, head: Float[np.ndarray, " 398"], image: UInt8[np.ndarray, "h w 3"]
) -> Float[np.ndarray, "112 112"]:
    scores = patches.spread(patches.head_inputs() @ head, 1)
    # The floor on the range stops a photo with no subject from having its noise stretched into one.
    scores = (scores - scores.min()) / max(np.ptp(scores), 0.5)
    coarse = 1 / (1 + np.exp(-12 * (scores.reshape(GRID, GRID) - 0.45)))
    size = MAP_SIDE, MAP_SIDE
    guide = cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    fine = _guided_filter(guide, cv2.resize(coarse.astype(np.float32), size, interpolation=cv2.INTER_CUBIC))
    return (1.3 * (fine - 0.5) + 0.5).clip(0, 1)


def clutter_map(image: UInt8[np.ndarray, "h w 3"], side: int) -> Float[np.ndarray, "side side"]:
    """Local edge strength on a fixed scale, so that a calm photo stays calm."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32) / 255
    edges = np.hypot(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))
    return np.tanh(2.5 * cv2.resize(edges, (side, side), interpolation=cv2.INTER_AREA))


def _guided_filter(
    guide: Float[np.ndarray, "n n 3"], values: Float[np.ndarray, "n n"]
) -> Float[np.ndarray, "n n"]:
    """Fits the values as a linear function of colour in each window (He, Sun and Tang, 2010)."""

    def mean(x: np.ndarray) -> np.ndarray:
        return cv2.blur(x.reshape(*values.shape, -1), (15, 15)).reshape(x.shape)

    def outer(x: np.ndarray) -> np.ndarray:
        return x[..., :, None] * x[..., None, :]

    colour, level = mean(guide), mean(values)
    variance = mean(outer(guide)) - outer(colour) + 1e-3 * np.eye(3, dtype=np.float32)
    covariance = mean(guide * values[..., None]) - colour * level[..., None]
    slope = np.linalg.solve(variance, covariance[..., None])[..., 0]
    return (mean(slope) * guide).sum(-1) + mean(level - (slope * colour).sum(-1))
