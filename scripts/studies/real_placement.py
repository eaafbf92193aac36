"""How near a model comes to designers' own placements, on real layouts that the starter never trained on.

python -m scripts.studies.real_placement PHOTOS REAL_LAYOUTS.jsonl... [--model DIR]

A photo is set into each layout as for training, and the model is given its blocks' sizes. This reports the
negative log likelihood of a block's centre, and the mean IoU of sampled blocks with the designer's.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

import jax
import numpy as np
from tqdm import tqdm

import ralf_jax
from ralf_jax.data.tasks import pose
from ralf_jax.decoding.rules import PAPER_CANVAS, rules_of
from ralf_jax.generators.interface import Batch
from ralf_jax.generators.ralf import RalfGenerator
from ralf_jax.layout.boxes import area, intersection, to_edges
from ralf_jax.layout.layouts import stack
from ralf_jax.layout.tokens import ATTRIBUTES
from ralf_jax.models.inputs import Inputs
from ralf_jax.poster.designer import Designer
from ralf_jax.poster.references import retrieve
from ralf_jax.poster.search import ATTEMPTS
from ralf_jax.poster.view import View
from ralf_jax.sources.photos import find_photos
from ralf_jax.sources.real_layouts import RealLayout, is_held_out, read_real_layouts
from ralf_jax.starter.real import real_size, restaged
from ralf_jax.starter.teacher import LABELS
from ralf_jax.vision.perception import image_inputs

_SAMPLES, _PHOTOS_EACH = 4, 4
_CENTRE = slice(3, 5)  # of an element's tokens


def batches(designer: Designer, layouts: Sequence[RealLayout], views: Sequence[View]) -> Iterator[Batch]:
    model, turns = designer.model, cycle(views)
    for number, layout in enumerate(layouts):
        percept, (blocks, _), _ = restaged(
            layout, [next(turns) for _ in range(_PHOTOS_EACH)], model.config.slots
        )
        condition, target = pose("sizes", blocks, LABELS, layout.aspect, False, np.random.default_rng(number))
        view = View.of(views[0].image.resize(real_size(layout)[:2]), percept)
        found = retrieve(model, designer.library, view, in_blocks=True, mirrored=False)
        inputs = Inputs(image_inputs(percept, model.config.image), found.features, found.present, condition)
        yield stack([Batch(inputs, target)])


def measure(designer: Designer, given: Sequence[Batch]) -> dict[str, float]:
    model, surprises, overlaps = designer.model, [], []
    assert isinstance(model.generator, RalfGenerator)
    network = model.generator.network
    forward = jax.jit(partial(network.apply, model.weights))
    for number, (inputs, target) in enumerate(tqdm(given, leave=False, disable=None)):
        tokens, present = network.vocabulary.encode(target.labels, target.boxes)[0, 1:], target.present[0]
        logits = forward(inputs._replace(condition=model.trained_on.told(inputs.condition)), target)[0]
        own = np.asarray(jax.nn.log_softmax(logits))[np.arange(len(tokens)), tokens].reshape(-1, ATTRIBUTES)
        surprises.append(-own[present, _CENTRE].sum(-1).mean())
        rules = stack([rules_of(jax.tree.map(lambda field: field[0], inputs.condition))])
        keys = jax.random.split(jax.random.key(number), (1, _SAMPLES))
        boxes = model.sample(inputs, rules, keys, ATTEMPTS[0]).boxes[0][:, present] / np.tile(PAPER_CANVAS, 2)
        edges, true = (
            np.dstack([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]]),
            to_edges(target.boxes[0, present]),
        )
        shared = intersection(edges, true)
        overlaps.append((shared / (area(edges) + area(true) - shared)).mean())
    return {"nll": round(float(np.mean(surprises)), 3), "iou": round(float(np.mean(overlaps)), 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--model", type=Path)
    args = parser.parse_args()
    designer = ralf_jax.load(args.model)
    layouts = [
        each for file in args.files for each in read_real_layouts(file, Counter()) if is_held_out(each)
    ]
    given = list(batches(designer, layouts, list(map(designer.look, find_photos(args.photos)))))
    alone = [
        Batch(
            inputs._replace(
                neighbours=0 * inputs.neighbours, has_neighbour=np.zeros_like(inputs.has_neighbour)
            ),
            target,
        )
        for inputs, target in given
    ]
    figures = {"retrieval": measure(designer, given), "no_retrieval": measure(designer, alone)}
    print(json.dumps({"layouts": len(layouts), **figures}))


if __name__ == "__main__":
    main()
