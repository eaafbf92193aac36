"""The tables that the authors' own models give, with no training. `reproduce --released` runs it."""

import argparse
import shlex
from collections.abc import Sequence
from pathlib import Path

from ralf_jax.files.folders import read_manifest
from ralf_jax.generators.released import Release
from scripts.exhibits import RunResult, exhibit
from scripts.experiments import AUTOREG, RALF, Experiment, Method
from scripts.stages import Stage

RELEASED_TABLES = "1245"


def released_exhibits(args: argparse.Namespace, chosen: Sequence[Experiment]) -> list[str]:
    """A row that needs a part of the archive that is not there is named, and left out."""
    imported, parts = _importing(args), []
    imported.run(args.list)
    for block in chosen if imported.done else ():
        results, notes, data = {}, [], imported.path / "data" / block.tested
        for method in (method for method in block.methods if method in (AUTOREG, RALF)):
            model = imported.path / "models" / Release(method.generator, block.task, block.trained).name
            if lacking := _lacking(imported.path, model, block, method):
                notes.append(f"{method.name} is not scored: there is no {lacking}.")
                continue
            # The folder's name stands for all that is in it.
            words = ["evaluate", str(model), "--data", str(data), "--split", block.split]
            words += [*shlex.split(args.evaluate), "--out"]
            name = f"score-{model.name}-on-{block.tested}-{block.split}"
            report = Stage(args.out, name, words, ["ralf_jax/training/evaluate.py"])
            report.run(args.list)
            results[method.name] = RunResult(model, report.path)
        if not args.list:
            scores = (
                exhibit(block, results, data, args.out) if results else f"## {block.exhibit}: {block.title}"
            )
            parts.append("\n\n".join([scores, *notes]))
    return parts


def _importing(args: argparse.Namespace) -> Stage:
    words = ["import", args.released, *(["--embedder", args.embedder] if args.embedder else [])]
    if args.pku:
        words += ["--pku", Path(args.pku) if Path(args.pku).exists() else args.pku]
        for option, folder in {"--splits": args.splits, "--neighbour-lists": args.neighbour_lists}.items():
            words += [option, folder / "pku"] if folder else []
    return Stage(
        args.out, "imported", [*words, "--out"], ["data_builders", "ralf_jax/evaluation/importing.py"]
    )


def _lacking(home: Path, model: Path, block: Experiment, method: Method) -> str | None:
    if not model.exists():
        return model.name
    for name, split in [(block.tested, block.split), *([(block.trained, "train")] if method == RALF else [])]:
        data = home / "data" / name
        if not (data.exists() and split in read_manifest(data, "dataset")["splits"]):
            return f"{split} split of {name}" + (", which --pku adds" if name == "pku" else "")
    return None
