"""VGG16 up to its second fully connected layer, for R_shm."""

from collections.abc import Mapping
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from ralf_jax.vision.hub import load_tensors

REPO = "timm/vgg16.tv_in1k"
_BLOCKS = (
    (0, 2),
    (5, 7),
    (10, 12, 14),
    (17, 19, 21),
    (24, 26, 28),
)  # torchvision's numbers for its convolutions
_MEAN, _STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@cache
def pretrained() -> dict[str, Array]:
    return jax.device_put(load_tensors(REPO))


@jax.jit
def features(tensors: Mapping[str, Array], images: Float[Array, "n h w 3"]) -> Float[Array, "n 4096"]:
    """`images` run from 0 to 1. `tensors` have PyTorch's names and axes."""
    x = (jax.image.resize(images, (len(images), 224, 224, 3), "cubic") - _MEAN) / _STD
    for block in _BLOCKS:
        for index in block:
            kernel, bias = tensors[f"features.{index}.weight"], tensors[f"features.{index}.bias"]
            x = jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", None, None, ("NHWC", "OIHW", "NHWC"))
            x = jax.nn.relu(x + bias)
        x = x.reshape(len(x), x.shape[1] // 2, 2, x.shape[2] // 2, 2, -1).max((2, 4))
    x = jnp.moveaxis(x, -1, 1).reshape(len(x), -1)
    for layer in ("fc1", "fc2"):
        kernel = tensors[f"pre_logits.{layer}.weight"]
        x = jax.nn.relu(x @ kernel.reshape(len(kernel), -1).T + tensors[f"pre_logits.{layer}.bias"])
    return x
