"""How strongly models are drawn to an erased patch.

    python -m scripts.studies.erasure_pull VALIDATION_COCO_FILE WORKDIR...

Each poster is shown twice: with its own boxes erased, and with one more patch erased where nothing ever was.
The pull is how much more of that patch the layouts cover the second time. A model that ignores erasing has 1.
"""

import argparse
import json
from pathlib import Path

import jax
import numpy as np
from tqdm import tqdm

from ralf_jax.decoding.rules import rules_of
from ralf_jax.decoding.sampler import Sampling
from ralf_jax.evaluation.canvas_metrics import rasterise
from ralf_jax.evaluation.sampling import to_layouts
from ralf_jax.generators.model import Model
from ralf_jax.layout.boxes import BoxMeans
from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import stack
from ralf_jax.models.inputs import Inputs
from ralf_jax.retrieval.library import Library
from ralf_jax.sources.coco import read_coco
from ralf_jax.sources.photos import read_photo
from ralf_jax.training.workdir import Workdir
from ralf_jax.vision.erasing import erase, erasing_mask
from ralf_jax.vision.perception import Percept, image_inputs

SAMPLES = 16


def coverage(model: Model, library: Library, percept: Percept, aspect: float, seed: int) -> BoxMeans:
    """How often each place lies under an element."""
    rows, condition = (
        library.search(percept.key[None], model.config.neighbours),
        Condition.blank(model.config.slots, aspect),
    )
    images = stack([image_inputs(percept, model.config.image)])
    inputs = Inputs(images, model.neighbours(library.layouts, rows), rows >= 0, stack([condition]))
    keys = jax.random.split(jax.random.key(seed), (1, SAMPLES))
    samples = model.sample(inputs, stack([rules_of(condition)]), keys, Sampling())
    layouts = to_layouts(samples.labels[0], samples.boxes[0])
    return BoxMeans(rasterise(layouts, layouts.present, (128, 128)).mean(0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("posters", type=Path)
    parser.add_argument("runs", type=Path, nargs="+")
    args = parser.parse_args()
    runs = [(Workdir(path).model()[0], Library.load(Workdir(path).library)) for path in args.runs]
    posters, rng = (
        [p for p in read_coco(args.posters).posters if p.labels and p.size],
        np.random.default_rng(0),
    )
    edges = [
        np.hstack([p.boxes[:, :2], p.boxes[:, :2] + p.boxes[:, 2:]]) / np.tile(p.size, 2) for p in posters
    ]

    covered = []  # [poster, run, without or with the patch]
    for seed, (poster, own) in enumerate(zip(tqdm(posters), edges, strict=True)):
        image = read_photo(poster.image).image
        others = rng.permutation(np.concatenate(edges))
        free = others[BoxMeans(erasing_mask(image.size, own))(others) == 0]
        if len(free):
            percepts = [
                runs[0][0].perception(erase(image, boxes)) for boxes in (own, np.vstack([own, free[:1]]))
            ]
            aspect = image.width / image.height
            covered.append(
                [[coverage(*run, each, aspect, seed)(free[0]) for each in percepts] for run in runs]
            )
    means = np.mean(covered, 0)
    resampled = np.array(covered)[rng.integers(len(covered), size=(1000, len(covered)))].mean(1)
    intervals = np.percentile(resampled[..., 1] / resampled[..., 0], (2.5, 97.5), 0).T
    for path, (before, after), interval in zip(args.runs, means, intervals, strict=True):
        figures = {"posters": len(covered), "intact": before, "erased": after, "pull": after / before}
        print(path, json.dumps({**figures, "95% interval": interval.tolist()}))


if __name__ == "__main__":
    main()
