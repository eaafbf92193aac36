"""ralf generate"""

import argparse
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from ralf_jax.cli import code, hosts
from ralf_jax.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("generate", help="lay out posters on photos")
    parser.add_argument("photos", nargs="*", type=Path, metavar="PHOTO")
    parser.add_argument(
        "--rows", type=Path, metavar="FILE.csv", help="a photo and {column} values for each poster"
    )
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
        "--size",
        type=_sizes,
        action="extend",
        default=[],
        metavar="WxH",
        help="or a preset, such as story, square or leaderboard; repeatable",
    )
    parser.add_argument(
        "--format",
        type=_words,
        default="json,png,svg",
        help="any of json,png,svg,jpg,webp,psd,saliency (default: json,png,svg)",
    )
    parser.add_argument("--max-kb", type=int, metavar="KB", help="the most that a jpg or webp may weigh")
    code.add_argument(parser)
    hosts.add_arguments(parser)
    parser.set_defaults(run=_run)


def _words(text: str) -> list[str]:
    if words := text.lower().replace(",", " ").replace(";", " ").split():
        return words
    raise argparse.ArgumentTypeError("is empty")


def _sizes(text: str) -> list[str]:
    return text.split(",")


def _run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from ralf_jax.poster.brief import load_brief
    from ralf_jax.poster.campaign.batch import Batch
    from ralf_jax.poster.campaign.jobs import Settings
    from ralf_jax.poster.campaign.sheet import Campaign
    from ralf_jax.poster.designer import Designer
    from ralf_jax.poster.framing.sizes import parse_size

    if bool(args.photos) == bool(args.rows):
        raise InputError("give either photos or --rows; see ralf generate --help")
    formats = sorted({"jpg" if name == "jpeg" else name for name in args.format})
    sizes = list(dict.fromkeys(map(parse_size, args.size)))
    settings = Settings(formats, sizes, args.n, args.candidates, args.seed, args.max_kb)
    brief = args.brief or args.elements
    work = (
        Campaign(args.rows, brief, args.out, settings)
        if args.rows
        else Batch(args.photos, load_brief(brief), args.out, settings)
    )
    counts: Counter[str] = Counter()
    with closing(work.run(Designer.load(args.model, args.library))) as outcomes:
        for outcome in tqdm(outcomes, total=len(work), leave=False, disable=None):
            counts[outcome.status] += 1
            where = f"{args.rows}: row {outcome.row}" if args.rows else outcome.photo
            if outcome.status == "failed":
                tqdm.write(f"ralf: {where}: {outcome.message.removeprefix(f'{where}: ')}", file=sys.stderr)
            elif outcome.status == "made":
                files = f"{outcome.name}-*" if sizes else ", ".join(outcome.files)
                tqdm.write(f"{where}: wrote {files} in {args.out}")
    if (args.rows or sizes) and counts["failed"] < len(work):
        print(
            ", ".join(f"{count} {status}" for status, count in counts.items())
            + f"; see {args.out / 'index.html'}"
        )
    return 2 if counts["failed"] else 0
