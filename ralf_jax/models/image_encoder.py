"""The canvas and its saliency, as a grid of tokens."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

from ralf_jax.models.config import ModelConfig
from ralf_jax.models.layers import UNIFORM, Encoder, Linear, sinusoids
from ralf_jax.vision.resnet import ResNet50, pointwise


class ImageEncoder(nn.Module):
    config: ModelConfig

    @nn.compact
    def __call__(self, images: Mapping[str, Any], train: bool) -> Float[Array, "batch cells width"]:
        config = self.config
        if config.image == "resnet":
            grid = Pyramid(config.width, name="pyramid")(images["pixels"], train)
        else:
            grid = Linear(config.width, name="cells")(_cells(images["patches"], images["maps"]))
        grid = grid + _grid_positions(*grid.shape[1:])
        tokens = grid.reshape(len(grid), -1, config.width)
        return Encoder(config, config.image_layers, name="transformer")(tokens, None, train)


class Pyramid(nn.Module):
    width: int

    @nn.compact
    def __call__(
        self, pixels: UInt8[Array, "batch h w 4"], train: bool
    ) -> Float[Array, "batch h16 w16 width"]:
        conv = partial(nn.Conv, self.width, kernel_init=UNIFORM)
        mix = partial(conv, (1, 1), conv_general_dilated=pointwise)
        fine, coarse = (mix()(x) for x in ResNet50(name="backbone")(pixels / 255, train))
        for axis in (1, 2):
            coarse = coarse.take(np.arange(fine.shape[axis]) * coarse.shape[axis] // fine.shape[axis], axis)
        return mix()(jnp.concatenate([coarse, conv((3, 3))(coarse + fine)], -1))


def _cells(
    patches: Float[Array, "batch 8 8 16"], maps: Float[Array, "batch 32 32 2"]
) -> Float[Array, "batch 8 8 48"]:
    batch, side = patches.shape[:2]
    step = maps.shape[1] // side
    cells = maps.reshape(batch, side, step, side, step, -1).swapaxes(2, 3).reshape(batch, side, side, -1)
    return jnp.concatenate([patches / 2, 4 * cells - 1], -1)


def _grid_positions(rows: int, columns: int, width: int) -> Float[np.ndarray, "rows columns width"]:
    down, across = (sinusoids(np.linspace(0, 2 * np.pi, count), width // 2) for count in (rows, columns))
    return np.concatenate(np.broadcast_arrays(down[:, None], across[None]), -1)
