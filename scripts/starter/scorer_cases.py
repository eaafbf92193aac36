"""Draws rival posters on training photos, to be graded for the fit of the scorer's weights.

python -m scripts.starter.scorer_cases DATA --out DIR [--first 0] [--sheets 30]

Each row of a sheet is one case, after its photo. Write a digit for each poster into the `grades` of
DIR/cases.jsonl: 3 is good, 2 could be sent out, 1 could not, and 0 is spoilt. Then add those lines to
scorer_cases.jsonl.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from jaxtyping import Float
from PIL import Image, ImageDraw, ImageOps
from tqdm import trange

import ralf_jax
from ralf_jax.layout.boxes import from_edges
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.poster.brief import load_brief
from ralf_jax.poster.candidate import Candidate
from ralf_jax.poster.design import Design
from ralf_jax.poster.designer import Designer
from ralf_jax.poster.scoring.precedent import Precedent
from ralf_jax.poster.scoring.scorer import Scorer, cost, count_patches, weights
from scripts.starter.logos import draw_logo
from scripts.starter.pictures import outline, training_pictures

BRIEFS = json.loads(Path(__file__).with_name("scorer_briefs.json").read_bytes())
EXAMPLES = Path(__file__).parents[2] / "examples"
LOGOS = "logo.svg", "wordmark-on-light.svg", "wordmark-on-dark.svg"
# Each size with the cell that shows it, and the cases across and down a sheet.
SHEETS = {
    "story": ((170, 300), 2, 2),
    "square": ((270, 270), 1, 4),
    None: ((290, 250), 1, 4),
    "300x250": ((300, 250), 1, 4),
    "landscape": ((380, 200), 1, 4),
    "160x600": ((136, 510), 2, 2),
    "728x90": ((728, 90), 1, 6),
    "600x860": ((185, 265), 2, 2),
}

_RIVALS, _CANDIDATES = 4, 32
_DOUBT = 0.7  # the spread of the log of each weight, under which a rival is the best
_AGAINST_A_PANEL = 8  # for one rival, so that full-bleed photos are graded where they are doubtful too
_FOR_A_FADE = 2  # likewise, for another
_SEEN = 4  # the cost of being like an earlier rival
_FOLDERS = {"photos": 0.62, "products-studio": 0.14, "products-outdoor": 0.14, "products-clothing": 0.1}
_OPTIONAL = ("kicker", "subhead", "body", "badge"), ("kicker", "body"), ("kicker",)
_WITH_A_LOGO, _WITH_A_BRAND, _DRAWN_LOGOS = 0.85, 0.2, 0.7  # of the cases
_BRANDS = (
    ["#12263a", "#f4a259"],
    ["#b3192b", "#fff4e6"],
    ["#1f4d3a", "#f3eee2", "#d9a441"],
    ["#4b2a99", "#ffd23f"],
)
_SOURCE = 64  # pixels across the photo as it came


def draw_case(
    designer: Designer, photo: Path, size: str | None, seed: int, folder: Path
) -> tuple[list[Design], list[dict]]:
    rng = np.random.default_rng(seed)
    texts = BRIEFS[rng.integers(len(BRIEFS))] if size or rng.random() < 0.6 else {}
    optional = _OPTIONAL[rng.integers(len(_OPTIONAL))]
    elements = [{"role": role, "text": text, "optional": role in optional} for role, text in texts.items()]
    logo = (
        draw_logo(folder / "logo.png", rng) if rng.random() < _DRAWN_LOGOS else EXAMPLES / rng.choice(LOGOS)
    )
    logos = [{"role": "logo", "image": str(logo)}] if rng.random() < _WITH_A_LOGO else []
    brand = {"palette": _BRANDS[rng.integers(len(_BRANDS))]} if rng.random() < _WITH_A_BRAND else {}
    brief = load_brief({"elements": logos + elements} | brand if texts else None)
    view = replace(designer.fit(designer.look(photo), size, brief), colors=brief.palette)
    rivals: list[tuple[Candidate, dict[str, float]]] = []
    bolder, softer = rng.choice(_RIVALS, 2, replace=False)
    for rival in range(_RIVALS):
        doubted = {name: (weight + 0.1) * rng.lognormal(0, _DOUBT) for name, weight in weights().items()}
        doubted["panel"] += _AGAINST_A_PANEL if rival in (bolder, softer) else 0
        doubted["fade"] += _AGAINST_A_PANEL if rival == bolder else -_FOR_A_FADE if rival == softer else 0
        with patch.dict(weights(), doubted):  # they also choose the framings that are sampled on
            found, scorer, _ = designer.sample(view, brief, 1, seed + rival, _CANDIDATES)  # another style
            faults = scorer.faults(found)
            seen = [max((_sameness(each, rival) for rival, _ in rivals), default=0) for each in found]
            at = int(np.argmin(cost(faults) + _SEEN * np.array(seen)))
        rivals.append((found[at], {name: values[at] for name, values in faults.items()}))
    designs = [designer.design(view, candidate) for candidate, _ in rivals]
    return designs, [
        {
            "faults": _nonzero(own | {"patched": count_patches(design.poster)}),
            "against": [_against(designer, design, other) for other, _ in rivals],
        }
        for (_, own), design in zip(rivals, designs, strict=True)
    ]


def _sameness(a: Candidate, b: Candidate) -> float:
    """1 for the same layout, and a half for another on the same framing."""
    is_framed_alike = a.slots.framing.placement.filled == b.slots.framing.placement.filled
    is_framed_alike &= a.slots.framing.division.side == b.slots.framing.division.side
    return 1 if a.elements == b.elements else 0.5 if is_framed_alike else 0


def _against(designer: Designer, house: Design, candidate: Candidate) -> dict[str, float]:
    """A candidate's faults, were every poster in the library like `house`."""
    labels = designer.model.labels
    edges = np.divide([each.box.edges for each in house.elements], np.tile(house.size, 2))
    layout = Layout.of(
        [labels.index(each.label) for each in house.elements], from_edges(edges), slots=len(edges)
    )
    panels: Float[np.ndarray, " 1"] = np.array([1.0 if house.placement.mode == "panel" else 0.0])
    faults = Scorer(house.view, Precedent(stack([layout]), labels, panels)).faults([candidate])
    return _nonzero({name: faults[name][0] for name in faults if name.startswith("not house")})


def _nonzero(faults: dict[str, Any]) -> dict[str, float]:
    return {name: rounded for name, value in faults.items() if (rounded := round(float(value), 2))}


def _row(designs: Sequence[Design], cell: tuple[int, int], number: int) -> Image.Image:
    across = 2 if cell[0] > 4 * cell[1] else _RIVALS
    row = Image.new(
        "RGB", (across * (cell[0] + 4) + _SOURCE + 4, _RIVALS // across * (cell[1] + 4) + 8), "grey"
    )
    for at, design in enumerate(designs):
        corner = _SOURCE + 4 + at % across * (cell[0] + 4), at // across * (cell[1] + 4)
        row.paste(ImageOps.contain(design.to_image(), cell, Image.Resampling.LANCZOS), corner)
    row.paste(ImageOps.contain(designs[0].view.image, (_SOURCE, _SOURCE)), (0, 18))
    ImageDraw.Draw(row).text((1, 1), str(number), "yellow", font_size=14)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--sheets", type=int, default=30)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    photos = {name: file for name, file in training_pictures(args.data).items() if outline(file) is None}
    designer = ralf_jax.load()
    for sheet in trange(args.first, args.first + args.sheets, disable=None):
        size, (cell, across, down) = list(SHEETS.items())[sheet % len(SHEETS)]
        rows = []
        for number in range(10 * sheet, 10 * sheet + across * down):
            rng = np.random.default_rng([number, 1])
            folder = rng.choice(list(_FOLDERS), p=list(_FOLDERS.values()))
            name = str(rng.choice([each for each in photos if each.startswith(folder)]))
            designs, posters = draw_case(designer, photos[name], size, number, args.out)
            case = {"case": number, "photo": name, "size": size, "grades": "", "posters": posters}
            with (args.out / "cases.jsonl").open("a") as file:
                print(json.dumps(case, separators=(",", ":")), file=file)
            rows.append(np.asarray(_row(designs, cell, number)))
        lines = [np.hstack(rows[at : at + across]) for at in range(0, len(rows), across)]
        Image.fromarray(np.vstack(lines)).save(args.out / f"{sheet}.png")


if __name__ == "__main__":
    main()
