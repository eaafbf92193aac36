"""Measures campaigns.

python -m scripts.studies.campaign framing PHOTOS [--sheets DIR]   # images/ with masks/, or cut-outs
python -m scripts.studies.campaign rows PHOTOS [--count 200]       # time and memory, in three sizes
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
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

import ralf_jax
from ralf_jax.layout.element import LOGO
from ralf_jax.poster.design import Design
from ralf_jax.sources.photos import find_photos, read_photo
from ralf_jax.sources.pictures import find_maps, read_map

EXAMPLES = Path(__file__).parents[2] / "examples"
SIZES = "story", "1080x1080", "1200x628", "300x250", "728x90"
_SHEET_WIDTH = 2000


def framing(args: argparse.Namespace) -> dict[str, object]:
    designer, files = ralf_jax.load(), _photos(args.data)[: args.count]
    if (args.data / "masks").is_dir():
        masks = [read_map(file) for file in find_maps(args.data / "masks", [file.name for file in files])]
    else:
        masks = [read_photo(file).mask for file in files]
    views, figures = [designer.look(file) for file in files], {}
    for size in args.size or SIZES:
        designs = [
            designer.lay_out(designer.fit(view, size, args.brief), args.brief, n=1)[0]
            for view in tqdm(views, size, disable=None)
        ]
        shares = [_shares(design, mask) for design, mask in zip(designs, masks, strict=True)]
        shown, covered = np.array([each for each in shares if each]).T
        figures[size] = {
            "posters": len(shown),
            "95%_in_frame": int((shown >= 0.95).sum()),
            "under_5%_covered": int((covered < 0.05).sum()),
            "most_covered": round(covered.max(), 4),
            "fits": Counter(design.placement.mode for design in designs),
        }
        if args.sheets:
            args.sheets.mkdir(parents=True, exist_ok=True)
            _sheet(designs).save(args.sheets / f"{args.data.name}-{size}.png")
    return figures


def _shares(design: Design, mask: Image.Image) -> tuple[float, float] | None:
    """Of the true subject, the part in frame and the part under words or underlays. None with no subject."""
    rows, columns = np.nonzero(np.asarray(mask) > 127)
    if not len(rows):
        return None
    photo = design.placement.photo
    x = photo.left + (columns + 0.5) * photo.width / mask.width
    y = photo.top + (rows + 0.5) * photo.height / mask.height
    boxes = [design.placement.window, *(e.box for e in design.elements if e.label != LOGO)]
    shown, *under = ((x >= b.left) & (x < b.right) & (y >= b.top) & (y < b.bottom) for b in boxes)
    return shown.mean(), (shown & np.any(under, 0)).mean()


def _sheet(designs: list[Design]) -> Image.Image:
    width, height = designs[0].photo.size
    columns = max(3, round(9 * (height / width) ** 0.6))
    across = _SHEET_WIDTH // columns
    down = across * height // width
    sheet = Image.new("RGB", (_SHEET_WIDTH, -(-len(designs) // columns) * (down + 8)), "#7a7a7a")
    for index, design in enumerate(designs):
        small = design.to_image().resize((across - 8, down - 8 * height // width), Image.Resampling.LANCZOS)
        sheet.paste(small, (index % columns * across + 4, index // columns * (down + 8) + 4))
    return sheet


def rows(args: argparse.Namespace) -> dict[str, object]:
    """The whole command with its default options. Memory is read as each row is reported, on Linux."""
    photos, count, resident = _photos(args.data), args.count or 200, []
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
    measures = {measure.__name__: measure for measure in (framing, rows)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", action="append", help="in place of the usual sizes; repeatable")
    parser.add_argument("--count", type=int, help="photos to frame (default: all) or rows (default: 200)")
    parser.add_argument("--sheets", type=Path, help="framing: a folder for contact sheets")
    parser.add_argument("--brief", type=Path, default=EXAMPLES / "sale.json", help="framing: the brief")
    args = parser.parse_args()
    print(json.dumps(measures[args.measure](args), indent=1))


if __name__ == "__main__":
    main()
