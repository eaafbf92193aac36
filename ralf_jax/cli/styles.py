"""ralf styles"""

import argparse
from pathlib import Path


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("styles", help="list the styles, and draw each")
    parser.add_argument("--out", type=Path, metavar="DIR", help="draw an ad in each, and a sheet of all")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from ralf_jax.typeset.style import SHIPPED, shipped

    for name in SHIPPED:
        print(f"{name:{max(map(len, SHIPPED))}}  {shipped(name).about}")
    if not args.out:
        return 0

    from ralf_jax.files.batch import exit_status
    from ralf_jax.poster.campaign.specimens import write_specimens
    from ralf_jax.poster.designer import Designer

    return exit_status(write_specimens(Designer.load(), args.out))
