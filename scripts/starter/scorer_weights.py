"""Fits the scorer's weights, so that in each pair of layouts the better one costs less.

python -m scripts.starter.scorer_weights REAL_LAYOUTS.jsonl... [--write]

The pairs are of three kinds:
- Two rival posters of scorer_cases.jsonl with different grades, which are model-labelled. Of two that
  could be sent out, a full-bleed or fading photo is up on a panel. A subject that is cut cannot be sent out.
- The same rivals, with a library that is all like one of them. That one wins if it could be sent out,
  and loses if it is spoilt.
- A designer's layout, and a copy with a block shifted, all blocks shrunken, or two blocks swapped.

Rivals seldom have the faults that the product promises to avoid, so those have a least weight.
"""

import argparse
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.optimize import minimize
from scipy.special import expit

from ralf_jax.layout.element import Box
from ralf_jax.poster.scoring.block_faults import WORDLESS_GAP
from ralf_jax.poster.scoring.layout_faults import layout_faults, sparseness
from ralf_jax.poster.scoring.scorer import WEIGHTS_FILE, weights
from ralf_jax.sources.real_layouts import RealLayout, is_held_out, read_real_layouts
from ralf_jax.starter.real import in_blocks, real_size

CASES = Path(__file__).with_name("scorer_cases.jsonl")

_SENDABLE = 2  # a grade
# Graders of rivals forgive these, and judges of one ad do not. At 0.79, a subject has lost 5%.
_CUTS = {"cut": 0.79, "cut body": 0.5, "cut scene": 0.6, "cut head": 0.5, "tight": 0.7}
_SHARES = {"graded": 1, "library": 0.7, "real": 0.15}  # of the fit, each over that of the graded pairs
_PULL = 2  # of every weight towards their mean: each fault is scaled so that about 1 spoils a poster
_FULL_BLEED = 0.5  # grades that a full-bleed photo is up on a panel, where both could be sent out
_LEAST = 0.2  # of a weight
# The least weights of the faults that the product promises to avoid.
PROMISES = {
    "cut": 3.4,
    "covered": 2,
    "cut head": 4.5,
    "covered head": 3,
    "faded head": 3,
    "faded subject": 2.2,
    "fog": 3.2,
    "textured ground": 1.4,
    "hollow corner": 2.5,
    "loose inset": 1.5,
    "dull ground": 1.6,
    "bad breaks": 0.9,
    "slack": 2.2,
    "bare photo": 2.1,
    "cut body": 2,
    "cut scene": 2.6,
    "half lost": 2.2,
    "cut further": 0.6,
    "cut bounds": 2,
    "tight": 2.4,
    "near edge": 0.6,
    "touching": 1.5,
    "seam": 3,
    "cramped": 1.2,
    "adrift": 0.9,
    "tiny type": 2.2,
    "void": 2.8,
    "weak headline": 2.2,
    "small type": 0.9,
    "staggered": 1.5,
    "faint logo": 3.6,
    "clutter": 2.8,
    "pale scrim": 3,
    "veiled subject": 3,
    "lost logo": 2,
    "rough ground": 0.5,
    "corner panel": 5.5,
    "uneven row": 1,
    "left out": 0.8,
    "inset": 1.5,
    "patched": 2,
    "unlevel inset": 1.5,
    "narrow inset": 1,
    "stray badge": 1.4,
    "not house side": 4,
    "not house alignment": 4.5,
}
_FOLDS = 5
_SHIFT, _SHRINK = 0.05, 0.6
_UNKNOWN = "adrift", "lopsided", "cramped", "staggered"  # a real layout has no rooms, gap or boxes of ink


class Pair(NamedTuple):
    kind: str
    case: int
    better: Mapping[str, float]
    worse: Mapping[str, float]
    count: float = 1  # grades between them


def graded_pairs(case: Mapping[str, Any]) -> Iterator[Pair]:
    grades, posters = list(map(int, case["grades"])), case["posters"]
    is_cut = [any(each["faults"].get(name, 0) >= most for name, most in _CUTS.items()) for each in posters]
    grades = [min(grade, _SENDABLE - 1) if cut else grade for grade, cut in zip(grades, is_cut, strict=True)]
    for a, b in permutations(range(len(posters)), 2):
        lead: float = grades[a] - grades[b]
        if min(grades[a], grades[b]) >= _SENDABLE:
            lead += _FULL_BLEED * (
                posters[b]["faults"].get("panel", 0) - posters[a]["faults"].get("panel", 0)
            )
        if lead > 0:
            yield Pair("graded", case["case"], posters[a]["faults"], posters[b]["faults"], lead)
        own, other = (
            {name: value for name, value in posters[at]["faults"].items() if not name.startswith("not usual")}
            | posters[a]["against"][at]
            for at in (a, b)
        )
        if (
            posters[a]["against"][b]
            and not posters[a]["against"][a]
            and grades[b] >= _SENDABLE
            and grades[a] != 1
        ):
            yield Pair("library", case["case"], *((own, other) if grades[a] >= _SENDABLE else (other, own)))


def real_pairs(number: int, layout: RealLayout) -> Iterator[Pair]:
    rng, size = np.random.default_rng(number), real_size(layout)[:2]
    boxes = sorted(
        (Box.from_edges(*edges * np.tile(size, 2)) for edges in in_blocks(layout)[0]), key=lambda box: box.top
    )
    if len(boxes) < 2:
        return

    def faults(boxes: Sequence[Box]) -> dict[str, float]:
        found = layout_faults(
            boxes, range(len(boxes)), [], [Box(0, 0, *size)], size, WORDLESS_GAP * math.sqrt(math.prod(size))
        )
        return {name: found[name] for name in found if name not in _UNKNOWN} | {
            "sparse": sparseness(boxes, size)
        }

    first, second, *rest = boxes
    at = rng.integers(len(boxes))
    shifted = [*boxes[:at], boxes[at].moved(*rng.normal(0, _SHIFT, 2) * size), *boxes[at + 1 :]]
    shrunken = [box.grown(*np.multiply(box[2:], (_SHRINK - 1) / 2)) for box in boxes]
    swapped = [first._replace(top=second.bottom - first.height), second._replace(top=first.top), *rest]
    for copy in (shifted, shrunken, swapped):
        yield Pair("real", number, faults(boxes), faults(copy))


def differences(pairs: Sequence[Pair]) -> Float[np.ndarray, "pairs faults"]:
    return np.array(
        [[each.worse.get(name, 0) - each.better.get(name, 0) for name in weights()] for each in pairs]
    )


def fit(pairs: Sequence[Pair]) -> Float[np.ndarray, " faults"]:
    """A logistic regression whose weights each have a least value."""
    gaps, totals = differences(pairs), Counter(each.kind for each in pairs)
    counts = np.array(
        [each.count * _SHARES[each.kind] * totals["graded"] / totals[each.kind] for each in pairs]
    )

    def loss(values: Float[np.ndarray, " faults"]) -> tuple[float, Float[np.ndarray, " faults"]]:
        margins, spread = gaps @ values, values - values.mean()
        total = counts @ np.logaddexp(0, -margins) + _PULL * spread @ spread
        return total, 2 * _PULL * spread - (counts * expit(-margins)) @ gaps

    bounds = [(PROMISES.get(name, _LEAST), None) for name in weights()]
    return minimize(loss, np.ones(gaps.shape[1]), jac=True, bounds=bounds).x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--write", action="store_true", help="replace the product's weights")
    args = parser.parse_args()
    pairs = [pair for line in CASES.read_bytes().splitlines() for pair in graded_pairs(json.loads(line))]
    layouts = [
        each for file in args.files for each in read_real_layouts(file, Counter()) if not is_held_out(each)
    ]
    pairs += [pair for number, layout in enumerate(layouts) for pair in real_pairs(number, layout)]
    folds, kinds = (
        np.array([hash((each.case,)) % _FOLDS for each in pairs]),
        np.array([each.kind for each in pairs]),
    )
    gaps, margins = differences(pairs), np.zeros(len(pairs))
    for fold in range(_FOLDS):
        margins[folds == fold] = gaps[folds == fold] @ fit(
            [pairs[at] for at in np.flatnonzero(folds != fold)]
        )
    for kind in _SHARES:
        right, equal = ((each[kinds == kind] > 0).mean() for each in (margins, gaps.sum(-1)))
        count = np.count_nonzero(kinds == kind)
        print(f"{kind}: {count} pairs, {right:.1%} right when held out, {equal:.1%} with equal weights")
    text = json.dumps(dict(zip(weights(), fit(pairs).round(2).tolist(), strict=True)), indent=1) + "\n"
    print(text)
    if args.write:
        WEIGHTS_FILE.write_text(text)


if __name__ == "__main__":
    main()
