"""Places a design's units on a canvas of another shape. The model proposes, and legibility decides."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np
from jaxtyping import Float
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.layout.boxes import BoxMeans, area, intersection
from ralf_jax.layout.element import LOGO, TEXT, Box
from ralf_jax.pairs.resize.units import Unit
from ralf_jax.poster.designer import Designer
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.view import View
from ralf_jax.render.color import contrast, luminance
from ralf_jax.sources.layers import around, box_of
from ralf_jax.sources.split import Look

_STRIP = 2.5  # the aspect ratio from which a design is read from left to right
_MARGIN = 0.06  # of the shorter side, and more along the longer one
_FULLEST = 0.5  # of the room; past this, sampling seldom finds a layout
_ORDERED = 4  # how many of the main texts keep their reading order
_STEPS = 0.85 ** np.arange(12)
_LAYOUTS, _SAMPLES = 16, 64
_PLAIN_COST = 0.1  # of a plain row or column, where the best of the model's costs nought
_READABLE = 4.5  # a contrast ratio
_WEIGHTS = {
    "small": 2.0,
    "illegible": 3.0,
    "occlusion": 2.5,
    "model": 0.8,
    "parted": 1.2,
    "moved": 1.0,
    "adrift": 0.4,
}

UnitEdges = Float[np.ndarray, "units 4"]


def keep_places(units: Sequence[Unit], old: Sequence[int], size: Size, scale: float) -> UnitEdges:
    """Each unit has the same share of the spare room on either side of it, so a bleed stays a bleed."""
    rows = []
    for unit in units:
        room = size.safe_box if not unit.is_scenery else Box(0, 0, *size[:2])
        lengths = unit.size * min(scale, *np.divide(room[2:], unit.size))
        spare = np.subtract(old, unit.size)
        share = np.where(spare > 1, unit.edges[:2] / np.maximum(spare, 1), 0.5)
        start = room[:2] + share * (room[2:] - lengths)
        rows.append([*start, *(start + lengths)])
    return np.reshape(rows, (-1, 4))


class Arranger:
    """`before` and `after` are the old and the new canvas, small. `subject` is what should stay in view."""

    def __init__(
        self,
        units: Sequence[Unit],
        old: tuple[int, int],
        size: Size,
        before: Image.Image,
        after: Image.Image,
        subject: Image.Image,
    ) -> None:
        self._units, self._old, self._size = units, old, size
        self._sizes = np.array([unit.size for unit in units])
        self._extent, self._subject = np.tile(size[:2], 2), BoxMeans(np.asarray(subject) / 255)
        pad = _MARGIN * np.sqrt(min(size[:2]) * np.array(size[:2]))
        self._safe = np.array([*size.safe_box[:2], size.safe_box.right, size.safe_box.bottom], float)
        self._safe += [*pad, *-pad]
        # The same share of the canvas as before, unless the headline would lag far behind the rest.
        self._scale = float(np.sqrt(area(np.array([0, 0, *size.safe_box[2:]])) / np.prod(old)))
        self._scale *= 1.25 if _axis(size[:2]) < _axis(old) else 1  # a strip's words fill more of it
        self._scale = min(self._scale, 1.4 * float(self._fits(self._safe)[0]))
        self._was = np.array([unit.edges for unit in units])
        self._close = (1 - _gaps(self._was) / (0.15 * np.sqrt(np.prod(old)))).clip(0)
        bleeds = np.array([unit.bleeds for unit in units])
        self._bleeds = bleeds & ~np.roll(bleeds, 2, 1) & (not any(size.safe))
        self._inks = [
            (row, look, _fading(look, old, before, after))
            for row, unit in enumerate(units)
            for look in _bare(unit)
        ]

    def best(self, designer: Designer, view: View, room: Box | None, seed: int) -> UnitEdges:
        options = [(self._kept(), 0.0)]
        rooms = [self._safe]
        if room:
            inner = np.array([*room[:2], room.right, room.bottom])
            rooms.append(
                np.concatenate([np.maximum(inner, self._safe)[:2], np.minimum(inner, self._safe)[2:]])
            )
        for edges in rooms:
            options += self._proposals(designer, view, edges, seed)
            options += [(self._bled(each), _PLAIN_COST) for each in self._lined_up(edges)]
        return min(options, key=lambda option: self._cost(*option))[0]

    def _fits(self, room: Float[np.ndarray, " 4"]) -> Float[np.ndarray, " units"]:
        return ((room[2:] - room[:2]) / self._sizes).min(1) * 0.999

    def _kept(self) -> UnitEdges:
        """The designer's own arrangement, shrunk until nothing overlaps that did not."""
        apart = intersection(self._was[:, None], self._was[None]) == 0
        scale = min(self._scale, *self._fits(self._safe))
        while True:
            edges = keep_places(self._units, self._old, self._size, scale)
            if not intersection(edges[:, None], edges[None])[apart].any() or scale < 1e-3:
                return edges
            scale *= 0.93

    def _lined_up(self, room: Float[np.ndarray, " 4"]) -> Iterator[UnitEdges]:
        """One row or column in reading order, at a few places. It always exists, as a sample may not."""
        order, axis = self._reading_order(range(len(self._units)), room)
        lengths, across = room[2:] - room[:2], 1 - axis
        gaps = (len(order) - 1) * 0.06 * lengths[across] * (1 if axis else 4)
        sizes = self._sizes * np.minimum(self._scale, self._fits(room))[:, None]
        shrink = min(1, lengths[axis] / (sizes[:, axis].sum() + gaps))
        sizes, spare = shrink * sizes, lengths[axis] - shrink * (sizes[:, axis].sum() + gaps)
        for along, side, spread in product(
            (0, 0.25, 0.5, 0.75, 1), (0, 0.5, 1) if axis else (0.5,), (0, 0.5)
        ):
            pitch = sizes[order, axis] + (shrink * gaps + spread * spare) / max(1, len(order) - 1)
            starts = room[:2] + side * (lengths - sizes)
            starts[order, axis] = room[axis] + along * (1 - spread) * spare + pitch.cumsum() - pitch
            yield np.hstack([starts, starts + sizes])

    def _proposals(
        self, designer: Designer, view: View, room: Float[np.ndarray, " 4"], seed: int
    ) -> Iterator[tuple[UnitEdges, float]]:
        """Layouts at the two largest scales at which the model finds any, each with its cost by the model."""
        texts = [row for row, unit in enumerate(self._units) if TEXT in unit.roles]
        chain, axis = self._reading_order(texts[:_ORDERED], room)
        found = failed = 0
        for step in _STEPS:
            scales = np.minimum(step * self._scale, np.sqrt(step) * self._fits(room))
            sizes = self._sizes * scales[:, None]
            too_long = sizes[chain, axis].sum() > 0.9 * (room[2:] - room[:2])[axis] and len(chain) > 1
            if too_long or (len(sizes) > 1 and sizes.prod(1).sum() > _FULLEST * area(room)):
                continue
            brief = self._brief(designer, sizes.clip(1), chain, axis, room)
            try:
                layouts = designer.lay_out(view, brief, _LAYOUTS, seed, _SAMPLES)
            except InputError:  # too tight
                layouts = []
            for layout in layouts:
                boxes = {element.id: element.box for element in layout.elements}
                starts = np.array([boxes[str(row)][:2] for row in range(len(sizes))])
                yield self._bled(np.hstack([starts, starts + sizes])), np.log(layouts[0].score / layout.score)
            found, failed = found + bool(layouts), failed + (not layouts)
            if found == 2 or failed == 2:
                return

    def _reading_order(self, rows: Iterable[int], room: Float[np.ndarray, " 4"]) -> tuple[list[int], int]:
        """The units in the order that they were read, and the axis that they follow now."""
        return sorted(rows, key=lambda row: self._was[row, _axis(self._old)]), _axis(box_of(room)[2:])

    def _brief(
        self,
        designer: Designer,
        sizes: Float[np.ndarray, "units 2"],
        chain: Sequence[int],
        axis: int,
        room: Float[np.ndarray, " 4"],
    ) -> dict[str, Any]:
        known = designer.model.labels
        wanted = (TEXT if TEXT in unit.roles else LOGO for unit in self._units)
        labels = [label if label in known else TEXT if TEXT in known else known[0] for label in wanted]
        left, top, right, bottom = abs(room - [0, 0, *self._size[:2]]).tolist()
        return {
            "elements": [
                {"id": str(row), "label": label, "size": sizes[row].tolist()}
                for row, label in enumerate(labels)
            ],
            "relations": [[str(a), ("left_of", "above")[axis], str(b)] for a, b in pairwise(chain)],
            "margin": [top, right, bottom, left],
        }

    def _bled(self, edges: UnitEdges) -> UnitEdges:
        """What ran off one edge slides back to it, if the way is clear."""
        for row, side in np.argwhere(self._bleeds):
            slid = edges[row].copy()
            slid[side % 2 :: 2] += (side >= 2) * self._extent[side] - slid[side]
            if not intersection(slid, np.delete(edges, row, 0)).any():
                edges[row] = slid
        return edges

    def _moved(self, edges: UnitEdges) -> float:
        """From where things were, or else from the middle if a stack has become a row or a row a stack."""
        if _axis(self._old) == _axis(self._size[:2]):
            return float(
                np.average(abs(edges - self._was / np.tile(self._old, 2)).mean(1), weights=area(edges))
            )
        return float(abs(around(edges).reshape(2, 2).mean(0) - 0.5).sum())

    def _cost(self, edges: UnitEdges, by_model: float) -> float:
        scales, illegible = (edges[:, 2] - edges[:, 0]) / self._sizes[:, 0], [0.0]
        for row, look, fading in self._inks:
            box = np.tile(edges[row, :2], 2) + scales[row] * (
                look.edges - np.tile(self._units[row].edges[:2], 2)
            )
            illegible.append(float(fading(box / self._extent)))
        faults = {
            "small": np.log(self._scale / scales).mean(),
            "illegible": (max(illegible) + np.mean(illegible)) / 2,
            "occlusion": np.average(self._subject(edges / self._extent), weights=area(edges)),
            "model": by_model,
            "moved": self._moved(edges / self._extent),
            "adrift": (self._bleeds & (abs(edges - [0, 0, *self._size[:2]]) > 1)).any(1).sum(),
            "parted": (self._close * _gaps(edges) / self._extent.max()).max(),
        }
        return float(sum(_WEIGHTS[name] * value for name, value in faults.items()))


def _axis(size: Sequence[float]) -> int:
    """The one along which a design of this size is read."""
    return int(size[0] < _STRIP * size[1])


def _gaps(edges: UnitEdges) -> Float[np.ndarray, "units units"]:
    return np.maximum(edges[:, None, :2] - edges[:, 2:], edges[:, :2] - edges[:, None, 2:]).max(-1).clip(0)


def _bare(unit: Unit) -> list[Look]:
    """The layers that lie on the canvas itself."""
    return [
        look
        for look in unit.looks
        if not look.is_blank
        and not any(low.layer.z < look.layer.z and low.covers(look, 0.5) > 0.8 for low in unit.looks)
    ]


def _fading(look: Look, old: tuple[int, int], before: Image.Image, after: Image.Image) -> BoxMeans:
    """The contrast that a layer would lose at each place of the new canvas, as a log."""
    ink = np.average(luminance((255 * look.pixels[..., :3]).astype(np.uint8)), weights=look.pixels[..., 3])
    was, now = (np.log(contrast(luminance(np.asarray(canvas)), ink)) for canvas in (before, after))
    return BoxMeans((min(BoxMeans(was)(look.edges / np.tile(old, 2)), np.log(_READABLE)) - now).clip(0))
