"""How closely the starter's ads follow a library in a style that it was not trained on.

    python -m scripts.studies.house_style PHOTOS CANVASES --briefs DIR --work DIR

Each library has 60 posters on PHOTOS, drawn here by rules that share nothing with the starter's teacher. The
briefs take turns over CANVASES, and the best ad for each is judged.
"""

import argparse
import json
from itertools import cycle
from pathlib import Path

import numpy as np
from tqdm import tqdm

import ralf_jax
from ralf_jax.cli.main import main as ralf
from ralf_jax.layout.element import ALONG
from ralf_jax.poster.design import Design
from ralf_jax.render.sheet import contact_sheet
from ralf_jax.sources.photos import find_photos, read_photo

POSTERS, SIZES = 60, ("square", "story")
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
    return [*texts, ("underlay", panel)] if underlaid else texts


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
    if not (work / style).exists():
        ralf(["library", "build", str(file), "--no-erase", "--out", str(work / style)])
    return work / style


def traits(design: Design) -> tuple[str | None, bool]:
    """The headline's alignment, and whether the middle of the words is in the upper half."""
    texts = [each for each in design.elements if each.content.text and each.content.role != "badge"]
    middle = np.average([(e.box.top + e.box.bottom) / 2 for e in texts], weights=[e.box.area for e in texts])
    headline = next(each for each in texts if each.content.role == "headline")
    return headline.content.align, bool(middle < design.size[1] / 2)


def measure(style: str, library: Path, args: argparse.Namespace) -> dict[str, dict[str, float]]:
    designer, (edge, _, high) = ralf_jax.load(args.model, library), STYLES[style]
    best: dict[str, list[Design]] = {size: [] for size in SIZES}
    briefs = cycle(sorted(args.briefs.glob("*.json")))
    for file in tqdm(find_photos(args.canvases), style, leave=False, disable=None):
        view, brief = designer.look(file), next(briefs)
        for size, designs in best.items():
            fitted = designer.fit(view, size, brief)
            designs.append(designer.lay_out(fitted, brief, candidates=args.candidates)[0])
    figures = {}
    for size, designs in best.items():
        contact_sheet([each.to_image() for each in designs], 9, 180).save(args.work / f"{style}-{size}.png")
        followed = [(align == list(ALONG)[edge], is_high == high) for align, is_high in map(traits, designs)]
        figures[size] = dict(zip(("alignment", "side"), np.mean(followed, 0).round(3).tolist(), strict=True))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("canvases", type=Path)
    parser.add_argument("--briefs", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--candidates", type=int, default=32)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for style in STYLES:
        print(style, measure(style, build(style, find_photos(args.photos), args.work), args), flush=True)


if __name__ == "__main__":
    main()
