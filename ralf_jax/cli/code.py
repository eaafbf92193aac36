"""--code, for models that were trained with a researcher's own classes."""

import argparse


def add_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--code", metavar="FILE", help="the config that defines the model's own classes")


def run(args: argparse.Namespace) -> None:
    if getattr(args, "code", None):
        from ralf_jax.models.own_code import run_file

        run_file(args.code)
