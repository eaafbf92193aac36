"""How closely the starter follows a library in a style that it was not trained on.

    python -m scripts.studies.house_style PHOTOS CANVASES --work DIR   # CANVASES has images/ and masks/

Each library has 60 posters on the photos, drawn here by rules that share nothing with the starter's teacher.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from jaxtyping import Float
from tqdm import tqdm

import ralf_jax
from ralf_jax.cli.main import main as ralf
from ralf_jax.evaluation.box_metrics import has_label
from ralf_jax.evaluation.canvas_metrics import canvas_scores
from ralf_jax.layout.boxes import to_edges
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.render.sheet import contact_sheet
from ralf_jax.sources.photos import find_photos, read_photo
from ralf_jax.vision.perception import CANVAS_SIZE, squash
from scripts.studies.starter import layout_of, with_masks

POSTERS = 60
# Which edge the lines share, whether they have an underlay, and whether they sit high up.
STYLES = {"left-high-bare": (0, False, True), "centred-low-underlaid": (1, True, False)}


def draw(style: str, rng: np.random.Generator) -> list[tuple[str, list[float]]]:
    """Labels, with left, top, width and height in fractions."""
    edge, underlaid, high = STYLES[style]
    count = rng.integers(2, 5)
    widths = np.r_[rng.uniform(0.45, 0.7), rng.uniform(0.2, 0.42, count - 1)]
    heights = np.r_[rng.uniform(0.07, 0.11), rng.uniform(0.03, 0.05, count - 1)]
    tops = np.r_[0, np.cumsum(heights + 0.015)]
    tops += rng.uniform(0.05, 0.12) if high else rng.uniform(0.86, 0.93) - tops[-1]
    lefts = 0.5 - widths / 2 if edge else np.full(count, rng.uniform(0.05, 0.09))
    texts = [("text", box) for box in np.stack([lefts, tops[:-1], widths, heights], 1).tolist()]
    panel = [lefts[0] - 0.04, tops[0] - 0.025, widths[0] + 0.08, tops[-1] - tops[0] + 0.035]
    return texts + [("underlay", panel)] * underlaid


def build(style: str, photos: list[Path], work: Path) -> Path:
    rng, names = np.random.default_rng(list(STYLES).index(style)), ["text", "underlay"]
    images, annotations = [], []
    for number, index in enumerate(rng.choice(len(photos), POSTERS, replace=False)):
        size = np.tile(read_photo(photos[index]).image.size, 2)
        images.append({"id": number, "file_name": str(photos[index].resolve())})
        for label, box in draw(style, rng):
            annotations.append(
                {"image_id": number, "category_id": names.index(label), "bbox": list(size * box)}
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(names)]
    file = work / f"{style}.json"
    file.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    ralf(["library", "build", str(file), "--no-erase", "--out", str(work / style)])
    return work / style


def traits(layout: Layout, labels: tuple[str, ...]) -> tuple[int, bool, bool]:
    """As in STYLES. The edge is -1 unless most texts share it with another, and it is the closest shared."""
    boxes = layout.boxes[has_label(layout, labels, "text")]
    lines: Float[np.ndarray, "n 3"] = np.stack([to_edges(boxes)[:, 0], boxes[:, 0], to_edges(boxes)[:, 2]], 1)
    nearest = (abs(lines[:, None] - lines) + np.eye(len(lines))[..., None]).min(1, initial=1)
    shared = (nearest < 0.01).mean(0)
    edge = int(np.lexsort((nearest.mean(0), -shared))[0]) if shared.max() > 0.5 else -1
    high = np.average(boxes[:, 1], weights=boxes[:, 2:].prod(1)) < 0.5
    return edge, bool(has_label(layout, labels, "underlay").any()), bool(high)


def measure(style: str, library: Path, args: argparse.Namespace) -> dict[str, float]:
    designer, found, occlusions, best = ralf_jax.load(args.model, library), [], [], []
    labels, references = designer.model.labels, designer.library
    for file, mask in tqdm(list(zip(*with_masks(args.canvases), strict=True)), style, leave=False):
        designs = designer.generate(file, candidates=args.candidates)
        layouts = [layout_of(designer, design) for design in designs]
        found += [traits(layout, labels) for layout in layouts]
        copied = references.layouts.take(references.ids.index(designs[0].references[0]))
        canvas, subject = squash(designs[0].photo, CANVAS_SIZE), squash(mask, CANVAS_SIZE)
        occlusions.append(
            [
                canvas_scores(canvas, subject, stack(each), labels)["occ"].mean()
                for each in (layouts, [copied])
            ]
        )
        best.append(designs[0].to_image())
    contact_sheet(best, 11, 180).save(args.work / f"{style}.png")
    own, copy = np.mean(occlusions, 0)
    shares = dict(
        zip(("alignment", "underlays", "half"), (np.array(found) == STYLES[style]).mean(0), strict=True)
    )
    return {**shares, "occlusion": own, "copying": copy, "ratio": own / copy}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("canvases", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--candidates", type=int, default=32)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for style in STYLES:
        figures = measure(style, build(style, find_photos(args.photos), args.work), args)
        print(style, {name: round(float(value), 3) for name, value in figures.items()}, flush=True)


if __name__ == "__main__":
    main()
