"""Pretrained models that run as ONNX graphs: ISNet, BiRefNet, LaMa and CLIP."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.vision import hub, vit
from ralf_jax.vision.extras import require

_CLIP_MEAN, _CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_ONE_AT_A_TIME = threading.Lock()  # a run takes every core, and gigabytes at 1024 x 1024


@dataclass(frozen=True)
class Graph:
    repo: str
    file: str
    revision: str

    def __call__(self, output: str | None = None, **inputs: Float[np.ndarray, "c h w"]) -> np.ndarray:
        """Runs a batch of one, and returns the output of that name, or else the first."""
        batch = {name: np.ascontiguousarray(values[None], np.float32) for name, values in inputs.items()}
        with _ONE_AT_A_TIME:
            return _session(self).run(output and [output], batch)[0][0]


ISNET = Graph("imgly/isnet-general-onnx", "onnx/model.onnx", "440dea96dd4a3b06bbbf5abec3e26569dd7ec49f")
BIREFNET = Graph(
    "onnx-community/BiRefNet_lite-ONNX", "onnx/model.onnx", "de15b22ba131738a16dff04aab8bdf8dc32e3ac1"
)
LAMA = Graph("Carve/LaMa-ONNX", "lama_fp32.onnx", "c3c0c9e468934d62e79c329e35d82dd09ff8c444")
CLIP = Graph(
    "Xenova/clip-vit-base-patch16", "onnx/vision_model.onnx", "342fdf2f67aded64d138ff074745fb4a5d2bba5f"
)


def isnet(image: Image.Image) -> Float[np.ndarray, "h w"]:
    """Stretched to fill 0 to 1 at the image's own size, as in the paper."""
    scores = ISNET(input=_planes(image, 1024, mean=(0.5, 0.5, 0.5)))[0]
    scores = cv2.resize(scores, image.size, interpolation=cv2.INTER_LINEAR)
    return (scores - scores.min()) / max(np.ptp(scores), 1e-6)


def birefnet(image: Image.Image) -> Float[np.ndarray, "1024 1024"]:
    logits = BIREFNET(input_image=_planes(image, 1024, vit.MEAN, vit.STD))[0]
    return (1 + np.tanh(logits / 2)) / 2  # a sigmoid that cannot overflow


def lama(image: Image.Image, mask: Bool[np.ndarray, "h w"]) -> UInt8[np.ndarray, "h w 3"]:
    """The graph's size is fixed, so only the filled pixels go through it and back."""
    # Every pixel that resizing mixes with a masked one is masked too.
    holes = np.asarray(Image.fromarray(mask.astype("f4")).resize((512, 512), Image.Resampling.BILINEAR)) > 0
    planes = LAMA(image=_planes(image, 512), mask=holes[None])
    filled = Image.fromarray(planes.transpose(1, 2, 0).round().clip(0, 255).astype(np.uint8))
    filled = filled.resize(image.size, Image.Resampling.BICUBIC)
    return np.where(mask[..., None], np.asarray(filled), np.asarray(image))


def clip(image: Image.Image) -> Float[np.ndarray, " 512"]:
    """The whole image is squashed, not cropped: its edges are where the elements go."""
    square = image.resize((224, 224), Image.Resampling.BICUBIC)
    return CLIP("image_embeds", pixel_values=_planes(square, 224, _CLIP_MEAN, _CLIP_STD))


def _planes(
    image: Image.Image, side: int, mean: Sequence[float] = (0, 0, 0), std: Sequence[float] = (1, 1, 1)
) -> Float[np.ndarray, "3 side side"]:
    pixels = np.asarray(image.resize((side, side), Image.Resampling.BILINEAR)) / 255
    return ((pixels - mean) / std).transpose(2, 0, 1)


@cache
def _session(graph: Graph) -> Any:
    runtime = require("onnxruntime", "onnx", graph.repo)
    file = hub.fetch(graph.repo, graph.file, graph.revision)
    wanted = ("CUDAExecutionProvider", "CPUExecutionProvider")
    providers = [name for name in wanted if name in runtime.get_available_providers()]
    try:
        return runtime.InferenceSession(file, providers=providers)
    except Exception as error:  # its errors share no other base
        raise InputError(f"{file}: cannot be loaded: {' '.join(str(error).split())}") from error
