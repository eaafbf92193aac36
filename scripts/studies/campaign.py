"""The time and memory of a campaign in three sizes.

python -m scripts.studies.campaign PHOTOS [--count 200]
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ralf_jax.sources.photos import find_photos

EXAMPLES = Path(__file__).parents[2] / "examples"


def rows(args: argparse.Namespace) -> dict[str, object]:
    """The whole command with its default options. Memory is read as each row is reported, on Linux."""
    photos, count, resident = _photos(args.data), args.count, []
    with tempfile.TemporaryDirectory() as folder:
        with open(Path(folder, "rows.csv"), "w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow(["name", "photo", "headline", "detail", "price"])
            for row in range(count):
                photo = photos[row % len(photos)].absolute()
                table.writerow(
                    [f"item{row}", photo, f"Offer no. {row}", f"Only {row + 2} left", f"${row}.90"]
                )
        command = [sys.executable, "-m", "ralf_jax.cli.main", "generate", "--rows", file.name]
        command += ["--brief", str(EXAMPLES / "campaign.json"), "--out", str(Path(folder, "out"))]
        command += [f"--size={size}" for size in args.size or ("story", "square", "leaderboard")]
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, env={**os.environ, "PYTHONUNBUFFERED": "1"}
        ) as run:
            for _ in run.stdout:
                resident.append(int(Path(f"/proc/{run.pid}/statm").read_text().split()[1]))
        seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    quarters = np.array_split(np.array(resident[:count]) * resource.getpagesize() / 2**20, 4)
    return {
        "rows": count,
        "status": run.returncode,
        "seconds": round(seconds, 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "resident_mb_by_quarter": [round(quarter.max(initial=0)) for quarter in quarters],
        "peak_mb": usage.ru_maxrss // 1024,
    }


def _photos(folder: Path) -> list[Path]:
    return find_photos(folder / "images" if (folder / "images").is_dir() else folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", action="append", help="in place of the usual sizes; repeatable")
    parser.add_argument("--count", type=int, default=200, help="rows")
    print(json.dumps(rows(parser.parse_args()), indent=1))


if __name__ == "__main__":
    main()
