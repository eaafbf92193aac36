"""From a photo and a brief to ranked layouts."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.generators.model import LIBRARY, Model
from ralf_jax.layout.element import UNDERLAY
from ralf_jax.layout.layouts import stack
from ralf_jax.models.inputs import Inputs
from ralf_jax.poster.brief import Brief, load_brief
from ralf_jax.poster.design import Design
from ralf_jax.poster.polish import polish
from ralf_jax.poster.problem import Problem
from ralf_jax.poster.ranking import Judge, choose
from ralf_jax.poster.resolve import resolve
from ralf_jax.poster.search import search
from ralf_jax.poster.spec import Spec
from ralf_jax.retrieval.library import Library
from ralf_jax.sources.photos import read_photo
from ralf_jax.vision.perception import Percept, image_inputs

STARTER = Path(__file__).parents[1] / "starter" / "model"
MAX_LAYOUTS, MAX_CANDIDATES = 100, 4096


class Designer:
    def __init__(self, model: Model, library: Library | None) -> None:
        """`library` is in the model's labels, and may be None only for a model without retrieval."""
        self.model, self.library = model, library

    @classmethod
    def load(cls, model: str | Path | None = None, library: str | Path | None = None) -> "Designer":
        folder = STARTER if model is None else Path(model)
        loaded = Model.load(folder)
        if not loaded.config.neighbours:
            if library is not None:
                raise InputError(
                    f"{library}: the model {folder} was trained without retrieval, and takes no library"
                )
            return cls(loaded, None)
        path = folder / LIBRARY if library is None else Path(library)
        return cls(loaded, Library.load(path).for_model(loaded.labels, loaded.perception, str(path)))

    def generate(
        self,
        photo: str | Path | Image.Image,
        brief: Brief | Mapping | Sequence | str | Path | None = None,
        n: int = 4,
        seed: int = 0,
        candidates: int = 32,
        snap: bool = True,
    ) -> list[Design]:
        """`n` layouts, best first, chosen among `candidates` samples; fewer if the brief allows no more.

        With one candidate, nothing is chosen: each layout is a sample. Without `snap`, boxes stay as sampled.
        """
        check_counts(n, candidates, seed)
        brief, read = load_brief(brief), read_photo(photo)
        spec = resolve(brief, *read.image.size, self.model.labels, self.model.config.slots)
        problem = Problem(spec, self.model.labels, self.model.config.slots)
        percept = self.model.perception(read.image, read.mask)
        inputs, references = self._inputs(percept, problem)

        found = search(self.model, inputs, problem, max(n, candidates), max(n, candidates // 4), seed)
        if snap:
            found = [each._replace(elements=polish(problem, each.elements)) for each in found]
        judge = Judge(read.image, percept, problem)
        costs = [judge.cost(candidate) for candidate in found]
        chosen = choose(found, costs, n) if candidates > 1 else range(len(found))
        return [
            Design(
                tuple(sorted(found[index].elements, key=lambda element: element.label != UNDERLAY)),
                round(math.exp(-costs[index] / 4), 4),
                references,
                read.image,
                percept.saliency,
            )
            for index in sorted(chosen, key=costs.__getitem__)
        ]

    def _inputs(self, percept: Percept, problem: Problem) -> tuple[Inputs, tuple[str, ...]]:
        config = self.model.config
        rows, neighbours = np.zeros((1, 0), int), np.zeros((1, 0, config.layout_width), np.float32)
        references: tuple[str, ...] = ()
        if self.library is not None:
            rows = self.library.search(percept.key[None], config.neighbours)
            neighbours = self.model.neighbours(self.library.layouts, rows)
            references = tuple(self.library.ids[row] for row in rows[0] if row >= 0)
        images = stack([image_inputs(_avoiding(percept, problem.spec), config.image)])
        return Inputs(images, neighbours, rows >= 0, stack([problem.condition])), references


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
        left, top, right, bottom = (
            (scale * (box.left, box.top, box.right, box.bottom)).round().clip(0).astype(int)
        )
        saliency[top:bottom, left:right] = 255
    return percept._replace(saliency=saliency)
