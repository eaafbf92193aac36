"""ralf import"""

import argparse
from pathlib import Path

from ralf_jax.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("import", help="convert the models and data that RALF's authors release")
    parser.add_argument("cache", type=Path, metavar="CACHE", help="their cache.zip, its folder, or any part")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="gets models/, data/ and fid/")
    parser.add_argument(
        "--embedder",
        default="saliency",
        metavar="NAME",
        help="what finds a new photo's neighbours: saliency (the default), dinov2, or the paper's dreamsim",
    )
    parser.add_argument(
        "--saliency",
        choices=("head", "isnet", "birefnet", "contrast"),
        default="head",
        help="what maps a new photo (default: head)",
    )
    parser.add_argument(
        "--pku", type=Path, metavar="SOURCE", help="PKU's posters: a folder, or the hub's name"
    )
    parser.add_argument(
        "--splits", type=Path, metavar="DIR", help="PKU's split lists (default: download them)"
    )
    parser.add_argument(
        "--neighbour-lists", type=Path, metavar="DIR", help="PKU's neighbour lists (default: download them)"
    )
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ralf_jax.evaluation.importing import ImportSettings, import_archive
    from ralf_jax.vision.perception import GIVEN, Perception

    if (args.splits or args.neighbour_lists) and not args.pku:
        raise InputError("--splits and --neighbour-lists: go with --pku")
    perception = Perception.choose("pixels", args.embedder, [GIVEN + args.saliency])
    settings = ImportSettings(perception, args.pku, args.splits, args.neighbour_lists)
    if faults := import_archive(args.cache, args.out, settings):
        raise InputError(
            f"{args.cache}: {faults} of its parts could not be imported; the rest are in {args.out}"
        )
