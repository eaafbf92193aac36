"""Whether retrieval helps: RALF against Autoreg, on few and on many posters, over several training seeds.

    python -m scripts.studies.retrieval DATA_SET --out DIR

Every run is `--config study` as it stands, and its last checkpoint is scored on the test split. The RALF runs
of one size share a layout encoder. The same command resumes.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import stats

from ralf_jax.evaluation.report import COLUMNS, Summary
from scripts.stages import Stage

SIZES, SEEDS = (300, 2400), (0, 1, 2)
METRICS = "occ", "rea", "overlay", "coverage", "fid"
_TRAINING = "configs/study.py", "ralf_jax/training/loop.py"


def scored(data: Path, home: Path, generator: str, size: int, seed: int) -> Summary:
    common = "train", "--config=study", "--config.data.path", data, f"--config.data.records={size}"
    words = *common, f"--config.generator={generator}", f"--config.seed={seed}"
    if generator == "ralf":
        encoder = Stage(home, f"encoder-{size}", (*common, "--prepare-only", "--workdir"), _TRAINING)
        words += "--config.prepared", encoder
    run = Stage(home, f"{generator}-{size}-{seed}", (*words, "--workdir"), _TRAINING)
    words = "evaluate", run, "--split=test", "--no-shm", "--out"
    report = Stage(home, f"{run.name}-scores", words, ["ralf_jax/training/evaluate.py"])
    for stage in report.with_needs():
        stage.run()
    return json.loads((report.path / "scores.json").read_bytes())


def table(size: int, autoreg: Sequence[Summary], ralf: Sequence[Summary]) -> list[str]:
    """Means over the training seeds with Student's 95% intervals, and their difference with Welch's."""
    rows: dict[str, list[str]] = {"Autoreg": [], "RALF": [], "RALF - Autoreg": []}
    for metric in METRICS:
        digits = COLUMNS[metric][1]
        without, with_ = (np.array([run[metric] for run in runs]) for runs in (autoreg, ralf))
        for name, values in (("Autoreg", without), ("RALF", with_)):
            half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
            rows[name].append(f"{values.mean():.{digits}f} ± {half:.{digits}f}")
        low, high = stats.ttest_ind(with_, without, equal_var=False).confidence_interval()
        rows["RALF - Autoreg"].append(f"{(low + high) / 2:+.{digits}f} ± {(high - low) / 2:.{digits}f}")
    return [f"| {size:,} | {name} | {' | '.join(cells)} |" for name, cells in rows.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    lines = [f"| Posters | | {' | '.join(COLUMNS[name][0] for name in METRICS)} |"]
    lines.append("|---" * (len(METRICS) + 2) + "|")
    for size in SIZES:
        autoreg, ralf = (
            [scored(args.data, args.out, generator, size, seed) for seed in SEEDS]
            for generator in ("autoreg", "ralf")
        )
        lines += table(size, autoreg, ralf)
    print("\n".join(lines))


if __name__ == "__main__":
    main()
