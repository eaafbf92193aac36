"""ralf resize"""

import argparse
from functools import partial
from pathlib import Path

from ralf_jax.cli import code
from ralf_jax.cli.pairs import report
from ralf_jax.cli.pairs_flags import add_designs
from ralf_jax.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("resize", help="lay a layered design out again at other sizes")
    add_designs(parser)
    parser.add_argument(
        "--size", required=True, nargs="+", action="extend", metavar="WxH", help="or a name, such as story"
    )
    parser.add_argument("--model", type=Path, metavar="DIR", help="a model folder (default: the starter)")
    parser.add_argument(
        "--library", type=Path, metavar="DIR", help="layouts to follow (default: the model's)"
    )
    parser.add_argument("--seed", type=int, default=0)
    code.add_argument(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from ralf_jax.pairs.batch import Batch, design_files
    from ralf_jax.pairs.resize import resize
    from ralf_jax.poster.designer import Designer, check_counts
    from ralf_jax.poster.framing.sizes import Size, parse_size
    from ralf_jax.sources.layers import LayeredDesign, check_limits

    check_counts(1, 1, args.seed)
    sizes: dict[str, Size] = {}
    for size in map(parse_size, args.size):
        check_limits(size.width, size.height)
        if sizes.setdefault(str(size), size) != size:
            raise InputError(f"--size: two of these are {size}, and would share their files; run them apart")
    batch = Batch(args.files, args.out)
    if not batch.designs:
        return report(batch, {}, args.out)
    designer = Designer.load(args.model, args.library)

    def make(design: LayeredDesign, stem: str, size: Size) -> dict[str, bytes]:
        return design_files(resize(design, size, designer, args.seed), stem)

    return report(batch, {name: partial(make, size=size) for name, size in sizes.items()}, args.out)
