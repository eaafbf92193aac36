"""The paper's tables and figures, from finished runs."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ralf_jax.data.dataset import Split
from ralf_jax.evaluation.benchmark import REAL, TOP_1
from ralf_jax.evaluation.canvases import split_canvases
from ralf_jax.evaluation.pictures import wireframe
from ralf_jax.evaluation.report import LAYOUTS, table
from ralf_jax.files.folders import read_arrays, read_manifest
from ralf_jax.layout.layouts import Layout
from ralf_jax.training.workdir import Workdir
from scripts.experiments import Experiment
from scripts.probe import Probe

PUBLISHED = json.loads(Path(__file__).with_name("paper_figures.json").read_text(encoding="utf-8"))
_BY_FID_NETWORK = "density", "coverage", "fid"
_FOOTNOTE = (
    r"\* Not comparable with the paper: our Align ignores padding, "
    "and FID, Den and Cov need the authors' network."
)
_SHOWN = 6


class RunResult(NamedTuple):
    run: Path
    report: Path

    @property
    def scores(self) -> dict[str, Any]:
        return json.loads((self.report / "scores.json").read_bytes())

    @property
    def layouts(self) -> Layout:
        return Layout(**read_arrays(self.report / LAYOUTS))

    @property
    def labels(self) -> list[str]:
        return read_manifest(self.report, "report")["labels"]


Results = Mapping[str, RunResult]  # by the method's name


def with_footnotes(parts: Sequence[str]) -> str:
    return "\n\n".join([*parts, _FOOTNOTE])


def exhibit(block: Experiment, results: Results, data: Path, out: Path) -> str:
    """Markdown. A figure is saved in `out`."""
    heading = f"## {block.exhibit}: {block.title}\n\n"
    if block.exhibit.startswith("Table"):
        return heading + {"Table A": _sizes, "Table B": _times}.get(block.exhibit, _scores)(block, results)
    name = f"{block.exhibit}-{block.trained}-{block.task}.png".lower().replace(" ", "-")
    _FIGURES.get(block.exhibit[-1], _layouts)(results, Split(data, block.split), data).savefig(out / name)
    plotted = f"\n\n{_scores(block, results)}" if block.exhibit[-1] in "458" else ""
    return f"{heading}![{block.exhibit}]({name}){plotted}"


def _scores(block: Experiment, results: Results) -> str:
    reports = {name: result.scores for name, result in results.items()}
    last = reports.get("RALF") or list(reports.values())[-1]
    rows, published = {}, PUBLISHED.get(block.title, {})
    for name, row in (
        {name: row for name, row in last["rows"].items() if name in (REAL, TOP_1)} | reports
    ).items():
        rows[f"{name} (ours)"] = row
        if name in published:
            rows[f"{name} (paper)"] = published[name]
    protocol = last["protocol"]
    used = f"Retrieval: {protocol['retrieval']}. Saliency: {protocol['saliency']}."
    used += f" Step: {protocol['step']}." if protocol["step"] else " The authors' weights."
    is_theirs = (protocol["fid_trained_on"] or {}).get("published")
    unlike = ("align",) if is_theirs else ("align", *_BY_FID_NETWORK)
    return f"{table(rows, unlike)}\n\n{used}"


def _sizes(block: Experiment, results: Results) -> str:
    sizes = Probe(results["RALF"].run, block.split).parameters()
    return _beside("Parameters, M", {**sizes, "total": sum(sizes.values())}, PUBLISHED["parameters"])


def _times(block: Experiment, results: Results) -> str:
    seconds = {name: Probe(result.run, block.split).seconds() for name, result in results.items()}
    return _beside("Network seconds a layout", seconds, PUBLISHED["seconds"]) + "\n\nThe hardware differs."


def _beside(heading: str, ours: Mapping[str, float], theirs: Mapping[str, float]) -> str:
    lines = [f"| {name} | {value:.3f} | {theirs.get(name, '')} |" for name, value in ours.items()]
    return "\n".join([f"| {heading} | Ours | Paper |", "|---|---|---|", *lines])


def _curves(results: Results, label: str, place: Callable[[RunResult], int]) -> Figure:
    """FID along one setting. A method without that setting is a level line."""
    figure = Figure((5, 3.5), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": label, "ylabel": "FID"})
    for index, method in enumerate(dict.fromkeys(name.split(",")[0] for name in results)):
        own = [result for name, result in results.items() if name.split(",")[0] == method]
        x, y = np.array(sorted((place(each), each.scores["fid"] or np.nan) for each in own)).T
        if x.any():
            axes.plot(x, y, "o-", color=f"C{index}", label=method)
        else:
            axes.axhline(y[0], linestyle="--", color=f"C{index}", label=method)
    axes.legend()
    return figure


def _by_records(results: Results, *_: Any) -> Figure:
    return _curves(results, "Training posters", lambda each: each.scores["protocol"]["library_size"])


def _by_neighbours(results: Results, *_: Any) -> Figure:
    return _curves(results, "Retrieved layouts, K", lambda each: Workdir(each.run).config.model.neighbours)


def _by_retriever(results: Results, *_: Any) -> Figure:
    figure, reports = Figure((8, 3.5), layout="constrained"), [result.scores for result in results.values()]
    for axes, (key, label) in zip(
        figure.subplots(1, 2, sharey=True), {"fid": "FID", "rea": "Rea"}.items(), strict=True
    ):
        axes.barh(
            [each["protocol"]["retrieval"] for each in reports], [each[key] or np.nan for each in reports]
        )
        axes.set_xlabel(label)
        axes.locator_params("x", nbins=4)
    return figure


def _layouts(results: Results, split: Split, data: Path) -> Figure:
    canvases, rows = split_canvases(split, len(split), None), {}
    for name, result in results.items():
        layouts, labels = result.layouts.take(0), result.labels
        rows[name] = [wireframe(canvases, at, layouts.take(at), labels) for at in _shown(len(layouts.labels))]
    return _sheet(rows)


def _retrieved(results: Results, split: Split, data: Path) -> Figure:
    """On one canvas: the nearest layouts, and then a sample for each of several seeds."""
    canvases, rows = split_canvases(split, 1, None), {}
    for name, result in results.items():
        probe = Probe(result.run, split.name)
        nearest = [probe.library.layouts.take(row) for row in probe.neighbours(0)[0, :4] if row >= 0]
        for kind, layouts in {
            "retrieved": nearest,
            "output": [probe.layout(0, seed) for seed in range(4)],
        }.items():
            rows[f"{name}\n{kind}"] = [
                wireframe(canvases, 0, layout, probe.model.labels) for layout in layouts
            ]
    return _sheet(rows)


def _neighbours(results: Results, split: Split, data: Path) -> Figure:
    """A query, and its three nearest posters by each retriever."""
    train, rows = Split(data, "train"), {}
    canvases = split_canvases(train, len(train), None)
    for result in results.values():
        probe = Probe(result.run, split.name)
        found = [train.ids.index(probe.library.ids[row]) for row in probe.neighbours(0)[0, :3] if row >= 0]
        posters = [
            wireframe(canvases, at, train.layouts.take(train.starts[at]), train.labels) for at in found
        ]
        rows[probe.model.perception.embedder] = [split.percept(0).canvas, *posters]
    return _sheet(rows)


def _counts(results: Results, split: Split, data: Path) -> Figure:
    figure, splits = (
        Figure((5, 3.5), layout="constrained"),
        [Split(data, name) for name in split.manifest["splits"]],
    )
    counts = np.concatenate([each.layouts.present.sum(-1) for each in splits])
    axes = figure.subplots(subplot_kw={"xlabel": "Elements, after filtering", "ylabel": "Posters"})
    axes.bar(*np.unique(counts, return_counts=True))
    return figure


def _saliency(results: Results, test: Split, data: Path) -> Figure:
    """Some canvases of the test and unannotated splits, and the mean saliency map of each."""
    rows = {}
    for split in (test, Split(data, "unannotated")):
        mean = sum(split.percept(record).saliency / 255 for record in range(len(split))) / len(split)
        pictures = [split.percept(record).canvas for record in _shown(len(split))]
        rows[f"{split.name}\nmean {np.mean(mean):.3f}"] = [np.dstack([mean] * 3).clip(0, 1), *pictures]
    return _sheet(rows)


def _shown(count: int) -> list[int]:
    return np.unique(np.linspace(0, count - 1, _SHOWN).astype(int)).tolist()


def _sheet(rows: Mapping[str, Sequence[Any]]) -> Figure:
    columns = max(map(len, rows.values()))
    figure = Figure((1.6 * columns + 0.5, 2.3 * len(rows)), dpi=150, layout="constrained")
    for row, (name, pictures) in enumerate(rows.items()):
        for column, picture in enumerate(pictures):
            axes = figure.add_subplot(len(rows), columns, row * columns + column + 1, xticks=[], yticks=[])
            axes.imshow(picture)
            axes.set_ylabel("" if column else name)
    return figure


_FIGURES = {
    "4": _by_records,
    "5": _by_neighbours,
    "6": _retrieved,
    "8": _by_retriever,
    "9": _neighbours,
    "C": _counts,
    "D": _saliency,
}
