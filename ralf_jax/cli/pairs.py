"""ralf pairs, and its command mine"""

import argparse
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ralf_jax.cli import pairs_data, pairs_flags, pairs_model
from ralf_jax.errors import InputError

if TYPE_CHECKING:
    from ralf_jax.pairs.batch import Batch, Maker


def register(commands: argparse._SubParsersAction) -> None:
    summary = "find layers that are composed with each other"
    actions = commands.add_parser("pairs", help=summary).add_subparsers(required=True, metavar="ACTION")
    mine = actions.add_parser("mine", help="find clipping, blending, overlaying and morphing pairs by rule")
    pairs_flags.add_designs(mine)
    pairs_flags.add_rules(mine)
    mine.set_defaults(run=_mine)
    pairs_data.register(actions)
    pairs_model.register(actions)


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
