"""ralf evaluate"""

import argparse
from pathlib import Path

from ralf_jax.cli import code, hosts
from ralf_jax.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("evaluate", help="score a model, or a file of layouts")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("workdir", nargs="?", metavar="WORKDIR", help="a run, or a model folder")
    source.add_argument("--layouts", type=Path, metavar="COCO_FILE", help="layouts on blank canvases")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--data", type=Path, metavar="DIR", help="a data set (default: the run's)")
    parser.add_argument("--split", help="default: test, else val, else unannotated")
    parser.add_argument("--task", help="one of the paper's six (default: the first that it was trained on)")
    parser.add_argument(
        "--library", type=Path, metavar="DIR", help="a library or a data set (default: the run's)"
    )
    parser.add_argument(
        "--neighbour-lists", type=Path, metavar="DIR", help="published lists, instead of a search"
    )
    parser.add_argument(
        "--saliency-maps", type=Path, metavar="DIR", help="maps to judge by, named as the images"
    )
    parser.add_argument("--fid-network", type=Path, metavar="FILE", help="that of an earlier report")
    parser.add_argument("--seeds", type=int, default=3, help="how many sampling seeds (default: 3)")
    parser.add_argument(
        "--top-k",
        type=int,
        metavar="K",
        help="sample among the K likeliest; 1 is greedy (default: 5, but 1 for refinement)",
    )
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N canvases")
    parser.add_argument("--no-shm", action="store_true", help="skip R_shm, which downloads and runs VGG16")
    code.add_argument(parser)
    hosts.add_arguments(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    import jax

    from ralf_jax.evaluation.benchmark import EvaluationSettings, evaluate_file
    from ralf_jax.files.folders import check_replaceable
    from ralf_jax.training.evaluate import evaluate

    for name in ("seeds", "limit", "top_k"):
        if getattr(args, name) is not None and getattr(args, name) < 1:
            raise InputError(f"--{name.replace('_', '-')}: must be at least 1")
    for name in ("task", "library", "neighbour_lists", "top_k"):
        if args.layouts and getattr(args, name):
            raise InputError(f"--{name.replace('_', '-')}: applies to a model, not to --layouts")
    check_replaceable(args.out, "report")
    names = ("data", "split", "task", "seeds", "limit", "saliency_maps", "neighbour_lists", "fid_network")
    settings = EvaluationSettings(
        **{name: getattr(args, name) for name in names}, top_k=args.top_k, shm=not args.no_shm
    )
    if args.layouts:
        report = evaluate_file(args.layouts, settings)
    else:
        report = evaluate(args.workdir, args.library, settings)
    if jax.process_index() == 0:
        report.write(args.out)
        print(report.table())
