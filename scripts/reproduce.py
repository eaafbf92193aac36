"""The paper's tables, from the data sets to ours beside theirs.

    python -m scripts.reproduce --out runs/paper --list
    python -m scripts.reproduce --out runs/paper --tables 1 2

Any --config.NAME=VALUE goes to every training run. See docs/benchmark.md.
"""

import argparse
import json
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ralf_jax.layout.conditions import PAPER_TASKS
from ralf_jax.errors import InputError
from ralf_jax.evaluation.benchmark import REAL, TOP_1
from ralf_jax.evaluation.report import table
from scripts.stages import Stage

HUB = {"pku": "creative-graphic-design/PKU-PosterLayout", "cgl": "creative-graphic-design/CGL-Dataset"}
FIGURES = json.loads(Path(__file__).with_name("paper_figures.json").read_text(encoding="utf-8"))
# Each method's word for the config, its overrides, and the paper's row for it.
METHODS = {
    "Autoreg, published recipe": ("autoreg", [], "Autoreg"),
    "Autoreg, RALF's recipe": ("ralf", ["--config.generator=autoreg"], None),
    "RALF": ("ralf", [], "RALF"),
}
UNLIKE = "align", "density", "coverage", "fid"
FOOTNOTE = r"\* Not comparable with the paper: our FID network is another, and our Align ignores padding."


class Block(NamedTuple):
    """One part of a table: every method, trained on one data set and scored on a split of one."""

    table: str
    trained: str
    tested: str
    split: str
    task: str

    @property
    def title(self) -> str:
        return f"{self.trained} on {self.tested} {self.split}, {self.task}"


def blocks(datasets: list[str]) -> Iterator[Block]:
    yield from (Block("1", name, name, "test", "unconstrained") for name in datasets)
    yield from (Block("2", name, name, "unannotated", "unconstrained") for name in datasets)
    yield from (
        Block("4", a, b, "unannotated", "unconstrained") for a in datasets for b in datasets if a != b
    )
    yield from (Block("5", name, name, "test", task) for name in datasets for task in PAPER_TASKS[1:])


class Pipeline:
    def __init__(self, args: argparse.Namespace, overrides: list[str]) -> None:
        self.args, self.overrides = args, overrides

    def data(self, name: str) -> Stage:
        source = getattr(self.args, name)
        words = ["data", "build", name, "--from", Path(source) if Path(source).exists() else source]
        if self.args.splits:
            words += ["--splits", self.args.splits / name]
        words += ["--backbone", "pixels", "--embedder", self.args.embedder, "--decoys", "0", "--out"]
        return Stage(self.args.out, f"data-{name}", words, ["data_builders", "ralf_jax/data"])

    def training(self, name: str, dataset: str, choice: str, extra: list) -> Stage:
        words = [
            "train",
            "--config",
            f"{self.args.config}:{choice}",
            "--config.data.path",
            self.data(dataset),
        ]
        if self.args.neighbour_lists:
            words += ["--config.data.neighbour_lists", self.args.neighbour_lists / dataset]
        words += [*self.overrides, *extra, "--workdir"]
        return Stage(self.args.out, name, words, ["configs", self.args.config, "ralf_jax/training/loop.py"])

    def evaluation(self, block: Block, method: str) -> Stage:
        generator, overrides, _ = METHODS[method]
        prepared = self.training(f"prepare-{block.trained}", block.trained, block.trained, ["--prepare-only"])
        name = f"{block.trained}-{block.task}-{'autoreg-matched' if overrides else generator}"
        choice = f"{block.trained},{block.task},{generator}"
        run = self.training(
            f"train-{name}", block.trained, choice, [*overrides, "--config.prepared", prepared]
        )
        words = ["evaluate", run, "--split", block.split, "--task", block.task]
        if block.tested != block.trained:
            words += ["--data", self.data(block.tested)]
        words += [*shlex.split(self.args.evaluate), "--out"]
        name = f"score-{name}-on-{block.tested}-{block.split}"
        return Stage(self.args.out, name, words, ["ralf_jax/training/evaluate.py"])


def compare(block: Block, stages: dict[str, Stage]) -> str:
    reports = {name: json.loads((stage.path / "scores.json").read_bytes()) for name, stage in stages.items()}
    ours = {name: (row, name) for name, row in reports["RALF"]["rows"].items() if name in (REAL, TOP_1)}
    ours |= {name: (report, METHODS[name][2]) for name, report in reports.items()}
    rows, published = {}, FIGURES.get(block.title, {})
    for name, (row, theirs) in ours.items():
        rows[f"{name} (ours)"] = row
        if theirs in published:
            rows[f"{name} (paper)"] = published[theirs]
    protocol = reports["RALF"]["protocol"]
    used = f"Retrieval: {protocol['retrieval']}. Saliency: {protocol['saliency']}. Step: {protocol['step']}."
    return f"## Table {block.table}: {block.title}\n\n{table(rows, UNLIKE)}\n\n{used}"


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", required=True, type=Path)
    parser.add_argument("--list", action="store_true", help="show the runs, and do none")
    parser.add_argument("--tables", nargs="+", choices=list("1245"), default=list("1245"))
    parser.add_argument("--datasets", nargs="+", choices=list(HUB), default=list(HUB))
    parser.add_argument("--tasks", nargs="+", choices=PAPER_TASKS, default=PAPER_TASKS)
    for name, source in HUB.items():
        parser.add_argument(f"--{name}", default=source, help=f"a folder, or a hub name (default: {source})")
    parser.add_argument(
        "--splits", type=Path, help="RALF's split lists, in pku/ and cgl/ (default: download)"
    )
    parser.add_argument("--neighbour-lists", type=Path, help="the published neighbours, in pku/ and cgl/")
    parser.add_argument("--embedder", default="dreamsim")
    parser.add_argument("--config", default="paper", help="a config that takes the same words as paper")
    parser.add_argument(
        "--evaluate", default="", metavar="FLAGS", help='for ralf evaluate, as --evaluate="--no-shm"'
    )
    args, overrides = parser.parse_known_args(argv)
    if overrides and not overrides[0].startswith("--config."):
        parser.error(f"unrecognized arguments: {' '.join(overrides)}")

    pipeline = Pipeline(args, overrides)
    chosen = [
        block for block in blocks(args.datasets) if block.table in args.tables and block.task in args.tasks
    ]
    reports = {block: {method: pipeline.evaluation(block, method) for method in METHODS} for block in chosen}
    stages = {s.path: s for each in reports.values() for last in each.values() for s in last.with_needs()}
    for stage in stages.values():
        print(f"[{'done' if stage.done else 'to do'}] {stage.command}", flush=True)
        if not args.list:
            stage.run()
    if not args.list:
        text = "\n\n".join([*(compare(block, each) for block, each in reports.items()), FOOTNOTE])
        (args.out / "tables.md").write_text(text + "\n", encoding="utf-8")
        print(text)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(f"reproduce: {error}", file=sys.stderr)
        sys.exit(2)
