"""Retrieval keys from a canvas and its saliency map. Nearness is the inner product of two keys."""

import hashlib
import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image
from platformdirs import user_cache_path

from ralf_jax.errors import InputError
from ralf_jax.vision import graphs
from ralf_jax.vision.extras import require

Canvas: TypeAlias = UInt8[np.ndarray, "350 240 3"]
Saliency: TypeAlias = UInt8[np.ndarray, "350 240"]
Key: TypeAlias = Float[np.ndarray, " key"]

LPIPS_SIDE = 64  # of the patches that LPIPS was calibrated on
_LPIPS_WIDTH = 4096
_ONE_AT_A_TIME = threading.Lock()  # DreamSim collects features in a list on the model


def unit(key: Key) -> Key:
    return key / np.linalg.norm(key)


def _dreamsim(canvas: Canvas, saliency: Saliency) -> Key:
    with _ONE_AT_A_TIME:
        torch, model, device = _dreamsim_model()
        pixels = torch.tensor(canvas, device=device).permute(2, 0, 1)[None] / 255
        # The paper resizes without antialiasing, unlike the package's own preprocessing.
        square = torch.nn.functional.interpolate(pixels, (224, 224), mode="bicubic")
        return unit(model.embed(square)[0].detach().cpu().numpy())


@cache
def _dreamsim_model() -> tuple[Any, Any, str]:
    package, torch = (require(name, "dreamsim", "embedder dreamsim") for name in ("dreamsim", "torch"))
    folder, device = user_cache_path("ralf-jax") / "dreamsim", "cuda" if torch.cuda.is_available() else "cpu"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with redirect_stdout(sys.stderr):
            model, _ = package.dreamsim(pretrained=True, device=device, cache_dir=str(folder))
    except OSError as error:
        raise InputError(
            f"{folder}: DreamSim's weights cannot be had ({error}); copy this folder from a machine that "
            "has run DreamSim, or choose another --embedder"
        ) from error
    return torch, model, device


def _lpips(canvas: Canvas, saliency: Saliency) -> Key:
    """LPIPS is a squared distance between weighted features, so one search can stand for all the pairs."""
    small = np.asarray(Image.fromarray(canvas).resize((LPIPS_SIDE,) * 2, Image.Resampling.BICUBIC))
    with _ONE_AT_A_TIME:
        torch, model = _lpips_model()
        layers = model.net(model.scaling_layer(torch.tensor(small).permute(2, 0, 1)[None] / 127.5 - 1))
    parts, bound = [], 0.0
    for layer, linear in zip(layers, model.lins, strict=True):
        features, weights = layer[0].flatten(1).numpy(), linear.model[-1].weight.numpy().reshape(-1, 1)
        features = features / (np.linalg.norm(features, axis=0) + 1e-10)
        parts.append((features * np.sqrt(weights / features.shape[1])).ravel())
        bound += weights.max()
    values = np.concatenate(parts)
    # Summing with random signs keeps distances in an eighth of the room. This generator's stream is frozen.
    signs = np.random.RandomState(0).choice((-1, 1), len(values))
    folded = np.bincount(np.arange(len(values)) % _LPIPS_WIDTH, values * signs)
    # One more value makes all keys as long as each other, so that the inner product ranks by distance.
    return unit(np.append(folded, np.sqrt(np.maximum(bound - folded @ folded, 0))))


@cache
def _lpips_model() -> tuple[Any, Any]:
    package, torch = (require(name, "lpips", "embedder lpips") for name in ("lpips", "torch"))
    try:
        with redirect_stdout(sys.stderr):
            return torch, package.LPIPS(net="alex", verbose=False).requires_grad_(False)
    except OSError as error:
        raise InputError(f"embedder lpips: torchvision's AlexNet weights cannot be had ({error})") from error


def _clip(canvas: Canvas, saliency: Saliency) -> Key:
    return unit(graphs.clip(Image.fromarray(canvas)))


def _saliency(canvas: Canvas, saliency: Saliency) -> Key:
    """The paper's ablation: 16 x 16 samples from -1 to 1, whose length is left as it is."""
    rows, columns = (np.arange(16) * side // 16 for side in saliency.shape)
    return (saliency[np.ix_(rows, columns)].ravel() / 127.5 - 1) / 16


def _random(canvas: Canvas, saliency: Saliency) -> Key:
    """Seeded by the pixels, so a canvas keeps its neighbours from one run to the next."""
    seed = np.frombuffer(hashlib.sha256(canvas.tobytes()).digest(), "<u4")
    return unit(np.random.RandomState(seed).standard_normal(64))


EMBEDDERS: dict[str, Callable[[Canvas, Saliency], Key]] = {
    "dreamsim": _dreamsim,
    "clip": _clip,
    "lpips": _lpips,
    "saliency": _saliency,
    "random": _random,
}
