"""A resolved brief in the model's terms: a condition and rules going in, and elements coming out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np
from jaxtyping import Float, Int

from ralf_jax.decoding.rules import MAX_SHAPES, Rules, rules_of
from ralf_jax.errors import InputError
from ralf_jax.generators.model import Model
from ralf_jax.layout.boxes import from_edges
from ralf_jax.layout.conditions import Condition, importance
from ralf_jax.layout.element import Box, Element
from ralf_jax.layout.layouts import EMPTY
from ralf_jax.layout.relations import COVERS, KINDS, REGIONS
from ralf_jax.poster.brief.spec import Part, Relation, Spec
from ralf_jax.poster.solve.limits import Limits, limits
from ralf_jax.render.setting import NEARLY_FITS
from ralf_jax.typeset.text import min_size

# What the headline and other texts are given at first, in multiples of the smallest legible size.
_HEADLINE_COMFORT, _COMFORT = 3.0, 1.4


def text_limits(spec: Spec, explain: bool = True) -> Limits:
    """Raises InputError if the brief contradicts itself, or if a text cannot fit."""
    legible, smallest = min_size(spec.width, spec.height), []
    for part in spec.parts:
        shapes = _shapes(part, least_type(part, legible)) if part.member else np.ones((1, 2))
        smallest.append(tuple(shapes.min(0)))
    found = limits(spec, smallest, explain)
    for part, (width, height) in zip(spec.parts, found.size[..., 1], strict=True):
        if part.member and part.member.largest_size(width, height) < least_type(part, legible) * NEARLY_FITS:
            raise InputError(
                f"{spec.source}: element {part.id!r}: the text does not fit in {width:.0f}x{height:.0f} "
                f"pixels at {least_type(part, legible):.1f} px; shorten it or give it more room"
            )
    return found


def least_type(part: Part, legible: float) -> float:
    """A font size that the brief sets holds, unless the brief also sets a box that is too small for it."""
    size = part.content.font_size or legible
    return size if part.is_free else min(size, legible)


class Problem:
    """Raises InputError if the brief has no layout."""

    def __init__(self, spec: Spec, model: Model, order: Sequence[Relation] = (), gap: float = 0) -> None:
        """The masks keep `order` and `gap` too, and the model is not told of them."""
        self.spec, self.labels = replace(spec, relations=(*spec.relations, *order)), model.labels
        self._told, self._gap = spec.relations, gap
        self._limits = text_limits(self.spec, explain=False)
        self._order = list(range(len(spec.parts)))
        self._order = model.trained_on.order(self._condition(model.config.slots), model.labels)
        self.condition = self._condition(model.config.slots)

    def rules(self, comfortable: bool) -> Rules:
        """With `comfortable`, texts that are free to grow get more than the least room."""
        spec, order, found = self.spec, self._order, self._limits
        rules, listed = rules_of(self.condition, (spec.width, spec.height)), slice(len(order))
        top, right, bottom, left = spec.margin
        rules.start[:] = rules.end[:] = [[left, spec.width - right], [top, spec.height - bottom]]
        edges = np.stack([found.low, found.high], -1)[order]
        rules.start[listed], rules.end[listed] = edges[:, :, 0], edges[:, :, 1]
        rules.size[listed], rules.area[listed] = found.size[order], found.area[order]
        rules.centre[listed] = found.centre[order]
        for index, region in spec.regions:  # a boundary belongs to the third below it
            centre = rules.centre[order.index(index), 1]
            centre[1] = max(centre[0], min(centre[1], (REGIONS.index(region) + 1) * spec.height / 3 - 0.01))
        for first, kind, second, _ in spec.relations[len(self._told) :]:
            rules.before[order.index(first), order.index(second), 1 if kind == "above" else 0] = True
        rules.aspect[listed] = [spec.parts[index].aspect or 0 for index in order]
        for index, part in enumerate(spec.parts):
            if part.member:
                rules.shapes[order.index(index)] = self._least_shapes(index, comfortable)
        rules.avoid[: len(spec.avoid)] = np.reshape([box.edges for box in spec.avoid], (-1, 4))
        return rules._replace(apart=np.asarray(True), gap=np.asarray(float(self._gap)))

    def elements(
        self, labels: Int[np.ndarray, " slots"], boxes: Float[np.ndarray, "slots 4"]
    ) -> list[Element]:
        """One sample, in the order of the brief's parts and then what was added."""
        elements = []
        for index, part in enumerate(self.spec.parts):
            # Exact lengths come from the brief again, since the sampler has only float32.
            box = boxes[self._order.index(index)].astype(float).round(3)
            size = part.size or box[2:].clip(*self._limits.size[index].T)
            least = np.maximum(self._limits.low[index, :, 0], self._limits.low[index, :, 1] - size)
            most = np.minimum(self._limits.high[index, :, 0], self._limits.high[index, :, 1] - size)
            placed = part.box or Box(*box[:2].clip(least, most).round(7).tolist(), *map(float, size))
            elements.append(Element(part.id, part.label, placed, part.content))
        for label, box in zip(labels[len(elements) :], boxes[len(elements) :], strict=True):
            if label != EMPTY:
                elements.append(Element("", self.labels[label], Box(*box.astype(float).round(3).tolist())))
        return elements

    def _least_shapes(self, index: int, comfortable: bool) -> Float[np.ndarray, "shapes 2"]:
        """A text's box must hold one of these."""
        part, room = self.spec.parts[index], self._limits.size[index, :, 1]
        assert part.member
        size = least_type(part, min_size(self.spec.width, self.spec.height))
        most = part.member.largest_size(*room)
        if comfortable and not (part.near or part.content.font_size):
            comfort = _HEADLINE_COMFORT if part.member.role == "headline" else _COMFORT
            size = max(size, min(comfort * size, most / 2))
        shapes = _shapes(part, min(size, most))
        shapes = shapes[(shapes <= room + 1e-6).all(-1)]
        return shapes[np.linspace(0, len(shapes) - 1, MAX_SHAPES).round().astype(int)]

    def _condition(self, slots: int) -> Condition:
        spec, slot_of = self.spec, self._order.index
        condition = Condition.blank(slots, spec.width / spec.height, spec.add_more)
        extent, ranks = np.tile([spec.width, spec.height], 2), importance([part.label for part in spec.parts])
        for index, part in enumerate(spec.parts):
            slot = slot_of(index)
            condition.labels[slot], condition.importance[slot] = self.labels.index(part.label), ranks[index]
            condition.has_box[slot], condition.has_size[slot] = bool(part.box), bool(part.box or part.size)
            if part.box:
                condition.boxes[slot] = from_edges(np.divide(part.box.edges, extent))
            elif part.size:
                condition.boxes[slot, 2:] = part.size / extent[:2]
            if part.near:
                condition.rough[slot] = from_edges(np.divide(part.near.edges, extent)).clip(0, 1)
                condition.has_rough[slot] = True
            if part.covers is not None:
                condition.relations[slot, slot_of(part.covers), COVERS] = True
            condition.lengths[slot] = part.length
        for subject, kind, other, _ in self._told:
            condition.relations[slot_of(subject), slot_of(other), KINDS.index(kind)] = True
        for index, region in spec.regions:
            condition.regions[slot_of(index)] = REGIONS.index(region)
        return condition


def named(elements: Sequence[Element]) -> list[Element]:
    """Each that the model added gets the first name of its label that is free."""
    found = list(elements)
    for at, element in enumerate(found):
        if not element.id:
            names = (f"{element.label}{number}" for number in count(1))
            found[at] = replace(element, id=next(n for n in names if all(n != each.id for each in found)))
    return found


def _shapes(part: Part, size: float) -> Float[np.ndarray, "shapes 2"]:
    """From the narrowest to the widest."""
    assert part.member
    return np.array(sorted(outline[:2] for outline in part.member.outlines)) * size
