"""The runs behind each table and figure of the paper."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ralf_jax.layout.conditions import PAPER_TASKS

TABLES, FIGURES = "123456ABCDEFG", "3456789CDEF"


class Method(NamedTuple):
    name: str
    generator: str = "ralf"
    settings: tuple[str, ...] = ()  # NAME=VALUE
    matched: bool = False  # with RALF's recipe
    searches: bool = False  # it cannot use the published neighbour lists

    def with_(self, note: str, *settings: str, searches: bool = False) -> "Method":
        return self._replace(name=f"{self.name}, {note}", settings=settings, searches=searches)


class Experiment(NamedTuple):
    """Several methods, trained on one data set and scored on a split of one."""

    exhibit: str  # as in "Table 1"
    methods: Sequence[Method]
    trained: str
    tested: str
    split: str = "test"
    task: str = "unconstrained"

    @property
    def title(self) -> str:
        return f"{self.trained} on {self.tested} {self.split}, {self.task}"


class Sweeps(NamedTuple):
    """What is tried beside the config's own value."""

    records: Sequence[int] = 500, 1000, 3000, 5000
    neighbours: Sequence[int] = 1, 2, 4, 8
    retrievers: Sequence[str] = "lpips", "clip", "saliency", "random"


RALF, AUTOREG = Method("RALF"), Method("Autoreg", "autoreg")
CGL_GAN, LAYOUT_DM = Method("CGL-GAN", "cgl_gan"), Method("LayoutDM", "layout_dm")
_OWN = [AUTOREG, Method("Autoreg, RALF's recipe", "autoreg", matched=True), RALF]
_ALL = [CGL_GAN, Method("DS-GAN", "ds_gan"), Method("ICVT", "icvt"), LAYOUT_DM, *_OWN]
_AUGMENTED = [
    m for plain in (CGL_GAN, LAYOUT_DM) for m in (plain, plain.with_("retrieval", "retrieval=true"))
]


def blocks(datasets: Sequence[str], sweeps: Sweeps) -> Iterator[Experiment]:
    """What the paper runs on PKU alone is run on the first of `datasets`."""

    def varied(
        note: str, setting: str, values: Sequence[object], *bases: Method, **more: bool
    ) -> list[Method]:
        return [base.with_(note.format(v), f"{setting}={v}", **more) for base in bases for v in values]

    for name in datasets:
        whole, pictured = {"pku": ("Table D", "Figure E"), "cgl": ("Table E", "Figure F")}[name]
        yield from (Experiment(exhibit, _ALL, name, name) for exhibit in ("Table 1", whole))
        yield from (
            Experiment(exhibit, _ALL, name, name, "unannotated") for exhibit in ("Table 2", "Figure 3")
        )
        yield from (
            Experiment("Table 4", _OWN, name, other, "unannotated") for other in datasets if other != name
        )
        for task in PAPER_TASKS[1:]:
            methods = _OWN if task == "relations" else [CGL_GAN, LAYOUT_DM, *_OWN]
            yield from (
                Experiment(exhibit, methods, name, name, task=task) for exhibit in ("Table 5", pictured)
            )
        yield from (Experiment("Table F", _AUGMENTED, name, name, task=task) for task in PAPER_TASKS[:-1])
        widths = varied("width {}", "model.decoder_width", (128, 512, 768), AUTOREG, RALF)
        yield Experiment("Table G", [*widths, AUTOREG, RALF], name, name)

    sizes = varied("{} posters", "data.records", sweeps.records, AUTOREG, RALF, searches=True)
    retrievers = [*varied("{}", "data.retriever", sweeps.retrievers, RALF, searches=True), RALF]
    first = {
        "Table 3": _AUGMENTED,
        "Table 6": [RALF, *varied("fusion {}", "model.fusion", "BCDE", RALF)],
        "Table A": [RALF],
        "Table B": [CGL_GAN, LAYOUT_DM, AUTOREG, RALF],
        "Table C": [*varied("no saliency", "model.saliency", ["false"], AUTOREG, RALF), AUTOREG, RALF],
        "Figure 4": [*sizes, AUTOREG, RALF._replace(searches=True)],
        "Figure 5": [AUTOREG, *varied("K = {}", "model.neighbours", sweeps.neighbours, RALF), RALF],
        "Figure 6": [*varied("K = {}", "model.neighbours", [1], RALF), RALF],
        "Figure 8": retrievers,
        "Figure 9": retrievers,
        "Figure C": [],
    }
    yield from (Experiment(exhibit, methods, datasets[0], datasets[0]) for exhibit, methods in first.items())
    yield from (
        Experiment("Figure 7", [RALF], datasets[0], datasets[0], task=task) for task in PAPER_TASKS[1:]
    )
    yield Experiment("Figure D", [], datasets[-1], datasets[-1])
