"""Fits the two small heads on DINOv2: saliency, and the principal components of its patches."""

from collections.abc import Iterable

import numpy as np
from jaxtyping import Float

from ralf_jax.vision.saliency import Patches

COMPONENTS = 16
MASK_WEIGHT = 1.5  # of the pasted cut-outs, whose masks are exact, against the photos


def fit_heads(
    photos: Iterable[Patches], pasted: Iterable[tuple[Patches, Float[np.ndarray, "16 16"]]]
) -> dict[str, np.ndarray]:
    """Least squares on photos labelled by DINOv2's own attention, and on scenes with known masks."""
    gram, moment = _moments((patches, _pseudo_label(patches)) for patches in photos)
    mask_gram, mask_moment = _moments(pasted)
    ridge = 1e-3 * np.eye(len(gram))
    saliency = np.linalg.solve(gram + MASK_WEIGHT * mask_gram + ridge, moment + MASK_WEIGHT * mask_moment)
    # The head's inputs start with half the tokens and end with a one, so `gram` holds their moments.
    mean = 2 * gram[-1, :384]
    variances, axes = np.linalg.eigh(4 * gram[:384, :384] - np.outer(mean, mean))
    components = (axes / np.sqrt(variances.clip(1e-6)))[:, : -COMPONENTS - 1 : -1]
    heads = {"saliency": saliency, "mean": mean, "components": components}
    return {name: np.ascontiguousarray(values, np.float32) for name, values in heads.items()}


def _moments(examples: Iterable[tuple[Patches, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    gram, moment, count = np.zeros(()), np.zeros(()), 0
    for patches, mask in examples:
        inputs = patches.head_inputs()
        gram, moment, count = gram + inputs.T @ inputs, moment + inputs.T @ mask.ravel(), count + len(inputs)
    return gram / count, moment / count


def _pseudo_label(patches: Patches) -> Float[np.ndarray, " 256"]:
    """What the class token attends to and the border does not resemble, split into two clusters."""

    def unit(values: np.ndarray) -> np.ndarray:
        return (values - values.min()) / (np.ptp(values) + 1e-9)

    attention = patches.spread(np.log(patches.attention.mean(-1) + 0.1), 3)
    scores, threshold = unit(unit(attention) - 0.3 * unit(patches.like_border(4))), 0.5
    for _ in range(5):
        threshold = (scores[scores > threshold].mean() + scores[scores <= threshold].mean()) / 2
    return 1 / (1 + np.exp(-15 * (scores - threshold)))
