"""Measures a model as the product runs it. The figures in the starter's card come from here.

python -m scripts.studies.starter photos CANVASES [--sheets DIR]   # a folder with images/ and masks/
python -m scripts.studies.starter saliency ECSSD                   # likewise
python -m scripts.studies.starter refinement DATA_SET              # of generated posters
python -m scripts.studies.starter briefs [--count 1000]
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

import ralf_jax
from ralf_jax.data.dataset import Split
from ralf_jax.data.tasks import NOISE
from ralf_jax.evaluation.box_metrics import alignment_error, box_scores, has_label
from ralf_jax.evaluation.canvas_metrics import rasterise
from ralf_jax.evaluation.scoring import defined_mean
from ralf_jax.layout.boxes import from_edges, to_edges
from ralf_jax.layout.element import UNDERLAY
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.poster.brief import load_brief
from ralf_jax.poster.brief.resolve import resolve
from ralf_jax.poster.check import violations
from ralf_jax.poster.design import Design
from ralf_jax.poster.designer import Designer
from ralf_jax.render.sheet import contact_sheet
from ralf_jax.sources.photos import find_photos, read_photo
from ralf_jax.sources.pictures import find_maps, read_map
from ralf_jax.sources.synthetic.scenes import draw_scene
from ralf_jax.vision.perception import CANVAS_SIZE, squash
from scripts.studies.random_briefs import random_brief

Figures = dict[str, object]


def photos(designer: Designer, args: argparse.Namespace) -> Figures:
    files, masks = with_masks(args.data)
    maps = np.stack([squash(mask, CANVAS_SIZE) / 255 for mask in masks])
    ranked = [designer.generate(file, n=1) for file in tqdm(files, "ranked")]
    unranked = [designer.generate(file, n=10, candidates=1) for file in tqdm(files, "unranked")]
    if args.sheets:
        args.sheets.mkdir(parents=True, exist_ok=True)
        posters = [designer.generate(file, args.brief, n=1) for file in tqdm(files, "posters")]
        for name, results in {"wireframes": ranked, "posters": posters}.items():
            contact_sheet([each[0].to_image() for each in results], 9, 300).save(args.sheets / f"{name}.png")
    return {"ranked": _on_masks(designer, ranked, maps), "unranked": _on_masks(designer, unranked, maps)}


def _on_masks(designer: Designer, results: list[list[Design]], maps: np.ndarray) -> Figures:
    labels = designer.model.labels
    layouts = stack([layout_of(designer, design) for designs in results for design in designs])
    own = np.array([index for index, designs in enumerate(results) for _ in designs])[:, None] == range(
        len(maps)
    )
    unions = rasterise(layouts, layouts.present, maps.shape[1:]).reshape(len(own), -1).astype(np.float32)
    occlusion = unions @ maps.reshape(len(maps), -1).T / unions.sum(1, keepdims=True)
    scores, edges = box_scores(layouts, labels), to_edges(layouts.boxes)
    return {
        "occlusion": occlusion[own].mean(),
        "occlusion_ratio": occlusion[own].mean() / occlusion[~own].mean(),
        "coverage": unions.mean(),
        "elements": layouts.present.sum(1).mean(),
        "boxes_off_canvas": ((edges < -1e-6) | (edges > 1 + 1e-6)).any(-1).sum(),
        "overlay": defined_mean(scores["overlay"]),
        "und_strict": defined_mean(scores["und_strict"]),
        "with_underlay": has_label(layouts, labels, UNDERLAY).any(1).mean(),
    }


def saliency(designer: Designer, args: argparse.Namespace) -> Figures:
    scores = []
    for file, mask in tqdm(list(zip(*with_masks(args.data), strict=True))):
        predicted = Image.fromarray(designer.model.perception(read_photo(file).image).saliency)
        found, truth = (
            np.asarray(predicted.resize(mask.size, Image.Resampling.BILINEAR)) > 127,
            np.asarray(mask) > 127,
        )
        scores.append((found & truth).sum() / (found | truth).sum())
    return {"photos": len(scores), "mean_iou": np.mean(scores)}


def refinement(designer: Designer, args: argparse.Namespace) -> Figures:
    """Held-out layouts, disturbed and then given back as rough boxes."""
    split, rng = Split(args.data, "val"), np.random.default_rng(0)
    stages: dict[str, list[Layout]] = {
        "true": [],
        "disturbed": [],
        "before_snapping": [],
        "after_snapping": [],
    }
    for record in tqdm(range(min(len(split), args.count))):
        layout, size = split.layouts.take(split.starts[record]), 2 * split.sizes[record]
        noisy = (layout.boxes + rng.normal(0, NOISE, layout.boxes.shape)).clip(0.004, 1) * layout.present[
            :, None
        ]
        edges = to_edges(noisy[layout.present]) * np.tile(size, 2)
        rough = np.concatenate([edges[:, :2], edges[:, 2:] - edges[:, :2]], -1).tolist()
        brief = [
            {"label": split.labels[label], "near": box}
            for label, box in zip(layout.labels, rough, strict=False)
        ]
        photo = Image.fromarray(split.percept(record).canvas).resize(size.tolist())
        try:
            results = [
                designer.generate(photo, brief, n=1, candidates=1, snap=snap)[0] for snap in (False, True)
            ]
        except ralf_jax.InputError:
            continue
        found = layout, layout._replace(boxes=noisy), *(layout_of(designer, design) for design in results)
        for layouts, each in zip(stages.values(), found, strict=True):
            layouts.append(each)
    errors = {name: alignment_error(stack(layouts)) for name, layouts in stages.items()}
    aligned = errors["true"] < 1e-4  # every element shared an edge or a centre to begin with
    return {
        "tried": min(len(split), args.count),
        "all": {"layouts": len(aligned), **{name: each.mean() for name, each in errors.items()}},
        "aligned": {
            "layouts": aligned.sum(),
            **{name: each[aligned].mean() for name, each in errors.items()},
        },
    }


def briefs(designer: Designer, args: argparse.Namespace) -> Figures:
    rng, counts = np.random.default_rng(args.seed), Counter({"met": 0, "violated": 0, "refused": 0})
    with tempfile.TemporaryDirectory() as folder:
        logos = [(Path(folder, f"{aspect}.png"), aspect) for aspect in (1, 2.5, 4)]
        for file, aspect in logos:
            Image.new("RGB", (round(40 * aspect), 40), "navy").save(file)
        for index in tqdm(range(args.count)):
            width, height, brief, _ = random_brief(rng, logos)
            spec = resolve(
                load_brief(brief), width, height, designer.model.labels, designer.model.config.slots
            )
            try:
                designs = designer.generate(
                    draw_scene([], [], rng).photo.image.resize((width, height)), brief
                )
            except ralf_jax.InputError as error:
                tqdm.write(f"{index}: {error}")
                counts["refused"] += 1
                continue
            places = {part.id: place for place, part in enumerate(spec.parts)}
            ordered = (sorted(d.elements, key=lambda e: places.get(e.id, len(places))) for d in designs)
            counts["violated" if any(violations(spec, elements) for elements in ordered) else "met"] += 1
    return dict(counts)


def with_masks(folder: Path) -> tuple[list[Path], list[Image.Image]]:
    files = find_photos(folder / "images")
    return files, [read_map(file) for file in find_maps(folder / "masks", [file.name for file in files])]


def layout_of(designer: Designer, design: Design) -> Layout:
    edges = np.array([e.box.edges for e in design.elements])
    labels = [designer.model.labels.index(element.label) for element in design.elements]
    return Layout.of(
        labels, from_edges(edges / np.tile(design.photo.size, 2)), slots=designer.model.config.slots
    )


def main() -> None:
    measures = {measure.__name__: measure for measure in (photos, saliency, refinement, briefs)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--sheets", type=Path, help="photos: a folder for contact sheets")
    parser.add_argument("--brief", type=Path, default=Path(__file__).parents[2] / "examples/sale.json")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.measure != "briefs" and not args.data:
        parser.error(f"{args.measure} needs a folder")
    figures = measures[args.measure](ralf_jax.load(args.model), args)
    print(json.dumps(figures, indent=1, default=lambda number: round(number.item(), 5)))


if __name__ == "__main__":
    main()
