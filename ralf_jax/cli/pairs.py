"""ralf pairs mine"""

import argparse
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ralf_jax.errors import InputError

if TYPE_CHECKING:
    from ralf_jax.pairs.batch import Batch, Maker


def register(commands: argparse._SubParsersAction) -> None:
    summary = "find layers that are composed with each other"
    actions = commands.add_parser("pairs", help=summary).add_subparsers(required=True, metavar="ACTION")
    mine = actions.add_parser("mine", help="find clipping, blending, overlaying and morphing pairs by rule")
    add_designs(mine)
    mine.add_argument(
        "--bare", action="store_true", help="the paper's rules alone, with no check of the pixels"
    )
    mine.add_argument(
        "--no-filters",
        action="store_true",
        help="also pair layers that are translucent, or under 1%% or over 99%% of the canvas",
    )
    mine.set_defaults(run=_mine)


def add_designs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="DESIGN", help="a PSD, Crello parquet or JSON file"
    )
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")


def report(batch: "Batch", makers: Mapping[str, "Maker"], out: Path) -> int:
    """Runs the batch, and gives the exit status."""
    from tqdm import tqdm

    status, total = 2 * bool(batch.faults), len(batch.designs) * len(makers)
    for fault in batch.faults:
        print(f"ralf: {fault}", file=sys.stderr)
    for design, result in tqdm(batch.run(makers), total=total, leave=False, disable=None):
        if isinstance(result, InputError):
            tqdm.write(f"ralf: {result}", file=sys.stderr)
            status = 2
        else:
            names = ", ".join(result) if len(result) <= 3 else f"{result[0]} and {len(result) - 1} pictures"
            tqdm.write(f"{design}: wrote {names} in {out}")
    return status


def _mine(args: argparse.Namespace) -> int:
    from ralf_jax.pairs.batch import Batch, pair_files

    make = partial(pair_files, pixels=not args.bare, filters=not args.no_filters)
    return report(Batch(args.files, args.out), {"pairs": make}, args.out)
