"""The paper's tables and figures, from the data sets to ours beside theirs.

    python -m scripts.reproduce --out runs/paper --list
    python -m scripts.reproduce --out runs/paper --tables 1 2 --figures 5
    python -m scripts.reproduce --out runs/released --released cache.zip

Any --config.NAME=VALUE goes to every training run. See docs/benchmark.md.
"""

import argparse
import shlex
import sys
from pathlib import Path

from ralf_jax.data.neighbours import PAPER_EMBEDDER
from ralf_jax.errors import InputError
from ralf_jax.generators.model import GENERATORS
from ralf_jax.layout.conditions import PAPER_TASKS
from scripts.exhibits import RunResult, exhibit, with_footnotes
from scripts.experiments import FIGURES, LAYOUT_DM, TABLES, Experiment, Method, Sweeps, blocks
from scripts.released import RELEASED_TABLES, released_exhibits
from scripts.stages import Stage

HUB = {"pku": "creative-graphic-design/PKU-PosterLayout", "cgl": "creative-graphic-design/CGL-Dataset"}


class Pipeline:
    def __init__(self, args: argparse.Namespace, overrides: list[str]) -> None:
        self.args, self.overrides = args, overrides
        self.embedder = args.embedder or PAPER_EMBEDDER

    def data(self, name: str) -> Stage:
        source = getattr(self.args, name) or HUB[name]
        words = ["data", "build", name, "--from", Path(source) if Path(source).exists() else source]
        if self.args.splits:
            words += ["--splits", self.args.splits / name]
        words += ["--backbone", "pixels", "--embedder", self.embedder, "--decoys", "0", "--out"]
        return Stage(self.args.out, f"data-{name}", words, ["data_builders", "ralf_jax/data"])

    def training(self, block: Experiment, method: Method) -> Stage:
        # One diffusion model serves every task.
        task = PAPER_TASKS[0] if method.generator == LAYOUT_DM.generator else block.task
        choice = [block.trained, task, *["matched"] * method.matched]
        settings = [f"--config.{each}" for each in (f"generator={method.generator}", *method.settings)]
        if method.generator == "ralf" or "retrieval=true" in method.settings:
            records = [each for each in method.settings if each.startswith("data.records")]
            words = [*(f"--config.{each}" for each in records), "--prepare-only"]
            settings += [
                "--config.prepared",
                self._train(["prepare", block.trained, *records], choice[:1], words),
            ]
        if self.args.neighbour_lists and not method.searches:
            settings += ["--config.data.neighbour_lists", self.args.neighbour_lists / block.trained]
        return self._train(["train", *choice, method.generator, *method.settings], choice, settings)

    def evaluation(self, block: Experiment, method: Method) -> Stage:
        run = self.training(block, method)
        words = ["evaluate", run, "--split", block.split, "--task", block.task]
        if block.tested != block.trained:
            words += ["--data", self.data(block.tested)]
        words += [*shlex.split(self.args.evaluate), "--out"]
        name = f"score{run.name.removeprefix('train')}-on-{block.tested}-{block.split}-{block.task}"
        return Stage(self.args.out, name, words, ["ralf_jax/training/evaluate.py"])

    def _train(self, name: list[str], choice: list[str], settings: list) -> Stage:
        words = ["train", "--config", f"{self.args.config}:{','.join(choice)}"]
        if self.embedder != PAPER_EMBEDDER:  # asked for by name, and given under each table
            words += ["--config.data.paper_neighbours=false"]
        words += ["--config.data.path", self.data(choice[0]), *self.overrides, *settings, "--workdir"]
        code = ["configs", self.args.config, "ralf_jax/training/loop.py"]
        return Stage(self.args.out, "-".join(name), words, code)


def chosen_blocks(args: argparse.Namespace) -> list[Experiment]:
    tables, figures = (args.tables, args.figures) if args.tables or args.figures else (TABLES, FIGURES)
    if args.released and not args.tables:
        tables, figures = RELEASED_TABLES, ""
    wanted, chosen = [f"Table {name}" for name in tables] + [f"Figure {name}" for name in figures], []
    for block in blocks(args.datasets, Sweeps(args.records, args.neighbours, args.retrievers)):
        methods = [method for method in block.methods if method.generator in args.generators]
        if block.exhibit in wanted and block.task in args.tasks and (methods or not block.methods):
            chosen.append(block._replace(methods=methods))
    return sorted(chosen, key=lambda block: wanted.index(block.exhibit))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", required=True, type=Path)
    parser.add_argument(
        "--released", type=Path, metavar="CACHE", help="score the authors' models, and train none"
    )
    parser.add_argument("--list", action="store_true", help="show the runs, and do none")
    for name, names in {"tables": TABLES, "figures": FIGURES}.items():
        parser.add_argument(f"--{name}", nargs="+", type=str.upper, choices=list(names), default=[])
    parser.add_argument("--generators", nargs="+", choices=list(GENERATORS), default=list(GENERATORS))
    for name, values in Sweeps()._asdict().items():
        parser.add_argument(
            f"--{name}", nargs="+", type=type(values[0]), default=values, help="default: %(default)s"
        )
    parser.add_argument("--datasets", nargs="+", choices=list(HUB), default=list(HUB))
    parser.add_argument("--tasks", nargs="+", choices=PAPER_TASKS, default=PAPER_TASKS)
    for name, source in HUB.items():
        parser.add_argument(f"--{name}", help=f"a folder, or a hub name (default: {source})")
    parser.add_argument(
        "--splits", type=Path, help="RALF's split lists, in pku/ and cgl/ (default: download)"
    )
    parser.add_argument("--neighbour-lists", type=Path, help="the published neighbours, in pku/ and cgl/")
    parser.add_argument("--embedder", help="default: dreamsim, or with --released that of ralf import")
    parser.add_argument("--config", default="paper", help="a config that takes the same words as paper")
    parser.add_argument(
        "--evaluate", default="", metavar="FLAGS", help='for ralf evaluate, as --evaluate="--no-shm"'
    )
    args, overrides = parser.parse_known_args(argv)
    if overrides and not overrides[0].startswith("--config."):
        parser.error(f"unrecognized arguments: {' '.join(overrides)}")

    if args.released and (overrides or args.figures or args.cgl or set(args.tables) - set(RELEASED_TABLES)):
        parser.error(
            f"--released: gives Tables {', '.join(RELEASED_TABLES)} only, and takes no --cgl or --config.NAME"
        )

    chosen = chosen_blocks(args)
    parts = released_exhibits(args, chosen) if args.released else trained_exhibits(args, overrides, chosen)
    if not args.list:
        text = with_footnotes(parts)
        (args.out / "tables.md").write_text(text + "\n", encoding="utf-8")
        print(text)


def trained_exhibits(args: argparse.Namespace, overrides: list[str], chosen: list[Experiment]) -> list[str]:
    pipeline = Pipeline(args, overrides)
    goals = [pipeline.data(block.tested) for block in chosen]
    goals += [pipeline.evaluation(block, method) for block in chosen for method in block.methods]
    stages = {stage.path: stage for goal in goals for stage in goal.with_needs()}
    for stage in stages.values():
        stage.run(args.list)
    if args.list:
        return []
    parts = []
    for block in chosen:
        results = {
            method.name: RunResult(
                pipeline.training(block, method).path, pipeline.evaluation(block, method).path
            )
            for method in block.methods
        }
        parts.append(exhibit(block, results, pipeline.data(block.tested).path, args.out))
    return parts


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(f"reproduce: {error}", file=sys.stderr)
        sys.exit(2)
