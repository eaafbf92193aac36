"""From a photo and a brief to ranked layouts."""

import gc
import math
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from PIL import Image

from ralf_jax.errors import InputError, naming
from ralf_jax.generators.model import LIBRARY, STARTER, Model
from ralf_jax.poster.brief import Brief, load_brief
from ralf_jax.poster.brief.fit import Fit
from ralf_jax.poster.brief.resolve import check_model
from ralf_jax.poster.candidate import Candidate
from ralf_jax.poster.design import Design
from ralf_jax.poster.drafts import drafts, styles_for
from ralf_jax.poster.framing.sizes import Size, SizeLike, parse_size
from ralf_jax.poster.pools import gather
from ralf_jax.poster.references import retrieve
from ralf_jax.poster.scoring.ranking import best
from ralf_jax.poster.scoring.scorer import Scorer, cost
from ralf_jax.poster.search import Search, warm_up
from ralf_jax.poster.slots import count_boxes
from ralf_jax.poster.view import View
from ralf_jax.retrieval.library import Library
from ralf_jax.sources.photos import read_photo
from ralf_jax.typeset.roles import reads_leftwards

MAX_LAYOUTS, MAX_CANDIDATES = 100, 4096

SCORE_SCALE = 8  # the cost at which a score has fallen to 1/e

BriefLike = Brief | Mapping | Sequence | str | Path | None


@contextmanager
def _without_sweeps() -> Iterator[None]:
    """A search holds many objects for a moment. Python would think them lasting, and sweep all of JAX's."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Designer:
    def __init__(self, model: Model, library: Library | None, is_own: bool = True) -> None:
        """`library` is in the model's labels, and `is_own` if it came with the model."""
        self.model, self.library, self._is_own = model, library, is_own
        self._is_warm = False

    @classmethod
    def load(cls, model: str | Path | None = None, library: str | Path | None = None) -> "Designer":
        folder = STARTER if model is None else Path(model)
        loaded = Model.load(folder)
        if library is None and not loaded.config.neighbours:
            return cls(loaded, None)
        if library is None:
            return cls.with_library(loaded, folder / LIBRARY, is_own=True)
        return cls.with_library(loaded, Path(library))

    @classmethod
    def with_library(cls, model: Model, path: Path, is_own: bool = False) -> "Designer":
        if not model.config.neighbours:
            raise InputError(f"{path}: the model was trained without retrieval, and takes no library")
        return cls(model, Library.load(path).for_model(model.labels, model.perception, str(path)), is_own)

    def generate(
        self,
        photo: str | Path | Image.Image,
        brief: BriefLike = None,
        n: int = 4,
        seed: int = 0,
        candidates: int = 32,
        snap: bool = True,
        size: SizeLike | None = None,
    ) -> list[Design]:
        """`n` layouts, best first, chosen among `candidates` samples in each style; fewer if none differ.

        With one candidate, nothing is chosen: each layout is a sample. Without `snap`, boxes stay as sampled.
        """
        check_counts(n, candidates, seed)
        brief = load_brief(brief)
        self.warm_up()
        return self.lay_out(self.fit(self.look(photo), size, brief), brief, n, seed, candidates, snap)

    def warm_up(self) -> None:
        """Starts to compile the sampler in the background, so that a first `look` need not wait its turn."""
        if not self._is_warm:
            self._is_warm = True
            ThreadPoolExecutor(1).submit(warm_up, self.model)  # any fault comes again in the first round

    def look(self, photo: str | Path | Image.Image) -> View:
        """The photo at its own size. This is the one pass through the backbone."""
        read = read_photo(photo)
        return View.of(read.image, self.model.perception(read.image, read.mask), read.mask is not None)

    def fit(self, view: View, size: SizeLike | None, brief: BriefLike = None) -> View:
        """What `look` gave, for a size. Of the brief, only `fit` and `palette` count."""
        brief = load_brief(brief)
        if not (wanted := size or brief.fit.canvas):
            return view
        found = parse_size(wanted)
        own = brief.at(*found[:2], dpi=found.dpi)
        found = found._replace(dpi=found.dpi or own.fit.dpi, bleed=found.bleed or own.fit.bleed or 0)
        with naming(brief.source):
            own.fit.placement(view.image.size, found)
        is_sized = view.is_sized or found[:3] != view.size[:3] or size is not None
        return replace(view, size=found, is_sized=is_sized, fit=own.fit, colors=own.palette)

    @_without_sweeps()
    def lay_out(
        self,
        view: View,
        brief: BriefLike = None,
        n: int = 4,
        seed: int = 0,
        candidates: int = 32,
        snap: bool = True,
    ) -> list[Design]:
        """As `generate`, with no pass through the backbone."""
        check_counts(n, candidates, seed)
        brief = load_brief(brief).at(*view.size[:2], dpi=view.size.dpi)
        colors = brief.palette or view.colors or tuple(self.library.palette if self.library else ())
        view = replace(view, fit=view.fit if brief.fit == Fit() else brief.fit, colors=colors)
        found, scorer, references = self.sample(view, brief, n, seed, candidates, snap)
        costs, finish = cost(scorer.faults(found)), partial(self.design, view)
        chosen = (
            best(found, costs, n, finish)
            if candidates > 1
            else zip(costs, map(finish, found[:n]), strict=False)
        )
        return [
            replace(design, score=round(math.exp(-total / SCORE_SCALE), 4), references=references)
            for total, design in sorted(chosen, key=lambda each: each[0])
        ]

    def design(self, view: View, candidate: Candidate) -> Design:
        slots = candidate.slots
        elements = slots.in_blocks(candidate.elements)
        return Design.of(view, slots.framing.placement, elements, slots.plan.style, candidate.left_out)

    def sample(
        self, view: View, brief: Brief, n: int, seed: int, candidates: int, snap: bool = True
    ) -> tuple[list[Candidate], Scorer, tuple[str, ...]]:
        """The valid samples in up to `n` styles, what judges them, and the layouts that the model read."""
        search = self.search(view, brief, seed, snap)
        return gather(search, brief, n, candidates), search.scorer, search.references.ids

    def search(self, view: View, brief: Brief, seed: int, snap: bool = True) -> Search:
        # The model sees a leftward poster in a mirror. A user's own posters are mirrored along with it.
        mirrored = not self._is_own and reads_leftwards(brief.contents)
        has_words = any(element.text for element in brief.elements)
        references = retrieve(self.model, self.library, view, has_words, mirrored)
        return Search(self.model, Scorer(view, references.precedent, self._is_own), references, seed, snap)

    def check(self, brief: Brief, size: Size | None) -> None:
        """Raises InputError for a brief that no photo could meet at this size or, with none, at any."""
        labels, slots = self.model.labels, self.model.config.slots
        if size is None:
            check_model(brief, labels)
            count_boxes(brief, slots)
            return
        brief, faults = brief.at(*size[:2], dpi=size.dpi), []
        for style in styles_for(brief, 0, 1):
            try:
                drafts(brief, style, size, labels, slots)
                return
            except InputError as error:
                faults.append(error)
        raise faults[0]


def check_counts(n: int, candidates: int, seed: int) -> None:
    limits = {
        "n": (n, 1, MAX_LAYOUTS),
        "candidates": (candidates, 1, MAX_CANDIDATES),
        "seed": (seed, 0, 2**32 - 1),
    }
    for name, (value, least, most) in limits.items():
        if not least <= value <= most:
            raise InputError(f"{name}: must be from {least} to {most}, not {value}")
