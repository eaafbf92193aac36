"""ralf train, ralf export"""

import argparse
from pathlib import Path

from ralf_jax.cli import code, hosts, overrides


def register(commands: argparse._SubParsersAction) -> None:
    train = commands.add_parser(
        "train",
        help="train a model, or resume its training",
        epilog="Change any setting with --config.NAME=VALUE, as in --config.recipe.steps=500.",
    )
    train.add_argument(
        "--config", required=True, metavar="FILE_OR_NAME", help="tiny, small, paper, or a file"
    )
    train.add_argument("--workdir", required=True, metavar="DIR", help="a folder, or a gs:// URL")
    train.add_argument(
        "--prepare-only", action="store_true", help="stop after the layout encoder and the library"
    )
    hosts.add_arguments(train)
    train.set_defaults(run=_train, overrides=[])

    export = commands.add_parser("export", help="write a run's latest checkpoint as a model folder")
    export.add_argument("workdir", metavar="WORKDIR", help="a run, or a model folder")
    export.add_argument("--out", required=True, type=Path, metavar="DIR")
    export.add_argument("--best", action="store_true", help="take the one with the lowest validation loss")
    code.add_argument(export)
    export.set_defaults(run=_export)


def _train(args: argparse.Namespace) -> int:
    from ralf_jax.training.memory import keep_freed_memory

    keep_freed_memory()
    from ralf_jax.training.config import load_config
    from ralf_jax.training.loop import train

    config = load_config(args.config, overrides.parse(args.overrides, "train"))
    step = train(config, args.workdir, args.prepare_only)
    if args.prepare_only:
        return 0
    if step < config.recipe.steps:
        print(f"{args.workdir}: stopped and saved at step {step}; the same command resumes")
        return 1
    print(f"{args.workdir}: trained for {step} steps; ralf export makes a model folder of it")
    return 0


def _export(args: argparse.Namespace) -> None:
    from ralf_jax.training.export import export

    step = export(args.workdir, args.out, best=args.best)
    print(f"{args.out}: the model" + (f" at step {step}" if step else ""))
