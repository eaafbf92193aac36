"""The small network on DINOv2 that finds a photo's subject, and people's heads."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from ralf_jax.vision.vit import GRID, VitTokens

SUBJECT_SIDE = 128
WIDTH = 128
DROPOUT = 0.15


def patch_features(tokens: VitTokens) -> Float[Array, "batch 16 16 1542"]:
    layers = jax.nn.standardize(jnp.concatenate([tokens.earlier, tokens.patches[:, :, None]], 2))
    attention = jnp.log(tokens.attention * GRID**2 + 0.1)
    grid = len(layers), GRID, GRID, -1
    return jnp.concatenate([layers.reshape(grid), attention.reshape(grid)], -1)


class SubjectHead(nn.Module):
    """Decides on the grid of patches, then doubles it three times, following the pixels' edges."""

    @nn.compact
    def __call__(
        self,
        features: Float[Array, "batch 16 16 1542"],
        images: Float[Array, "batch 224 224 3"],
        train: bool = False,
    ) -> Float[Array, "batch 128 128 2"]:
        """Logits of the subject and of heads. `images` are RGB in [0, 1]."""
        x = nn.Dense(WIDTH)(nn.Dropout(DROPOUT, (1, 2), deterministic=not train)(features))
        for _ in range(2):
            x = x + nn.Dense(WIDTH)(nn.gelu(nn.Conv(WIDTH, (3, 3))(nn.LayerNorm()(x))))
            # What is the subject depends on what else is in the photo.
            row = nn.LayerNorm()(x).reshape(len(x), -1, WIDTH)
            x = x + nn.MultiHeadDotProductAttention(2, qkv_features=WIDTH // 2)(row).reshape(x.shape)
        x = nn.LayerNorm()(x)

        pixels = 4 * (jax.image.resize(images, (len(x), SUBJECT_SIDE, SUBJECT_SIDE, 3), "linear") - 0.5)
        fine = nn.relu(nn.Conv(16, (3, 3))(pixels))
        middle = nn.relu(nn.Conv(32, (2, 2), 2)(fine))
        coarse = nn.relu(nn.Conv(64, (2, 2), 2)(middle))

        logits = nn.Dense(2)(x)
        for edges, width in (coarse, 64), (middle, 32), (fine, 16):
            x = _unfold(nn.Dense(4 * edges.shape[-1])(x)) + edges
            x = nn.relu(nn.Conv(width, (3, 3))(nn.relu(x)))
            logits = jax.image.resize(logits, (*x.shape[:3], 2), "linear") + nn.Dense(2)(x)
        return logits


def _unfold(x: Float[Array, "batch n n channels"]) -> Float[Array, "batch 2*n 2*n channels//4"]:
    batch, side = x.shape[:2]
    return x.reshape(batch, side, side, 2, 2, -1).swapaxes(2, 3).reshape(batch, 2 * side, 2 * side, -1)
