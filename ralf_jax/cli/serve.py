"""ralf serve"""

import argparse
from pathlib import Path

from ralf_jax.cli import code


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("serve", help="an editor in the browser, and an HTTP API")
    parser.add_argument("--port", type=int, default=8000, help="on 127.0.0.1; 0 for any (default: 8000)")
    parser.add_argument("--model", type=Path, metavar="DIR", help="a model folder (default: the starter)")
    parser.add_argument(
        "--library", type=Path, nargs="+", action="extend", default=[], metavar="DIR", help="styles to offer"
    )
    code.add_argument(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ralf_jax.server.serving import serve

    serve(args.port, args.model, args.library)
