"""The image encoder (Sec. 3.2): f_I = E(I, S), the canvas I and its saliency S as H'W' tokens."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

from ralf_jax.models.config import ModelConfig
from ralf_jax.models.layers import UNIFORM, Encoder, Linear, sinusoids
from ralf_jax.vision.perception import MAP_GRID
from ralf_jax.vision.resnet import ResNet, pointwise

_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406, 0], [0.229, 0.224, 0.225, 1]], np.float32)


class ImageEncoder(nn.Module):
    """A grid of features, from the paper's `Pyramid` or from frozen patches, then a Transformer encoder."""

    config: ModelConfig

    def setup(self) -> None:
        self.pyramid, self.cells = Pyramid(self.config), Linear(self.config.width)
        self.transformer = Encoder(self.config, self.config.image_layers)

    def __call__(self, images: Mapping[str, Any], train: bool) -> Float[Array, "batch cells width"]:
        return self.transformer(as_tokens(self.grid(images, train)), None, train)

    def grid(self, images: Mapping[str, Any], train: bool) -> Float[Array, "batch rows columns width"]:
        images = visible(images, self.config)
        if self.config.image == "resnet":
            return self.pyramid(images["pixels"], train)
        return self.cells(_cells(images["patches"], images["maps"]))


def as_tokens(grid: Float[Array, "batch rows columns width"]) -> Float[Array, "batch cells width"]:
    return (grid + _grid_positions(*grid.shape[1:])).reshape(len(grid), -1, grid.shape[-1])


def visible(images: Mapping[str, Any], config: ModelConfig) -> Mapping[str, Any]:
    """The images, with the saliency blanked if the model is to do without (Table C).

    The maps are saliency and clutter, then the window and the room for a model that reads framings.
    """
    if not config.saliency:
        kept = {"pixels": np.array([1, 1, 1, 0], np.uint8), "maps": np.array([0, 1], np.float32)}
        images = {name: values * kept.get(name, 1) for name, values in images.items()}
    if config.framings:
        return {**images, "maps": jnp.concatenate([images["maps"], _frame_maps(images["frames"])], -1)}
    return images


def _frame_maps(frames: Float[Array, "... 3 4"]) -> Float[Array, "... 32 32 2"]:
    """How much of each cell lies in the photo's window, and in a room."""
    edges, cuts = MAP_GRID * jnp.asarray(frames)[..., None], np.arange(MAP_GRID)
    shares = (jnp.minimum(edges[..., 2:, :], cuts + 1) - jnp.maximum(edges[..., :2, :], cuts)).clip(0)
    maps = shares[..., 1, :, None] * shares[..., 0, None, :]
    return jnp.stack([maps[..., 0, :, :], maps[..., 1:, :, :].max(-3)], -1)


class Pyramid(nn.Module):
    """ResNet-50-FPN (Appendix B): the ResNet's last two stages, merged at a stride of 16."""

    config: ModelConfig

    @nn.compact
    def __call__(
        self, pixels: UInt8[Array, "batch h w 4"], train: bool
    ) -> Float[Array, "batch h16 w16 width"]:
        config, own = self.config, self.config.pyramid == "ralf"
        conv = partial(nn.Conv, config.width if own else config.width // 2, kernel_init=UNIFORM)
        mix = partial(conv, (1, 1), conv_general_dilated=pointwise)
        images = pixels / 255 if own else (pixels / 255 - _MEAN) / _DEVIATION
        fine, coarse = (mix()(x) for x in ResNet(config.resnet, name="backbone")(images, train))
        if not own:
            coarse = jax.image.resize(coarse, fine.shape, "bilinear")
            return jnp.concatenate([coarse, mix()(coarse + fine)], -1)
        for axis in (1, 2):
            coarse = coarse.take(np.arange(fine.shape[axis]) * coarse.shape[axis] // fine.shape[axis], axis)
        return mix()(jnp.concatenate([coarse, conv((3, 3))(coarse + fine)], -1))


def _cells(
    patches: Float[Array, "batch 8 8 16"], maps: Float[Array, "batch 32 32 maps"]
) -> Float[Array, "batch 8 8 features"]:
    batch, side = patches.shape[:2]
    step = maps.shape[1] // side
    cells = maps.reshape(batch, side, step, side, step, -1).swapaxes(2, 3).reshape(batch, side, side, -1)
    return jnp.concatenate([patches / 2, 4 * cells - 1], -1)


def _grid_positions(rows: int, columns: int, width: int) -> Float[np.ndarray, "rows columns width"]:
    down, across = (sinusoids(np.linspace(0, 2 * np.pi, count), width // 2) for count in (rows, columns))
    return np.concatenate(np.broadcast_arrays(down[:, None], across[None]), -1)
