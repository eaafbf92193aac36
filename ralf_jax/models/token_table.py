"""A vector for each token of the sequence Z (Sec. 3.2)."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from ralf_jax.layout.tokens import BINS, Vocabulary
from ralf_jax.models.layers import NORMAL

_ANGLES = np.pi * (np.arange(BINS)[:, None] + 0.5) / BINS * np.geomspace(1, 40, 12)
_WAVES = np.concatenate([np.sin(_ANGLES), np.cos(_ANGLES)], -1).astype(np.float32) / 2


class TokenTable(nn.Module):
    """With `smooth`, bins also share a sinusoidal part, so that what one learns its neighbours know too."""

    vocabulary: Vocabulary
    width: int
    smooth: bool

    @nn.compact
    def __call__(self) -> Float[Array, "vocabulary width"]:
        table = self.param("embedding", NORMAL, (self.vocabulary.size, self.width))
        if not self.smooth:
            return table
        shared = _WAVES @ self.param("waves", NORMAL, (4, _WAVES.shape[1], self.width))
        first = self.vocabulary.first_id(0)
        return table + jnp.pad(shared.reshape(4 * BINS, -1), ((first, len(table) - first - 4 * BINS), (0, 0)))
