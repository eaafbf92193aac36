"""Fits the principal components of DINOv2's patches, which are what a model reads of a photo.

    python -m scripts.starter.patch_components DATA --work runs/components

Every model and data set depends on the shipped ralf_jax/vision/dinov2_components.safetensors. To replace
it, give `Perception.features` a new name. Run this again after a stop, and it picks up.
"""

import argparse
from pathlib import Path

import numpy as np
from jaxtyping import Float
from tqdm import tqdm

from ralf_jax.files.folders import read_arrays, write_arrays
from ralf_jax.vision import vit
from ralf_jax.vision.perception import PATCH_CHANNELS, dinov2_tokens, squash
from scripts.starter.pictures import on_grey, training_pictures


def moments(patches: Float[np.ndarray, "n width"]) -> Float[np.ndarray, "width+1 width+1"]:
    """Sums of products. The last row holds the plain sums and the count."""
    rows = np.column_stack([patches, np.ones(len(patches))])
    return rows.T @ rows


def components(sums: Float[np.ndarray, "width+1 width+1"]) -> dict[str, np.ndarray]:
    """Scaled so that each has a variance of one."""
    mean = sums[-1, :-1] / sums[-1, -1]
    variances, axes = np.linalg.eigh(sums[:-1, :-1] / sums[-1, -1] - np.outer(mean, mean))
    largest = (axes / np.sqrt(variances.clip(1e-6)))[:, : -PATCH_CHANNELS - 1 : -1]
    return {"mean": mean.astype(np.float32), "components": largest.astype(np.float32)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    args = parser.parse_args()

    files = [file for name, file in training_pictures(args.data).items() if name.startswith("photos-")]
    checkpoint, out = args.work / "moments.safetensors", args.work / "components.safetensors"
    sums = read_arrays(checkpoint)["sums"] if checkpoint.exists() else moments(np.zeros((0, vit.WIDTH)))
    done = round(sums[-1, -1]) // vit.GRID**2
    for file in tqdm(files[done:], "looking", len(files), initial=done):
        tokens = dinov2_tokens(squash(on_grey(file), (vit.SIDE, vit.SIDE)))
        sums = sums + moments(np.asarray(tokens.patches[0]))
        write_arrays(checkpoint, {"sums": sums})
    write_arrays(out, components(sums))
    print(out)


if __name__ == "__main__":
    main()
