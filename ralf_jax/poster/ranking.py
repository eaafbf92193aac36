"""Scores layouts on one photo, and picks good ones that differ from each other."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from jaxtyping import Float
from PIL import Image

from ralf_jax.layout.boxes import BoxMeans, area, intersection
from ralf_jax.layout.element import UNDERLAY, Element
from ralf_jax.poster.habits import Habits
from ralf_jax.poster.search import Candidate
from ralf_jax.poster.solve.problem import Problem
from ralf_jax.render.compose import type_sizes
from ralf_jax.render.contrast import Backdrop
from ralf_jax.render.logos import load_logo
from ralf_jax.vision.perception import Percept

WEIGHTS = {
    "occlusion": 4.0,
    "worst_occlusion": 1.0,
    "clutter": 1.3,
    "ragged": 0.6,
    "staggered": 0.4,
    "scattered": 0.25,
    "cramped": 0.4,
    "surprise": 0.25,
    "sparse": 0.7,
    "small_type": 0.8,
    "backings": 0.4,
    "lopsided": 2.0,
    "other_half": 1.2,
    "other_edge": 0.8,
    "strangers": 0.8,
}
# Without a reward for size, the smallest layout would always hide the least.
_FULL_COVERAGE = 0.18
_FULL_TYPE = 0.115, 0.04  # the headline's size and the others', over the root of the canvas's area
_SIMILARITY = 0.8  # the cost of being just like a layout that is already chosen


class Judge:
    def __init__(
        self, image: Image.Image, percept: Percept, problem: Problem, in_room: bool, habits: Habits
    ) -> None:
        """With `in_room`, the margins are those of a room that was cleared for the words."""
        self._image, self._problem, self._in_room = image, problem, in_room
        self._habits = habits
        self._saliency, self._clutter = BoxMeans(percept.saliency / 255), BoxMeans(percept.clutter)
        self._extent, self._unit = np.tile(image.size, 2), np.sqrt(image.width * image.height)

    def cost(self, candidate: Candidate) -> float:
        return sum(WEIGHTS[name] * value for name, value in self.faults(candidate).items())

    def faults(self, candidate: Candidate) -> dict[str, float]:
        """Each is 0 at best, and about 1 when it spoils the poster."""
        elements = candidate.elements
        pixels = _edges(elements)
        shared = intersection(pixels[:, None], pixels[None])
        is_underlay = np.array([element.label == UNDERLAY for element in elements])
        on_photo = is_underlay | ~(shared[is_underlay] > 0).any(0)
        edges = pixels[on_photo] / self._extent
        areas, hidden = area(edges), self._saliency(edges)
        bare = [element for element, shown in zip(elements, on_photo & ~is_underlay, strict=True) if shown]
        few = self._problem.spec.add_more * max(0, min(3, self._habits.count) - len(elements))
        return {
            "occlusion": float(hidden @ areas / areas.sum()),
            "worst_occlusion": float(hidden.max()),
            "clutter": float(
                self._clutter(edges) @ (areas * np.where(is_underlay[on_photo], 0.7, 1)) / areas.sum()
            ),
            "ragged": self._ragged(pixels[on_photo]),
            "staggered": self._staggered(pixels[on_photo]),
            "scattered": self._scattered(pixels[list(self._problem.texts)]),
            "cramped": self._cramped(pixels[on_photo]),
            "surprise": -candidate.likelihood,
            "sparse": 0.3 * few + (not self._problem.texts) * max(0, np.log(_FULL_COVERAGE / areas.sum())),
            "lopsided": self._lopsided(pixels) if self._in_room else 0.0,
            "strangers": self._habits.strangers(elements[len(self._problem.spec.parts) :]),
            **self._habits.broken(elements, self._image.size),
            **self._typesetting(elements, bare),
        }

    def _ragged(self, edges: Float[np.ndarray, "n 4"]) -> float:
        """The share of boxes that line up with nothing: no other box, no mirror image, nor the middle."""
        lines = _lines(edges)
        others = ~np.eye(len(edges), dtype=bool)[..., None]
        direct = abs(lines[:, None] - lines).min((1, 2), where=others, initial=np.inf)
        mirrored = abs(lines[:, None] - (self._image.width - lines[:, ::-1])).min((1, 2))
        if self._in_room:  # a banner's boxes line up along its middle
            middles = (edges[:, 1] + edges[:, 3]) / 2
            direct = np.minimum(direct, abs(middles - (edges[:, 1].min() + edges[:, 3].max()) / 2))
        return float((np.minimum(direct, mirrored / 3) / (0.005 * self._image.width)).clip(0, 1).mean())

    def _lopsided(self, edges: Float[np.ndarray, "n 4"]) -> float:
        """How far the layout is from the middle of its room."""
        room = self._problem.spec.inside
        middle = (edges[:, :2].min(0) + edges[:, 2:].max(0)) / 2
        return float(abs((middle - room[:2]) / room[2:] - 0.5) @ (0.5, 1))

    def _staggered(self, edges: Float[np.ndarray, "n 4"]) -> float:
        """Boxes that are stacked as a block, yet share no edge or centre."""
        lines, gaps = _lines(edges), (edges[:, 1] - edges[:, None, 3]) / self._unit
        stacked = (
            (gaps >= 0)
            & (gaps < 0.07)
            & (edges[:, None, 0] < edges[:, 2])
            & (edges[:, 0] < edges[:, None, 2])
        )
        return float(
            (abs(lines[:, None] - lines).min(-1) / (0.008 * self._image.width)).clip(0, 1)[stacked].sum()
        )

    def _scattered(self, texts: Float[np.ndarray, "n 4"]) -> float:
        """Texts that are read before the headline, and a second text that is far from it."""
        if len(texts) < 2:
            return 0.0
        gap = np.maximum(texts[1, :2] - texts[0, 2:], texts[0, :2] - texts[1, 2:]).max() / self._unit
        return float((texts[1:, 1] < texts[0, 1]).sum() + np.clip(gap / 0.1 - 0.6, 0, 1))

    def _cramped(self, edges: Float[np.ndarray, "n 4"]) -> float:
        """Boxes that all but touch each other, or the edge of the canvas."""
        gaps = np.maximum(edges[:, None, :2] - edges[:, 2:], edges[:, :2] - edges[:, None, 2:]).max(-1)
        gaps = gaps[np.triu_indices(len(edges), 1)] / self._unit
        margins = np.minimum(edges[:, :2], self._extent[:2] - edges[:, 2:]).min(-1) / self._unit
        close = 0.024 if self._in_room else 0.012  # a room's type is larger
        return float((1 - gaps / close).clip(0, 1).sum() + (1 - margins / 0.035).clip(0, 1).sum())

    def _typesetting(self, elements: Sequence[Element], bare: Sequence[Element]) -> dict[str, float]:
        sizes, backings = type_sizes(elements, self._image.size), 0
        for element in bare:
            if element.id in sizes:
                backings += self._backdrop.needs_backing(
                    element.box, element.content.color, sizes[element.id]
                )
            elif element.content.image:
                backings += self._backdrop.logo_contrast(element.box, load_logo(element.content.image)) < 0.5
        short = [np.log(_FULL_TYPE[rank > 0] * self._unit / size) for rank, size in enumerate(sizes.values())]
        return {"small_type": float(np.clip(short, 0, None).sum()), "backings": backings}

    @cached_property
    def _backdrop(self) -> Backdrop:
        return Backdrop(self._image)


def choose(candidates: Sequence[Candidate], costs: Sequence[float], count: int) -> list[int]:
    """The cheapest, then each next one by its cost plus its likeness to those chosen. Never a repeat."""
    edges = [_edges(candidate.elements) for candidate in candidates]
    likeness = np.zeros(len(candidates))
    chosen: list[int] = []
    while len(chosen) < count and np.isfinite(likeness).any():
        chosen.append(int(np.argmin(costs + _SIMILARITY * likeness)))
        likeness = np.maximum(likeness, [_likeness(edges[chosen[-1]], other) for other in edges])
    return chosen


def _likeness(a: Float[np.ndarray, "n 4"], b: Float[np.ndarray, "m 4"]) -> float:
    if np.array_equal(a, b):
        return np.inf
    return float(intersection(a[:, None], b[None]).max(1).sum() / max(area(a).sum(), area(b).sum()))


def _lines(edges: Float[np.ndarray, "n 4"]) -> Float[np.ndarray, "n 3"]:
    return np.stack([edges[:, 0], (edges[:, 0] + edges[:, 2]) / 2, edges[:, 2]], -1)


def _edges(elements: Sequence[Element]) -> Float[np.ndarray, "n 4"]:
    return np.array([element.box.edges for element in elements], float)
