"""The last pixels: boxes close in on their words, and edges that nearly line up are made to.

Every move is checked against the brief, and undone if it breaks it.
"""

import math
from dataclasses import replace

from ralf_jax.layout.element import UNDERLAY, Box, Element
from ralf_jax.layout.tokens import BINS
from ralf_jax.poster.brief.spec import NEAR_REACH
from ralf_jax.poster.check import violations
from ralf_jax.poster.search import is_legible
from ralf_jax.poster.solve.problem import Problem
from ralf_jax.render.alignment import alignment, held_by, is_button
from ralf_jax.render.compose import type_sizes
from ralf_jax.render.scene import ALONG

_REACH = 1.6 / BINS  # of the canvas: how far a box may move to line up
_BUTTON_PADDING = (0.8, 0.45), (0.55, 0.3), (0.3, 0.15)  # ems beside and above the words; the first that fits


def polish(problem: Problem, elements: list[Element]) -> list[Element]:
    work = _Polish(problem, elements)
    work.centre_buttons()
    work.snap(0)
    work.snap(1)
    work.fit_words()
    return work.elements


class _Polish:
    def __init__(self, problem: Problem, elements: list[Element]) -> None:
        self.problem, self.elements, spec = problem, list(elements), problem.spec
        self.canvas = spec.width, spec.height
        self.pinned = {index for index, part in enumerate(spec.parts) if part.box}
        self.rough = {index for index, part in enumerate(spec.parts) if part.near}
        self.held = {
            index: [elements.index(other) for other in held_by(element, elements)]
            for index, element in enumerate(elements)
            if element.label == UNDERLAY
        }
        self.buttons = {held[0]: at for at, held in self.held.items() if is_button(elements[at], elements)}

    def attempt(self, boxes: dict[int, Box]) -> bool:
        moved = [replace(e, box=boxes[at]) if at in boxes else e for at, e in enumerate(self.elements)]
        if violations(self.problem.spec, moved) or not is_legible(self.problem, moved):
            return False
        self.elements = moved
        return True

    def centre_buttons(self) -> None:
        for inner, outer in self.buttons.items():
            content, underlay = self.elements[inner].box, self.elements[outer].box
            if not self.attempt({inner: _sized(underlay, content.width, content.height, 0.5)}):
                self.attempt({outer: _sized(content, underlay.width, underlay.height, 0.5)})

    def snap(self, axis: int) -> None:
        """Each box in turn lines up with a settled one: pins first, then the most important."""
        extent, free = self.canvas[axis], [at for at in range(len(self.elements)) if at not in self.buttons]
        lines = [(0.5, extent / 2)]  # which edge, as a share of a box's size, and where

        def edge(at: int, along: float) -> float:
            return self.elements[at].box[axis] + along * self.elements[at].box[2 + axis]

        def support(along: float, line: float) -> float:
            return sum(max(0, 1 - abs(edge(at, along) - line) / (2 * _REACH * extent)) for at in free)

        for at in sorted(free, key=lambda at: at not in self.pinned):
            reach = extent * (NEAR_REACH if at in self.rough else _REACH)  # tidying is what was asked for
            near = [line for line in lines if abs(edge(at, line[0]) - line[1]) <= reach]
            for along, line in sorted(near, key=lambda line: -support(*line)):
                shift = round(line - edge(at, along))
                together = [at, *(inner for inner, outer in self.buttons.items() if outer == at)]
                if not shift or self.attempt(
                    {i: _moved(self.elements[i].box, axis, shift) for i in together}
                ):
                    break
            lines += [(along, edge(at, along)) for along in (0, 0.5, 1)]

    def fit_words(self) -> None:
        """A text's box shrinks to its ink, and a button closes around it. Edges that line up still do."""
        elements, sizes = self.elements, type_sizes(self.elements, self.canvas)
        for at, text in self.problem.texts.items():
            element, size = elements[at], sizes[elements[at].id]
            if at in self.rough:
                continue
            wrap, size = text.fit(element.box.width, element.box.height, size)
            width, height = math.ceil(wrap.width * size), math.ceil(wrap.height * size)
            if at not in self.buttons:
                along = ALONG[alignment(element, elements, self.canvas)]
                self.attempt({at: _sized(element.box, width, height, along)})
                continue
            outer = self.buttons[at]
            others = [other for other in elements if other is not element]
            along = ALONG[alignment(elements[outer], others, self.canvas)]
            for across, down in _BUTTON_PADDING[at == next(iter(self.problem.texts)) :]:
                padded = width + 2 * round(across * size), height + 2 * round(down * size)
                button = _sized(elements[outer].box, *padded, along)
                if self.attempt({outer: button, at: _sized(button, width, height, 0.5)}):
                    break


def _moved(box: Box, axis: int, shift: float) -> Box:
    return box._replace(top=box.top + shift) if axis else box._replace(left=box.left + shift)


def _sized(box: Box, width: float, height: float, along: float) -> Box:
    """A box of this size with the same middle row, and the same left edge, centre or right edge."""
    left, top = box.left + round(along * (box.width - width)), box.top + round((box.height - height) / 2)
    return Box(left, top, width, height)
