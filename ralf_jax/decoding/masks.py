"""Decoding-space restriction for one candidate: which bins are legal, and what each stands for in pixels.

A bin is legal if any length in it is. It then stands for the legal length nearest its middle, a whole
pixel if there is one, so a constraint never has to fall on the grid of bins.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from ralf_jax.decoding.rules import FAR, Rules
from ralf_jax.layout.conditions import UNKNOWN, Condition
from ralf_jax.layout.tokens import BINS, to_bins

_SLACK = 2e-3  # pixels, for float32

Scalar = Float[Array, ""]
Choices = tuple[Float[Array, " bins"], Bool[Array, " bins"]]


class Decoded(NamedTuple):
    """A layout as far as it is decoded, in pixels."""

    underlay: Bool[Array, " slots"]
    starts: Float[Array, "slots 2"]
    sizes: Float[Array, "slots 2"]

    @classmethod
    def given(cls, is_underlay: Bool[np.ndarray, " labels"], rules: Rules, condition: Condition) -> "Decoded":
        """Before the first token, the listed labels and the pins are known."""
        pinned, sizes = condition.has_box[:, None], jnp.asarray(rules.size[..., 0])
        underlay = jnp.asarray(is_underlay)[condition.labels] & (condition.labels != UNKNOWN)
        return cls(
            underlay, jnp.where(pinned, rules.centre[..., 0] - sizes / 2, 0), jnp.where(pinned, sizes, 0)
        )


class Masks:
    """For the element in `slot`, given those that are placed: the earlier ones, and every pin."""

    def __init__(self, slot: Int[Array, ""], draft: Decoded, rules: Rules, condition: Condition) -> None:
        self.slot, self.draft, self.rules, self.condition = slot, draft, rules, condition
        slots, pinned = len(draft.underlay), condition.has_box
        self.placed = (jnp.arange(slots) < slot) | (pinned & ~pinned[slot])
        self.ends = draft.starts + draft.sizes
        owned, covered = jnp.any(rules.covers, 1), jnp.any(rules.covers, 0)
        allowed = rules.covers | (~owned[:, None] & ~covered)
        self.may_hold = draft.underlay[:, None] & ~draft.underlay & allowed & self.placed[:, None]
        self.holdable = self.placed & ~draft.underlay & allowed[slot] & ~self._held()
        loose = rules.apart & draft.underlay & ~owned & ~pinned & ~condition.has_rough
        free = (condition.labels != UNKNOWN) & ~draft.underlay & ~covered & ~pinned & ~condition.has_rough
        # From top to bottom, an underlay comes before what it holds. A loose one holds the next element.
        self.binds = rules.covers | (loose[:, None] & free & np.eye(slots, k=1, dtype=bool))
        self.must_hold = loose[slot] & self.holdable.any() & ~self.binds[slot].any()

    def labels(self, is_underlay: Bool[np.ndarray, " labels"]) -> Bool[Array, " labels+1"]:
        """The last entry is the end of the layout."""
        given, add_more = self.condition.labels[self.slot], self.condition.add_more
        free = add_more & (~is_underlay | ~self.rules.apart | self.holdable.any())
        legal = jnp.append(free, ~add_more | (self.slot > 0))
        return jnp.where(given == UNKNOWN, legal, jnp.arange(len(legal)) == given)

    def choices(self, field: int) -> Choices:
        """For cx, cy, w or h (0 to 3). A centre's values are those of the left or top edge."""
        values, legal = self._positions(field) if field < 2 else self._sizes(field - 2)
        given = (self.condition.has_box if field < 2 else self.condition.has_size)[self.slot]
        own = jnp.arange(BINS) == to_bins(self.condition.boxes[self.slot, field])
        return values, jnp.where(given, own & legal.any(), legal)

    def _held(self) -> Bool[Array, " slots"]:
        starts, ends = self.draft.starts, self.ends
        inside = ((starts[:, None] <= starts + _SLACK) & (ends <= ends[:, None] + _SLACK)).all(-1)
        return (inside & self.may_hold).any(0)

    def _edges(self, axis: int) -> tuple[Scalar, Scalar, Scalar, Scalar]:
        """The least and most start, then the least and most end."""
        rules, slot, placed = self.rules, self.slot, self.placed
        starts, ends = self.draft.starts[:, axis], self.ends[:, axis]
        covered, met = rules.covers[slot] & placed, rules.meets[slot] & placed
        (start_least, start_most), (end_least, end_most) = rules.start[slot, axis], rules.end[slot, axis]
        holders = self.binds[:, slot] & placed
        start_least = jnp.maximum(start_least, _most(starts, holders))
        end_most = jnp.minimum(end_most, _least(ends, holders))
        return (
            jnp.maximum(start_least, _most(ends + rules.gap, rules.before[:, slot, axis] & placed)),
            jnp.minimum(start_most, jnp.minimum(_least(starts, covered), _least(ends - 1, met))),
            jnp.maximum(end_least, jnp.maximum(_most(ends, covered), _most(starts + 1, met))),
            jnp.minimum(end_most, _least(starts - rules.gap, rules.before[slot, :, axis] & placed)),
        )

    def _span(self, axis: int) -> tuple[Scalar, Scalar]:
        start_least, start_most, end_least, end_most = self._edges(axis)
        least, most = self.rules.size[self.slot, axis]
        return jnp.maximum(least, end_least - start_most), jnp.minimum(most, end_most - start_least)

    def _sizes(self, axis: int) -> Choices:
        rules, slot, sizes = self.rules, self.slot, self.draft.sizes
        least, most = self._span(axis)
        other_least, other_most = (sizes[slot, 0],) * 2 if axis else self._span(1)
        areas = rules.ratio[slot] * sizes.prod(-1, keepdims=True)
        area_least = jnp.maximum(rules.area[slot, 0], _most(areas[:, 0], self.placed))
        area_most = jnp.minimum(rules.area[slot, 1], areas[:, 1].min(where=self.placed, initial=FAR**2))
        lows, highs = [least, area_least / other_most], [most, area_most / other_least]

        awaited = self.binds[slot] & ~self.placed  # an underlay leaves room for what it is to hold
        shapes = jnp.where(awaited.any(), rules.shapes[awaited.argmax()], rules.shapes[slot])
        lows.append(_most(jnp.asarray(rules.size[:, axis, 0]), awaited))
        lows.append(_least(shapes[:, axis], shapes[:, 1 - axis] <= other_most + _SLACK))
        to_hold = _least(sizes[:, axis], self.holdable & (sizes[:, 1 - axis] <= other_most + _SLACK))
        lows.append(jnp.where(self.must_hold, to_hold, 0))

        kept, aspect = rules.aspect[slot] > 0, rules.aspect[slot].clip(1e-6)
        if axis:
            low, high = other_least / aspect - 0.5, other_most / aspect + 0.5
        else:
            low = jnp.maximum(aspect * (other_least - 0.5), jnp.sqrt(aspect * area_least))
            high = jnp.minimum(aspect * (other_most + 0.5), jnp.sqrt(aspect * area_most))
        lows.append(jnp.where(kept, low, 0))
        highs.append(jnp.where(kept, high, FAR))
        return _choices(jnp.stack(lows).max(), jnp.stack(highs).min(), rules.canvas[axis], 0)

    def _starts(self, axis: int) -> Choices:
        start_least, start_most, end_least, end_most = self._edges(axis)
        size, centre = self.draft.sizes[self.slot, axis], self.rules.centre[self.slot, axis]
        least = jnp.stack([start_least, end_least - size, centre[0] - size / 2]).max()
        most = jnp.stack([start_most, end_most - size, centre[1] - size / 2]).min()
        return _choices(least, most, self.rules.canvas[axis], size / 2)

    def _positions(self, axis: int) -> Choices:
        tops, legal_tops = self._starts(1)
        if axis:
            return tops, legal_tops & self._free(self.draft.starts[self.slot, :1], tops)[0]
        lefts, legal_lefts = self._starts(0)
        return lefts, legal_lefts & (self._free(lefts, tops) & legal_tops).any(1)

    def _free(self, lefts: Float[Array, " x"], tops: Float[Array, " y"]) -> Bool[Array, "x y"]:
        """Overlap needs both axes to overlap, so counting obstacles over the grid is a matrix product."""
        rules, slot = self.rules, self.slot
        holds, lies_on = self.holdable & self.draft.underlay[slot], self.may_hold[:, slot]
        # An underlay has to hug what it holds, whatever lies beside that.
        gaps = jnp.where(self.draft.underlay[slot], 0, rules.gap)
        hits, nests = [], []
        for axis, start in enumerate((lefts[:, None], tops[:, None])):
            end = start + self.draft.sizes[slot, axis]
            starts, ends = self.draft.starts[:, axis], self.ends[:, axis]
            lows = jnp.append(starts - gaps, rules.avoid[:, axis])
            highs = jnp.append(ends + gaps, rules.avoid[:, 2 + axis])
            hit = jnp.minimum(end, highs) - jnp.maximum(start, lows) > _SLACK
            hits.append((hit & jnp.append(self.placed, np.ones(len(rules.avoid), bool))).astype(float))
            around = (start <= starts + _SLACK) & (ends <= end + _SLACK)
            within = (starts <= start + _SLACK) & (end <= ends + _SLACK)
            nests.append(((holds & around) | (lies_on & within)).astype(float))
        nested = nests[0] @ nests[1].T
        free = (hits[0] @ hits[1].T <= nested) & ((nested > 0) | ~self.must_hold)
        return free | ~rules.apart | self.condition.has_box[slot]


def _least(values: Float[Array, " n"], where: Bool[Array, " n"]) -> Scalar:
    return values.min(where=where, initial=FAR)


def _most(values: Float[Array, " n"], where: Bool[Array, " n"]) -> Scalar:
    return values.max(where=where, initial=-FAR)


def _choices(least: Scalar, most: Scalar, extent: Scalar, offset: Scalar | float) -> Choices:
    """For a length from `least` to `most`, whose bins measure it plus `offset`."""
    cuts = jnp.arange(BINS + 1) * extent / BINS - offset
    legal = (cuts[:-1] < most + _SLACK) & (cuts[1:] > least - _SLACK) & (least <= most + _SLACK)
    middles = (cuts[:-1] + cuts[1:]) / 2
    first, last = jnp.ceil(least - _SLACK), jnp.floor(most + _SLACK)
    values = jnp.where(first <= last, middles.round().clip(first, last), middles.clip(least, most))
    return jnp.where(legal.any(), values, middles.round()), legal
