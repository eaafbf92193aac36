"""A resolved brief in the model's terms: a condition and rules going in, and elements coming out."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from jaxtyping import Float, Int

from ralf_jax.decoding.rules import MAX_SHAPES, Rules, rules_of
from ralf_jax.errors import InputError
from ralf_jax.generators.trained_on import TrainedOn
from ralf_jax.layout.boxes import from_edges
from ralf_jax.layout.conditions import Condition, importance
from ralf_jax.layout.element import Box, Element
from ralf_jax.layout.layouts import EMPTY
from ralf_jax.layout.relations import COVERS, KINDS, REGIONS
from ralf_jax.poster.brief.spec import Spec
from ralf_jax.poster.solve.limits import limits
from ralf_jax.render.compose import lettering
from ralf_jax.typeset.text import Measured, measure, min_size

# What the headline and other texts are given at first, in multiples of the smallest legible size.
_COMFORT = 3.0, 1.4


class Problem:
    """Raises InputError if the brief contradicts itself, a text cannot fit, or the model cannot take it."""

    def __init__(self, spec: Spec, labels: Sequence[str], slots: int, trained_on: TrainedOn) -> None:
        self.spec, self.labels = spec, labels
        self.legible = min_size(spec.width, spec.height)
        self.texts = self._measure()
        smallest = [(1.0, 1.0)] * len(spec.parts)
        for index, text in self.texts.items():
            smallest[index] = (
                min(w.width for w in text.wraps) * self.legible,
                min(w.height for w in text.wraps) * self.legible,
            )
        self._limits = limits(spec, smallest)
        for index, text in self.texts.items():
            width, height = self._limits.size[index, :, 1]
            if text.largest_size(width, height) < self.legible * 0.999:
                raise InputError(
                    f"{spec.source}: element {spec.parts[index].id!r}: the text does not fit in "
                    f"{width:.0f}x{height:.0f} pixels at the legible {self.legible:.1f} px; "
                    "shorten it or give it more room"
                )
        self._order = list(range(len(spec.parts)))
        self._order = trained_on.order(self._condition(slots), labels)
        self.condition = self._condition(slots)
        if cause := trained_on.refusal(self.condition):
            raise InputError(f"{spec.source}: {cause}")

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
        rules.aspect[listed] = [spec.parts[index].aspect or 0 for index in order]
        for rank, (index, text) in enumerate(self.texts.items()):
            room, size = found.size[index, :, 1], self.legible
            if comfortable and not spec.parts[index].near:
                size = max(size, min(size * _COMFORT[rank > 0], float(text.largest_size(*room)) / 2))
            size = min(size, float(text.largest_size(*room)))
            shapes = np.array([(wrap.width, wrap.height) for wrap in text.wraps]) * size
            shapes = shapes[(shapes <= room + 1e-6).all(-1)]
            spread = np.linspace(0, len(shapes) - 1, MAX_SHAPES).round().astype(int)
            rules.shapes[order.index(index)] = shapes[spread]
        rules.avoid[: len(spec.avoid)] = np.reshape([box.edges for box in spec.avoid], (-1, 4))
        return rules._replace(apart=np.asarray(True))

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
                names = (f"{self.labels[label]}{number}" for number in count(1))
                name = next(name for name in names if all(name != element.id for element in elements))
                elements.append(Element(name, self.labels[label], Box(*box.astype(float).round(3).tolist())))
        return elements

    def _measure(self) -> dict[int, Measured]:
        """The parts that have words, by index. The first is the headline."""
        texts: dict[int, Measured] = {}
        for index, part in enumerate(self.spec.parts):
            if part.content.text and part.content.text.strip():
                try:
                    texts[index] = measure(part.content.text, lettering(part.content.font, not texts))
                except InputError as error:
                    raise InputError(f"{self.spec.source}: element {part.id!r}: {error}") from None
        return texts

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
            condition.lengths[slot] = _length(self.texts[index]) if index in self.texts else part.aspect or 0
        for subject, kind, other in spec.relations:
            condition.relations[slot_of(subject), slot_of(other), KINDS.index(kind)] = True
        for index, region in spec.regions:
            condition.regions[slot_of(index)] = REGIONS.index(region)
        return condition


def _length(text: Measured) -> float:
    """In line heights. A text with line breaks takes the room of its widest line on each."""
    widest = text.wraps[0]
    return widest.width * len(widest.lines) / 1.04
