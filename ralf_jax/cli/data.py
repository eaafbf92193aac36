"""ralf data build, ralf library build"""

import argparse
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ralf_jax.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    library = _build_parser(commands, "library", "make a library of layouts for a model to follow")
    library.add_argument(
        "source",
        type=Path,
        metavar="SOURCE",
        help="a folder of posters or PSD files, or a COCO file or export",
    )
    library.add_argument(
        "--model", type=Path, metavar="DIR", help="the model it is for (default: the starter)"
    )
    library.set_defaults(run=_library)

    data = _build_parser(commands, "data", "make a data set to train on")
    data.add_argument(
        "builder", metavar="BUILDER", help="posters, psd, crello, coco, canvases, synthetic, pku or cgl"
    )
    paths: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "default": []}
    data.add_argument(
        "--from", dest="sources", metavar="PATH", help="the source; for pku and cgl, or its hub name", **paths
    )
    data.add_argument(
        "--splits", type=Path, metavar="DIR", help="pku, cgl: RALF's split lists (default: download them)"
    )
    data.add_argument(
        "--backbone", choices=("dinov2", "pixels"), default="dinov2", help="what gives the patch features"
    )
    data.add_argument(
        "--embedder",
        metavar="NAME",
        help="what retrieval searches by: dinov2, pixels, dreamsim, clip, lpips, saliency or random "
        "(default: the backbone)",
    )
    data.add_argument(
        "--saliency",
        nargs="+",
        action="extend",
        default=[],
        metavar="SOURCE",
        help="head, contrast, isnet, birefnet, given, or given:SOURCE to say what stands in on new photos; "
        "several are combined by maximum (default: given if there are maps, or else the backbone's own)",
    )
    data.add_argument("--saliency-maps", metavar="DIR", help="given maps, matched by file stem", **paths)
    data.add_argument("--slots", type=int, default=10, help="the most elements in a layout (default: 10)")
    data.add_argument(
        "--decoys", type=int, help="boxes of other posters to erase too (default: 2, if ralf erases)"
    )
    data.add_argument("--canvases", type=int, default=2000, help="synthetic: canvases (default: 2000)")
    data.add_argument("--layouts", type=int, default=48, help="synthetic: layouts on each (default: 48)")
    data.add_argument("--seed", type=int, default=0)
    data.add_argument(
        "--beam",
        nargs="?",
        const=[],
        type=shlex.split,
        metavar="FLAGS",
        help='make the records on Apache Beam, with its flags as in --beam="--runner=FlinkRunner"',
    )
    data.set_defaults(run=_data)


def _build_parser(commands: argparse._SubParsersAction, name: str, summary: str) -> argparse.ArgumentParser:
    actions = commands.add_parser(name, help=summary).add_subparsers(required=True, metavar="build")
    parser = actions.add_parser("build", help=summary)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    erasing = parser.add_mutually_exclusive_group()
    erasing.add_argument("--no-erase", action="store_true", help="the images are blank canvases already")
    erasing.add_argument(
        "--eraser", choices=("opencv", "lama"), help="default: the source's own erased images, or else opencv"
    )
    return parser


def _data(args: argparse.Namespace) -> None:
    from ralf_jax.data.builder import find_builder
    from ralf_jax.data.plan import Options
    from ralf_jax.vision.perception import Perception

    least = {"slots": 1, "canvases": 1, "layouts": 1, "decoys": 0, "seed": 0}
    for name in least:
        if (getattr(args, name) or 0) < least[name]:
            raise InputError(f"--{name}: must be at least {least[name]}")
    numbers = {name: getattr(args, name) for name in least}
    if args.decoys and args.no_erase:
        raise InputError("--decoys: are erased, so they do not go with --no-erase")
    options = Options(
        tuple(args.sources),
        Perception.choose(args.backbone, args.embedder, args.saliency),
        erase=not args.no_erase,
        eraser=args.eraser,
        splits=args.splits,
        saliency_maps=tuple(args.saliency_maps),
        prefer_maps=not args.saliency,
        **numbers,
    )
    manifest = find_builder(args.builder).build(options, args.out, args.beam)
    _report(args.out, manifest["splits"], manifest["dropped"])
    if "train" in manifest["splits"] and "val" not in manifest["splits"]:
        print("there are too few pictures for a val split to score on")


def _library(args: argparse.Namespace) -> None:
    from ralf_jax.data.library_building import LIBRARY_SLOTS, build_library
    from ralf_jax.data.plan import Options
    from ralf_jax.files.folders import read_manifest
    from ralf_jax.generators.model import STARTER
    from ralf_jax.vision.perception import Perception

    model = args.model or STARTER
    manifest = read_manifest(model, "model")
    perception = Perception.of(manifest, model).predicted()
    options = Options(
        (args.source,), perception, LIBRARY_SLOTS, erase=not args.no_erase, eraser=args.eraser, decoys=0
    )
    built = build_library(options, manifest["labels"], args.out)
    _report(args.out, {"layouts": built.layouts, "of them new": built.embedded}, built.dropped)
    if built.palette:
        print(f"its palette, for briefs that have none: {', '.join(built.palette)}")
    print(f"{args.out / 'sheet.png'} shows what was found")


def _report(out: Path, made: Mapping[str, int], dropped: Mapping[str, int]) -> None:
    print(f"{out}: {', '.join(f'{count} {name}' for name, count in made.items())}")
    for cause, count in dropped.items():
        print(f"dropped {count} {cause}")
