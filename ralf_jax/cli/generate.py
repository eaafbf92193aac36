"""ralf generate"""

import argparse
import sys
from pathlib import Path

from ralf_jax.cli import code, hosts
from ralf_jax.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("generate", help="lay out posters on photos")
    parser.add_argument("photos", nargs="+", type=Path, metavar="PHOTO")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    wishes = parser.add_mutually_exclusive_group()
    wishes.add_argument("--brief", type=Path, metavar="FILE", help="what the poster must hold, as JSON")
    wishes.add_argument("--elements", type=_words, metavar="logo,text,text", help="exactly these elements")
    parser.add_argument("--model", type=Path, metavar="DIR", help="a model folder (default: the starter)")
    parser.add_argument(
        "--library", type=Path, metavar="DIR", help="layouts to follow (default: the model's)"
    )
    parser.add_argument("-n", type=int, default=4, help="layouts for each photo (default: 4)")
    parser.add_argument("--candidates", type=int, default=32, help="samples to choose among (default: 32)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--format",
        type=_words,
        default="json,png,svg",
        help="any of json,png,svg,jpg,saliency (default: json,png,svg)",
    )
    code.add_argument(parser)
    hosts.add_arguments(parser)
    parser.set_defaults(run=_run)


def _words(text: str) -> list[str]:
    if words := text.lower().replace(",", " ").replace(";", " ").split():
        return words
    raise argparse.ArgumentTypeError("is empty")


def _run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from ralf_jax.poster.batch import Batch
    from ralf_jax.poster.brief import load_brief
    from ralf_jax.poster.designer import Designer

    brief = load_brief(args.brief or args.elements)
    batch = Batch(args.photos, brief, args.out, args.format, args.n, args.candidates, args.seed)
    designer, status = Designer.load(args.model, args.library), 0
    for photo, result in tqdm(batch.run(designer), total=len(batch.photos), leave=False, disable=None):
        if isinstance(result, InputError):
            named = str(result).startswith(f"{photo}: ")
            tqdm.write(f"ralf: {result}" if named else f"ralf: {photo}: {result}", file=sys.stderr)
            status = 2
        else:
            tqdm.write(f"{photo}: wrote {', '.join(result)} in {args.out}")
    return status
