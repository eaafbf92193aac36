"""How alike two sets of layouts are, by their features."""

import numpy as np
from jaxtyping import Float
from scipy.spatial.distance import cdist

NEAREST = 5

Features = Float[np.ndarray, "n width"]


def distribution_scores(real: Features, fake: Features) -> dict[str, float]:
    """FID, density and coverage; none of them for too few layouts."""
    if min(len(real), len(fake)) <= NEAREST:
        return {}
    real, fake = real.astype(np.float64), fake.astype(np.float64)
    a, b = np.cov(real, rowvar=False), np.cov(fake, rowvar=False)
    root = np.sqrt(np.linalg.eigvals(a @ b).real.clip(0)).sum()
    inside = cdist(real, fake) < np.partition(cdist(real, real), NEAREST)[:, NEAREST, None]
    return {
        "fid": float(np.square(real.mean(0) - fake.mean(0)).sum() + np.trace(a + b) - 2 * root),
        "density": float(inside.sum() / (NEAREST * len(fake))),
        "coverage": float(inside.any(1).mean()),
    }
