"""Puts a design together again at its new size, with every layer that it had."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from ralf_jax.layout.boxes import area, intersection
from ralf_jax.layout.element import Box
from ralf_jax.pairs.resize.anatomy import Anatomy
from ralf_jax.pairs.resize.enlarging import enlarged
from ralf_jax.pairs.resize.ground import Warp, cropped_to, framed_hero, sliced
from ralf_jax.pairs.resize.placing import Proposal
from ralf_jax.pairs.resize.poses import Pose
from ralf_jax.pairs.resize.units import Bounds, Unit, joined, moved
from ralf_jax.pairs.resize.zones import Zoning
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.sources.drawing import draw, flattened, scaled
from ralf_jax.sources.layers import Layer, LayeredDesign, around, box_of, regrouped

PANEL = "added panel"

_VEIL = 0.7  # the opacity of a panel over a backdrop, which it would otherwise hide
_FRAME_INSET, _AIR = 0.04, 0.015  # of the shorter side: the most round a frame; between ornaments and words
_HIT_SIDE, _INK = 400, 25  # pixels at which a layer is looked at; the opacity that counts, of 255
_SHRINKING = 1, 0.7, 0.5, 0.35  # tried in turn for an ornament that is in the way


class Assembly:
    """Layers are kept by id as they are placed. `design` adds the rest, hidden."""

    def __init__(
        self,
        anatomy: Anatomy,
        size: Size,
        warp: Warp,
        scale: float,
        words: tuple[Bounds, Bounds] | None = None,
    ) -> None:
        """`scale` is for whatever has no other. `words` are where all of them lay, and now lie."""
        self.anatomy, self.size, self._scale = anatomy, size, scale
        self.layers: dict[str, Layer] = {}
        self.boxes: dict[Unit, Box] = {}
        self._canvas = np.array([0, 0, *size[:2]], float)
        self._add([warp.filled(look.layer) for look in anatomy.fills])
        for look in anatomy.frames:
            inset = np.minimum(abs(look.edges - anatomy.design.edges) * scale, _FRAME_INSET * min(size[:2]))
            box = box_of(self._canvas + inset * [1, 1, -1, -1])
            line = min(scale, 2 * min(size[:2]) / min(anatomy.design.size))  # a strip needs a thinner one
            self._add([sliced(look.layer, look.edges, box, line)])
        for scene in anatomy.pictures:
            self._add(
                cropped_to(scene, self._canvas if scene[0].bleeds.all() else warp.onto(scene[0].edges), words)
            )

    @classmethod
    def of(cls, anatomy: Anatomy, size: Size, arrangement: Proposal, scale: float) -> "Assembly":
        allotment, placement, hero = arrangement.allotment, arrangement.placement, anatomy.hero
        edges = [(pose.unit.edges, np.array(box.edges)) for pose, box in arrangement.boxes]
        words = (around([each[0] for each in edges]), around([each[1] for each in edges])) if edges else None
        assembly = cls(anatomy, size, Warp.of(allotment, anatomy, size[:2]), scale, words)
        kept_clear = []
        if hero:
            assembly._add(framed_hero(hero, placement, size))
            if hero.view.subject.is_found and hero.kind == "ground" and hero.view.subject.is_portrait:
                kept_clear.append(hero.view.subject.bounds_on(placement.photo))
        if placement.color:
            worded = [
                at
                for at, zone in enumerate(allotment.zoning.zones)
                if zone.kind != "stage" and (zone.shows if hero else zone.units)
            ]
            assembly._add_panels([allotment.band([at]) for at in worded], placement.color)
        assembly._place(arrangement.boxes)
        air = _AIR * min(size[:2])
        assembly._adorn([*(box.grown(air, air) for box in assembly.boxes.values()), *kept_clear])
        return assembly

    @classmethod
    def scaled(cls, anatomy: Anatomy, size: Size, zoning: Zoning) -> "Assembly":
        """For a canvas of nearly the same shape, on which the designer's arrangement stands."""
        stretch = np.divide(size[:2], anatomy.design.size)
        scale, hero = float(stretch.min()), anatomy.hero
        assembly = cls(anatomy, size, Warp.even(anatomy.design.size, size[:2]), scale)
        runs = [list(zone.units) for zone in zoning.zones if zone.units]
        runs += [
            [each] for each in (*anatomy.ornaments, *(unit for zone in zoning.zones for unit in zone.riders))
        ]
        if hero and hero.kind != "ground":
            runs.append([Unit(hero.looks, "figure", {})])
        for units in runs:
            whole = joined(units)
            box = assembly._kept(whole, scale)
            shift = np.array(box[:2]) - scale * whole.edges[:2]
            assembly._add(
                moved(layer if layer.live else assembly._trimmed(layer), scale, shift)
                for layer in whole.layers
            )
            assembly.boxes |= {
                unit: box_of(scale * unit.edges + np.tile(shift, 2))
                for unit in units
                if unit in anatomy.units
            }
        return assembly

    def design(self) -> LayeredDesign:
        source, size = self.anatomy.design, self.size
        rest = [self._hidden(layer) for layer in source.layers if layer.id not in self.layers]
        layers = [enlarged(layer) for layer in self.layers.values()] + rest
        # A panel comes after the layer whose place in the stack it shares.
        layers.sort(key=lambda layer: layer.id not in source.by_id)
        return LayeredDesign(f"{source.id}-{size}", size.width, size.height, regrouped(layers))

    def _add(self, layers: Iterable[Layer]) -> None:
        self.layers |= {layer.id: layer for layer in layers}

    def _add_panels(self, boxes: Sequence[Box], color: str) -> None:
        anatomy = self.anatomy
        lowest = min((layer.z for unit in anatomy.units for layer in unit.layers), default=np.inf)
        # Just above the picture that it hides, so that the designer's own bands stay over it.
        hidden = (
            [anatomy.hero.base.layer]
            if anatomy.hero
            else [scene[0].layer for scene in anatomy.pictures] or anatomy.ground
        )
        below = max((layer for layer in hidden if layer.z < lowest), key=lambda layer: layer.z, default=None)
        for at, box in enumerate(each for each in boxes if each.area):
            name = f"{PANEL} {at + 1}"
            while name in anatomy.design.by_id:  # a result is being resized again
                name += "+"
            pixels = Image.new("RGBA", (1, 1), color)
            self._add(
                [
                    Layer(
                        name,
                        "shape",
                        box,
                        pixels,
                        below.z if below else -1,
                        below.parent if below else None,
                        name=PANEL,
                        opacity=_VEIL if anatomy.pictures and not anatomy.hero else 1,
                    )
                ]
            )

    def _place(self, boxes: Sequence[tuple[Pose, Box]]) -> None:
        self.boxes = {pose.unit: box for pose, box in boxes}
        for pose, box in boxes:
            unit = pose.unit
            if unit.contents:
                scale = math.sqrt(box.area / unit.size.prod())
                self._add(
                    [
                        sliced(self._trimmed(layer), unit.edges, box, min(scale, self._scale), unit.is_boxy)
                        for layer in pose.layers
                    ]
                )
                continue
            scale, others = (
                box.width / (pose.edges[2] - pose.edges[0]),
                [b for each, b in self.boxes.items() if unit not in (each, *each.contents)],
            )
            self.boxes[unit] = box = self._to_its_edge(pose, box, others)
            shift = np.array(box[:2]) - scale * pose.edges[:2]
            for layer in pose.layers:
                whole = moved(layer, scale, shift)
                # Of what lay off the canvas, only the end of a shape that is in nobody's way may show.
                is_shown = layer.type == "text" or (layer.type == "shape" and not _hits(whole, others, box))
                self._add([whole if is_shown else moved(self._trimmed(layer), scale, shift)])

    def _to_its_edge(self, pose: Pose, box: Box, others: Sequence[Box]) -> Box:
        """A picture that the canvas cut off goes back to that edge, if the way is clear."""
        for side in np.flatnonzero(pose.cut) if pose.unit.role == "figure" else ():
            distance = self._canvas[side] - box.edges[side]
            slid = box.moved(0, distance) if side % 2 else box.moved(distance, 0)
            box = box if any(Box.around([box, slid]).overlap(other).area for other in others) else slid
        return box

    def _adorn(self, taken: Sequence[Box]) -> None:
        """Ornaments keep their places, and are left out where those are taken."""
        for unit in self.anatomy.ornaments:
            fits = float(np.divide(self.size[:2], unit.size).min())
            for share in _SHRINKING:
                scale = share * min(self._scale, fits)
                shift = np.array(self._kept(unit, scale)[:2]) - scale * unit.edges[:2]
                layers = [moved(self._trimmed(layer), scale, shift) for layer in unit.layers]
                if not any(_hits(layer, taken) for layer in layers):
                    self._add(layers)
                    break

    def _kept(self, unit: Unit, scale: float) -> Box:
        """With the same share of the spare room on either side of it, so that a bleed stays a bleed."""
        spare, lengths = np.subtract(self.anatomy.design.size, unit.size), scale * unit.size
        share = np.where(spare > 1, unit.edges[:2] / np.maximum(spare, 1), 0.5)
        return Box(*(share * (self.size[:2] - lengths)).tolist(), *lengths.tolist())

    def _trimmed(self, layer: Layer) -> Layer:
        edges = self.anatomy.design.edges
        return (
            flattened(layer, edges)
            if (layer.edges.clip(0, np.tile(edges[2:], 2)) != layer.edges).any()
            else layer
        )

    def _hidden(self, layer: Layer) -> Layer:
        """It goes along with the layer that it most resembles, as another wording of a text should."""
        source = self.anatomy.design
        if layer.type == "group":
            return layer
        near = [each for each in source.shown if each.id in self.layers and area(each.edges) > 0]
        twin = max(near, key=lambda each: _likeness(each.edges, layer.edges), default=None)
        scale, middle = (
            float(np.divide(self.size[:2], source.size).min()),
            (layer.edges[:2] + layer.edges[2:]) / 2,
        )
        target = middle * np.divide(self.size[:2], source.size)
        if twin and _likeness(twin.edges, layer.edges) > 0.1:
            now, was = self.layers[twin.id].edges, twin.edges.clip(0, np.tile(source.size, 2))
            ratios = (now[2:] - now[:2]) / (was[2:] - was[:2])
            scale = float(ratios.max() if twin in self.anatomy.ground else np.sqrt(ratios.prod()))
            target = (now[:2] + now[2:]) / 2 + scale * (middle - (was[:2] + was[2:]) / 2)
        hidden = replace(moved(layer, scale, target - scale * middle), visible=False)
        reach = self._canvas + np.tile(self.size[:2], 2) * [-0.5, -0.5, 0.5, 0.5]
        is_huge = layer.pixels and not layer.live and area(hidden.edges) > area(reach)
        return flattened(hidden, reach) if is_huge else hidden


def _likeness(a: Bounds, b: Bounds) -> float:
    shared = intersection(a, b)
    return float(shared / max(area(a) + area(b) - shared, 1e-9))


def _hits(layer: Layer, boxes: Sequence[Box], own: Box | None = None) -> bool:
    """Whether it has ink in any of these boxes, other than within `own`."""
    window = box_of(layer.edges).grown(1, 1)
    if not (near := [box for box in boxes if box.overlap(window).area]):
        return False
    step = min(1, _HIT_SIDE / max(window[2:]))
    alpha = np.array(draw([layer], window, scaled(window[2:], step)).getchannel("A"))

    def cells(box: Box) -> tuple[slice, slice]:
        left, top, right, bottom = (
            (step * np.array(box.overlap(window).moved(-window.left, -window.top).edges)).round().astype(int)
        )
        return slice(top, bottom), slice(left, right)

    if own:
        alpha[cells(own.grown(1, 1))] = 0
    return any(alpha[cells(box)].max(initial=0) > _INK for box in near)
