"""Rebuilds the starter, in about an hour on two cores. Run it again after a stop, and it picks up.

    python -m scripts.build_starter PHOTOS CUTOUTS --work runs/starter [--heads]

--heads first fits the saliency head and the patch components again. That changes what every record holds,
so give `Perception`'s defaults new names before you release the result.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import save_file
from tqdm import tqdm

from ralf_jax.generators.model import STARTER
from ralf_jax.sources.photos import find_photos, read_photo
from ralf_jax.sources.synthetic.scenes import draw_scene
from ralf_jax.training.export import export
from ralf_jax.vision.heads import fit_heads
from ralf_jax.vision.perception import HEADS_FILE, dinov2_tokens, squash
from ralf_jax.vision.saliency import Patches
from scripts.stages import Stage

PASTED_SCENES = 250


def _patches(image: Image.Image) -> Patches:
    return Patches(dinov2_tokens(squash(image, (224, 224))))


def _pasted(photos: Sequence[Path], cutouts: Sequence[Path]) -> Iterator[tuple[Patches, np.ndarray]]:
    rng = np.random.default_rng(0)
    while True:
        photo = draw_scene(photos, cutouts, rng).photo
        if photo.mask:
            yield _patches(photo.image), np.asarray(photo.mask.resize((16, 16), Image.Resampling.BOX)) / 255


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("cutouts", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--heads", action="store_true")
    args = parser.parse_args()

    if args.heads:
        photos, cutouts = find_photos(args.photos), find_photos(args.cutouts)
        seen = (_patches(read_photo(file).image) for file in tqdm(photos, "fitting the heads"))
        save_file(fit_heads(seen, islice(_pasted(photos, cutouts), PASTED_SCENES)), HEADS_FILE)
    words = ["data", "build", "synthetic", "--from", args.photos, args.cutouts, "--canvases", "5000"]
    code = ["data_builders/synthetic.py", str(HEADS_FILE)]
    data = Stage(args.work, "data", [*words, "--layouts", "40", "--out"], code)
    words = ["train", "--config", "small", "--config.data.path", data, "--workdir"]
    run = Stage(args.work, "run", words, ["configs/small.py", "ralf_jax/training/loop.py"])
    for stage in run.with_needs():
        stage.run()
    print(f"{STARTER}: the model at step {export(str(run.path), STARTER, stablehlo=False)}")


if __name__ == "__main__":
    main()
