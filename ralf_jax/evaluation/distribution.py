"""How alike two sets of layouts are, by the features of a network that no generator is fed by."""

import hashlib
import inspect
from dataclasses import dataclass
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Float
from scipy.spatial.distance import cdist

from ralf_jax.errors import InputError
from ralf_jax.files.folders import read_arrays, write_arrays
from ralf_jax.generators import layout_features
from ralf_jax.generators.layout_features import LayoutFeatures, PretrainingConfig
from ralf_jax.layout.layouts import Layout
from ralf_jax.models import layout_encoder
from ralf_jax.models.layout_encoder import LayoutEncoder

NEAREST = 5
_SEED = 2**31 - 1  # no run's seed, so that the weights differ from those of its layout encoder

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


@dataclass(frozen=True)
class FidRecipe:
    width: int = 64
    layers: int = 2
    pretraining: PretrainingConfig = PretrainingConfig(steps=3000, rate=2e-3)  # noqa: RUF009

    def key(self, label_count: int) -> bytes:
        """Changes with anything but the layouts that would change the trained network."""
        code = "".join(inspect.getsource(module) for module in (layout_encoder, layout_features))
        return f"{self}{label_count}{code}".encode()


@dataclass(frozen=True)
class FidNetwork:
    features: LayoutFeatures

    @classmethod
    def train(cls, layouts: Layout, label_count: int, recipe: FidRecipe) -> "FidNetwork":
        encoder = LayoutEncoder(label_count, recipe.width, recipe.layers)
        return cls(LayoutFeatures.pretrain(encoder, layouts, recipe.pretraining, _SEED))

    @classmethod
    def load(cls, file: Path, label_count: int) -> "FidNetwork":
        params = read_arrays(file).get("fid", {})
        if len(params.get("embedding", ())) != label_count:
            raise InputError(f"{file}: is not an FID network for {label_count} labels")
        layers = sum(name.startswith("Attention") for name in params["PostNormEncoder_0"])
        return cls(LayoutFeatures(LayoutEncoder(label_count, len(params["summary"]), layers), params))

    def save(self, file: Path) -> None:
        write_arrays(file, {"fid": self.features.params})

    @property
    def hash(self) -> str:
        leaves = jax.tree.leaves(self.features.params)
        return hashlib.sha256(b"".join(np.asarray(leaf).tobytes() for leaf in leaves)).hexdigest()[:16]
