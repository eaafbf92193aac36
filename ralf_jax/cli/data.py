"""ralf data build, ralf library build"""

import argparse
from collections.abc import Mapping
from pathlib import Path

from ralf_jax.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    library = _build_parser(commands, "library", "make a library of layouts for a model to follow")
    library.add_argument("source", type=Path, metavar="SOURCE", help="a COCO file")
    library.add_argument(
        "--model", type=Path, metavar="DIR", help="the model it is for (default: the starter)"
    )
    library.set_defaults(run=_library)

    data = _build_parser(commands, "data", "make a data set to train on")
    data.add_argument("builder", metavar="BUILDER", help="synthetic or coco")
    data.add_argument(
        "--from", dest="sources", type=Path, nargs="+", action="extend", default=[], metavar="PATH"
    )
    data.add_argument(
        "--backbone", choices=("dinov2", "pixels"), default="dinov2", help="what looks at photos"
    )
    data.add_argument("--slots", type=int, default=10, help="the most elements in a layout (default: 10)")
    data.add_argument(
        "--decoys", type=int, default=0, help="boxes of other posters to erase too (default: 0)"
    )
    data.add_argument("--canvases", type=int, default=2000, help="synthetic: canvases (default: 2000)")
    data.add_argument("--layouts", type=int, default=48, help="synthetic: layouts on each (default: 48)")
    data.add_argument("--seed", type=int, default=0)
    data.set_defaults(run=_data)


def _build_parser(commands: argparse._SubParsersAction, name: str, summary: str) -> argparse.ArgumentParser:
    actions = commands.add_parser(name, help=summary).add_subparsers(required=True, metavar="build")
    parser = actions.add_parser("build", help=summary)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--no-erase", action="store_true", help="the images are blank canvases already")
    return parser


def _data(args: argparse.Namespace) -> None:
    from ralf_jax.data.builder import find_builder
    from ralf_jax.data.plan import Options
    from ralf_jax.vision.perception import BACKBONES

    least = {"slots": 1, "canvases": 1, "layouts": 1, "decoys": 0, "seed": 0}
    for name in least:
        if getattr(args, name) < least[name]:
            raise InputError(f"--{name}: must be at least {least[name]}")
    numbers = {name: getattr(args, name) for name in least}
    options = Options(tuple(args.sources), BACKBONES[args.backbone], erase=not args.no_erase, **numbers)
    manifest = find_builder(args.builder).build(options, args.out)
    _report(args.out, manifest["splits"], manifest["dropped"])


def _library(args: argparse.Namespace) -> None:
    from ralf_jax.data.builder import find_builder
    from ralf_jax.data.library_building import LIBRARY_SLOTS, build_library
    from ralf_jax.data.plan import Options
    from ralf_jax.folders import read_manifest
    from ralf_jax.poster.designer import STARTER
    from ralf_jax.vision.perception import Perception

    model = args.model or STARTER
    perception = Perception.of(read_manifest(model, "model"), model)
    options = Options((args.source,), perception, LIBRARY_SLOTS, erase=not args.no_erase)
    plan = find_builder("coco").plan(options)
    _report(args.out, {"layouts": len(build_library(plan, options, args.out))}, plan.dropped)


def _report(out: Path, made: Mapping[str, int], dropped: Mapping[str, int]) -> None:
    print(f"{out}: {', '.join(f'{count} {name}' for name, count in made.items())}")
    for cause, count in dropped.items():
        print(f"dropped {count} {cause}")
