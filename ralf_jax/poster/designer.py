"""From a photo and a brief to ranked layouts."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Int
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.generators.model import LIBRARY, STARTER, Model
from ralf_jax.layout.element import UNDERLAY
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.models.inputs import Inputs
from ralf_jax.poster.blocks import blocks, padded
from ralf_jax.poster.brief import Brief, load_brief
from ralf_jax.poster.brief.resolve import resolve
from ralf_jax.poster.brief.spec import Spec
from ralf_jax.poster.design import Design
from ralf_jax.poster.framing.fit import fit_photo, fitted, share_shown
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.framing.sizes import Size, SizeLike, parse_size
from ralf_jax.poster.habits import Habits
from ralf_jax.poster.polish import polish
from ralf_jax.poster.ranking import Judge, choose
from ralf_jax.poster.search import search
from ralf_jax.poster.solve.problem import Problem
from ralf_jax.retrieval.library import Library
from ralf_jax.sources.photos import read_photo
from ralf_jax.vision.perception import Percept, image_inputs

MAX_LAYOUTS, MAX_CANDIDATES = 100, 4096

BriefLike = Brief | Mapping | Sequence | str | Path | None


@dataclass(frozen=True, eq=False)
class View:
    """A canvas that has been looked at. It can be kept, and laid out any number of times."""

    image: Image.Image
    percept: Percept
    size: Size
    mask: Image.Image | None  # the subject, where it is known: in a cut-out, or a fitted photo
    placement: Placement | None = None
    shown: float = 1  # the share of the subject that is in frame
    zoom: float = 1  # canvas pixels to one of the photo


class Designer:
    def __init__(self, model: Model, library: Library | None) -> None:
        """`library` is in the model's labels, and may be None only for a model without retrieval."""
        self.model, self.library = model, library

    @classmethod
    def load(cls, model: str | Path | None = None, library: str | Path | None = None) -> "Designer":
        folder = STARTER if model is None else Path(model)
        loaded = Model.load(folder)
        if library is None and not loaded.config.neighbours:
            return cls(loaded, None)
        return cls.with_library(loaded, folder / LIBRARY if library is None else Path(library))

    @classmethod
    def with_library(cls, model: Model, path: Path) -> "Designer":
        if not model.config.neighbours:
            raise InputError(f"{path}: the model was trained without retrieval, and takes no library")
        return cls(model, Library.load(path).for_model(model.labels, model.perception, str(path)))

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
        """`n` layouts, best first, chosen among `candidates` samples; fewer if the brief allows no more.

        With one candidate, nothing is chosen: each layout is a sample. Without `snap`, boxes stay as sampled.
        """
        check_counts(n, candidates, seed)
        brief = load_brief(brief)
        return self.lay_out(self.fit(self.look(photo), size, brief), brief, n, seed, candidates, snap)

    def look(self, photo: str | Path | Image.Image) -> View:
        """The photo at its own size."""
        read = read_photo(photo)
        return View(
            read.image, self.model.perception(read.image, read.mask), Size(*read.image.size), read.mask
        )

    def fit(self, view: View, size: SizeLike | None, brief: BriefLike = None) -> View:
        """What `look` gave, at a size. Of the brief, only `fit` and `palette` count."""
        if view.placement:
            raise ValueError("this view is already fitted; give the one from `look`")
        brief = load_brief(brief)
        if not (size := size or brief.fit.canvas):
            return view
        size, subject = parse_size(size), view.mask or Image.fromarray(view.percept.saliency)
        brief = brief.at(*size[:2])
        wish, color = brief.fit, brief.fit.color or next(iter(brief.palette), None)
        try:
            placement = wish.placement(view.image.size, size)
        except InputError as error:
            raise InputError(f"{brief.source}: {error}") from None
        canvas, mask, placement = (
            fitted(view.image, subject, size, placement)
            if placement
            else fit_photo(view.image, subject, size, wish.mode, wish.side, color, bool(view.mask))
        )
        shown, zoom = share_shown(subject, placement), placement.photo.width / view.image.width
        return View(canvas, self.model.perception(canvas, mask), size, mask, placement, shown, zoom)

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
        brief = load_brief(brief).at(*view.image.size)
        spec = self.spec(brief, view.size)
        if view.placement and candidates > 1:
            with suppress(InputError):  # the room yields to a brief that cannot be met in it
                roomed = spec.within(padded(view.placement.room, view.size))
                return self._designs(view, roomed, brief.palette, n, seed, candidates, snap, in_room=True)
        return self._designs(view, spec, brief.palette, n, seed, candidates, snap, in_room=False)

    def spec(self, brief: Brief, size: Size) -> Spec:
        spec = resolve(brief, size.width, size.height, self.model.labels, self.model.config.slots)
        return spec.within(size.safe_box) if any(size.safe) else spec

    def problem(self, spec: Spec) -> Problem:
        return Problem(spec, self.model.labels, self.model.config.slots, self.model.trained_on)

    def _designs(
        self,
        view: View,
        spec: Spec,
        palette: tuple[str, ...],
        n: int,
        seed: int,
        candidates: int,
        snap: bool,
        in_room: bool,
    ) -> list[Design]:
        problem = self.problem(spec)
        rows, retrieved, references = self._retrieve(view.percept)
        habits, percept = Habits(retrieved, self.model.labels), _avoiding(view.percept, spec)
        if candidates > 1 and not in_room:
            percept = percept._replace(saliency=habits.steering(percept.saliency))
        neighbours = np.zeros((1, 0, self.model.config.layout_width), np.float32)
        if self.library is not None:
            neighbours = self.model.neighbours(self.library.layouts, rows)
        images = stack([image_inputs(percept, self.model.config.image)])
        inputs = Inputs(images, neighbours, rows >= 0, stack([problem.condition]))
        found = search(self.model, inputs, problem, max(n, candidates), max(n, candidates // 4), seed)
        if snap:
            found = [each._replace(elements=polish(problem, each.elements)) for each in found]
            found += blocks(problem, found) if in_room else []
        judge = Judge(view.image, view.percept, problem, in_room, habits)
        costs = [judge.cost(candidate) for candidate in found]
        chosen = choose(found, costs, n) if candidates > 1 else range(len(found))
        return [
            Design(
                tuple(sorted(found[index].elements, key=lambda element: element.label != UNDERLAY)),
                round(math.exp(-costs[index] / 4), 4),
                references,
                view.image,
                view.percept.saliency,
                view.placement,
                palette,
                view.size.dpi,
                view.size.bleed,
            )
            for index in sorted(chosen, key=costs.__getitem__)
        ]

    def _retrieve(self, percept: Percept) -> tuple[Int[np.ndarray, "1 k"], Layout, tuple[str, ...]]:
        """The library's nearest rows, padded with -1, and the layouts and ids in them."""
        if self.library is None:
            return np.zeros((1, 0), int), Layout.empty(0, 1), ()
        rows = self.library.search(percept.key[None], self.model.config.neighbours)
        found = rows[rows >= 0]
        return rows, self.library.layouts.take(found), tuple(self.library.ids[row] for row in found)


def check_counts(n: int, candidates: int, seed: int) -> None:
    limits = {
        "n": (n, 1, MAX_LAYOUTS),
        "candidates": (candidates, 1, MAX_CANDIDATES),
        "seed": (seed, 0, 2**32 - 1),
    }
    for name, (value, least, most) in limits.items():
        if not least <= value <= most:
            raise InputError(f"{name}: must be from {least} to {most}, not {value}")


def _avoiding(percept: Percept, spec: Spec) -> Percept:
    """The model sees what must be avoided as more subject, and so plans around it."""
    saliency = percept.saliency.copy()
    scale = np.tile(np.divide(saliency.shape[::-1], (spec.width, spec.height)), 2)
    for box in spec.avoid:
        left, top, right, bottom = (scale * box.edges).round().clip(0).astype(int)
        saliency[top:bottom, left:right] = 255
    return percept._replace(saliency=saliency)
