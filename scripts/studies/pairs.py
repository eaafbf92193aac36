"""Precision and recall of pair mining on generated designs, beside the paper's bare rules.

    python -m scripts.studies.pairs [--photos DIR] [--designs 300]

Each design has two planted pairs and two decoys. Any other pair that is found counts as wrong.
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from ralf_jax.pairs.mining import mine
from ralf_jax.pairs.planted import Planted, plant
from ralf_jax.pairs.rules import TYPES
from ralf_jax.sources.photos import find_photos

# The thresholds were chosen on lower seeds, and on the photos of even index.
FIRST_SEED = 10_000


def table(designs: Iterable[Planted]) -> str:
    counts: Counter[tuple[str, str, bool]] = Counter()
    for planted in designs:
        for pixels in (True, False):
            found = mine(planted.design, pixels)
            counts.update((pair.type, "found", pixels) for pair in found)
            counts.update((pair.type, "right", pixels) for pair in found if pair in planted.pairs)
            counts.update((pair.type, "planted", pixels) for pair in planted.pairs)
    lines = ["| Type | Planted | Precision | Recall | Bare precision | Bare recall |", "|---" * 6 + "|"]
    for kind in TYPES:
        scores = (
            f"{counts[kind, 'right', pixels] / max(1, counts[kind, whole, pixels]):.2f}"
            for pixels in (True, False)
            for whole in ("found", "planted")
        )
        lines.append(f"| {kind} | {counts[kind, 'planted', True]} | {' | '.join(scores)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, metavar="DIR", help="default: painted pictures")
    parser.add_argument("--designs", type=int, default=300)
    args = parser.parse_args()
    photos = find_photos(args.photos)[1::2] if args.photos else []
    seeds = tqdm(range(FIRST_SEED, FIRST_SEED + args.designs), leave=False, disable=None)
    print(table(plant(seed, pairs=2, decoys=2, photos=photos) for seed in seeds))


if __name__ == "__main__":
    main()
