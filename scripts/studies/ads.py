"""Makes the best ad for every brief on every photo at seven sizes, and judges each.

python -m scripts.studies.ads --briefs DIR --photos DIR --out DIR [--part 1/2] [--sample 200]
python -m scripts.studies.ads --out DIR                       # only sums up what is there

--photos holds photos, or images/ with true masks/. Each ad is saved as BRIEF--SIZE--PHOTO.png and .json, with
its verdict in the JSON. A rerun makes only what is missing, so give each model a folder of its own.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

import ralf_jax
from ralf_jax.files.folders import write_file
from ralf_jax.poster.design import Design
from ralf_jax.poster.designer import Designer
from ralf_jax.poster.view import View
from ralf_jax.render.scene import Picture
from ralf_jax.sources.photos import find_photos
from ralf_jax.sources.pictures import find_maps, read_map
from scripts.studies.ad_rules import RULES, broken_rules, subject_shares

OWN = "own"
SIZES = OWN, "story", "square", "landscape", "300x250", "160x600", "728x90"

_IN_FRAME, _COVERED = 0.95, 0.05  # of the subject


class Ad(NamedTuple):
    photo: Path
    brief: Path
    size: str

    @property
    def name(self) -> str:
        return f"{self.brief.stem}--{self.size}--{self.photo.stem}"


def grid(args: argparse.Namespace) -> list[Ad]:
    """Photo by photo, so that each is looked at once."""
    photos = find_photos(args.photos / "images" if (args.photos / "images").is_dir() else args.photos)
    briefs = sorted(args.briefs.glob("*.json")) if args.briefs.is_dir() else [args.briefs]
    ads = [Ad(*each) for each in product(photos, briefs, args.sizes)]
    if args.sample:
        ads = sorted(random.Random(0).sample(ads, min(args.sample, len(ads))))
    part, parts = map(int, args.part.split("/"))
    own = set(photos[part - 1 :: parts])
    return [ad for ad in ads if ad.photo in own]


def make(designer: Designer, view: View, ad: Ad, args: argparse.Namespace) -> None:
    result: dict[str, Any] = {"photo": ad.photo.stem, "brief": ad.brief.stem, "size": ad.size}
    try:
        fitted = designer.fit(view, None if ad.size == OWN else ad.size, ad.brief)
        designs = designer.lay_out(fitted, ad.brief, args.n, args.seed, args.candidates)
    except ralf_jax.InputError as error:
        result["refused"] = str(error)
    else:
        layouts = [design.to_dict() for design in designs]
        result |= {"broken": judge(json.loads(ad.brief.read_bytes()), designs[0]), "layouts": layouts}
        if (args.photos / "masks").is_dir():
            mask = np.asarray(read_map(*find_maps(args.photos / "masks", [ad.photo.name]))) > 127
            if mask.any():
                result["in_frame"], result["covered"] = subject_shares(layouts[0], designs[0].size, mask)
        write_file(args.out / f"{ad.name}.png", designs[0].to_png())
    write_file(args.out / f"{ad.name}.json", json.dumps(result, indent=1).encode())


def judge(brief: Any, design: Design) -> dict[str, str]:
    """A logo can be drawn smaller than its box, so its size is taken from the picture."""
    logos = [
        mark.box[2:] for layer in design.poster.layers for mark in layer.marks if isinstance(mark, Picture)
    ]
    return broken_rules(brief if isinstance(brief, list) else brief["elements"], design.to_dict(), logos)


def summary(results: Sequence[dict[str, Any]]) -> dict[str, Any]:
    made = [result for result in results if "layouts" in result]
    masked = [result for result in made if "in_frame" in result]
    whole = [result for result in masked if result["in_frame"] >= _IN_FRAME]
    broken = Counter(rule for result in made for rule in result["broken"])
    return {
        "ads": len(results),
        "refused": len(results) - len(made),
        "keep_every_rule": len([result for result in made if not result["broken"]]),
        "broken": {rule: broken[rule] for rule in RULES if broken[rule]},
        "with_warnings": len([result for result in made if result["layouts"][0]["warnings"]]),
        "with_a_subject": len(masked),
        "in_frame": len(whole),
        "in_frame_and_clear": len([result for result in whole if result["covered"] < _COVERED]),
    }


def report(folder: Path) -> None:
    results = {file.stem: json.loads(file.read_bytes()) for file in sorted(folder.glob("*--*.json"))}
    for name, result in results.items():
        if fault := result.get("refused") or result["broken"]:
            print(f"{name}: {fault}")
    for field in ("brief", "size"):
        for value in sorted({result[field] for result in results.values()}):
            print(value, json.dumps(summary([each for each in results.values() if each[field] == value])))
    print("all", json.dumps(summary(list(results.values()))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--briefs", type=Path, help="a folder of briefs, or one")
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--sizes", nargs="+", default=SIZES)
    parser.add_argument("--part", default="1/1", help="2/3 is every third photo, from the second")
    parser.add_argument("--sample", type=int, help="only so many of the grid, at random")
    parser.add_argument("-n", type=int, default=1, help="styles that the best is chosen among")
    parser.add_argument("--candidates", type=int, default=32)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if bool(args.briefs) != bool(args.photos):
        parser.error("give both --briefs and --photos, or neither")
    if args.briefs:
        args.out.mkdir(parents=True, exist_ok=True)
        designer = ralf_jax.load(args.model)
        look = lru_cache(1)(designer.look)
        for ad in tqdm(
            [ad for ad in grid(args) if not (args.out / f"{ad.name}.json").exists()], disable=None
        ):
            make(designer, look(ad.photo), ad, args)
    report(args.out)


if __name__ == "__main__":
    main()
