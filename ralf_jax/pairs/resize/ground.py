"""The ground of a design at another size: fills follow their zones, and pictures are cropped again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float
from PIL import Image

from ralf_jax.layout.boxes import intersection
from ralf_jax.layout.element import Box
from ralf_jax.pairs.resize.anatomy import WORKING_SIDE, Anatomy, Hero
from ralf_jax.pairs.resize.enlarging import steepened
from ralf_jax.pairs.resize.rooms import Allotment
from ralf_jax.pairs.resize.units import Bounds, moved
from ralf_jax.pairs.resize.zones import Zone
from ralf_jax.poster.framing.ground import ground_scene
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.render.color import contrast, luminance
from ralf_jax.render.contrast import LARGE_CONTRAST
from ralf_jax.render.raster import to_image
from ralf_jax.sources.drawing import flattened, view
from ralf_jax.sources.layers import Layer, around, box_of
from ralf_jax.sources.split import Look

_GRAIN, _GENTLE = 15, 14  # over so many pixels, a gradient changes by less than this, of 255
_GUARD = 2  # pixels
_CORNER = 0.3  # of a frame's or a card's shorter side, which does not stretch

Knots = Float[np.ndarray, "n 2"]  # a place on the new canvas, and the place in the source that it shows


class Warp(NamedTuple):
    """From a new canvas to its source, one axis at a time."""

    knots: tuple[Knots, Knots]  # across, and down
    is_transposed: bool
    old: tuple[int, int]
    new: tuple[int, int]

    @classmethod
    def even(cls, old: tuple[int, int], new: tuple[int, int]) -> "Warp":
        across, down = (np.array([[0, 0], [new[axis], old[axis]]], float) for axis in (0, 1))
        return cls((across, down), False, old, new)

    @classmethod
    def of(cls, allotment: Allotment, anatomy: Anatomy, new: tuple[int, int]) -> "Warp":
        """Words keep the part of a gradient that they had."""
        zoning, axis, cuts, old = allotment.zoning, allotment.axis, allotment.cuts, anatomy.design.size
        rooms, points = {id(each.zone): each.room for each in allotment.lodgings}, list[tuple[float, float]]()
        order, guards = (
            -1 if zoning.is_flipped else 1,
            _GUARD * np.divide(old, min(*new, WORKING_SIDE)).clip(1),
        )
        seams = {
            0,
            old[zoning.axis],
            *(edge for zone in zoning.zones if zone.kind == "seam" for edge in zone[1:3]),
        }
        for at, zone in enumerate(zoning.zones):
            # The blended pixels of a seam must not be drawn out into a stripe.
            guard = 0 if zone.kind == "seam" else min(guards[zoning.axis], (zone.end - zone.start) / 3)
            low, high = (
                zone.start + (guard if zone.start in seams else 0),
                zone.end - (guard if zone.end in seams else 0),
            )
            ends, inner = [low, high][::order], []
            if room := rooms.get(id(zone)):
                span = _under_the_words(anatomy, zone, zoning.axis).clip(low, high)[::order]
                inner = list(zip(room.edges[axis::2], span.tolist(), strict=True))
                rate = (span[1] - span[0]) / room[2 + axis]
                # What lay far from the words at an end of the canvas is cropped, not squeezed into a sliver.
                for end, (place, source) in enumerate(inner):
                    if at == end * (len(zoning.zones) - 1):
                        ends[end] = float(np.clip(source + rate * (cuts[at + end] - place), low, high))
            points += [(cuts[at], ends[0]), *inner, (cuts[at + 1], ends[1])]
        rim = 0.005 * old[1 - zoning.axis]  # a fill may stop a hair short of the edge
        along, across = (
            np.array(points, float),
            np.array([[0, rim], [new[1 - axis], old[1 - zoning.axis] - rim]], float),
        )
        along[:, 0] = np.maximum.accumulate(along[:, 0]) + 1e-6 * np.arange(len(along))
        return cls((across, along) if axis else (along, across), axis != zoning.axis, old, new)

    def onto(self, edges: Bounds) -> Bounds:
        """Where a box of the source falls."""
        ends = []
        for axis, knots in enumerate(self.knots):
            source = 1 - axis if self.is_transposed else axis
            knots = knots if knots[0, 1] <= knots[-1, 1] else knots[::-1]
            ends.append(np.sort(np.interp(edges[source::2], knots[:, 1], knots[:, 0])))
        return np.array(ends).T.ravel()

    def filled(self, layer: Layer) -> Layer:
        size = self.new[::-1] if self.is_transposed else self.new
        size = min(self.old[0], 2 * size[0]), min(self.old[1], 2 * size[1])
        source = view(layer, Box(0, 0, *self.old), size)
        source = source.transpose(Image.Transpose.TRANSPOSE) if self.is_transposed else source
        steps = np.divide(source.size, self.old[::-1] if self.is_transposed else self.old)
        image = _remapped(
            source, [knots * (1, step) for knots, step in zip(self.knots, steps, strict=True)], self.new
        )
        ink = Box.from_edges(*image.getbbox() or (0, 0, 1, 1))
        return replace(layer, box=ink, pixels=image.crop(ink.edges), rotation=0, live=None)


def sliced(layer: Layer, edges: Bounds, box: Box, scale: float, is_boxy: bool = True) -> Layer:
    """Stretched from `edges` to `box` in its middle only, so that its corners keep their shape."""
    flat, knots = flattened(layer, layer.edges), []
    assert flat.pixels
    stretch = np.tile(box[2:] / (edges[2:] - edges[:2]), 2)
    if not is_boxy:  # it has no corners, and stretches evenly
        return replace(flat, box=box_of(np.tile(box[:2], 2) + stretch * (flat.edges - np.tile(edges[:2], 2))))
    corner = _CORNER * min(*(edges[2:] - edges[:2]), min(box[2:]) / scale)
    outer = np.array(box.edges) + np.minimum(scale, stretch) * (flat.edges - edges)
    size = np.rint(outer[2:] - outer[:2]).clip(1).astype(int)
    source = flat.pixels.resize(
        np.rint(np.multiply(flat.pixels.size, min(scale, 1))).clip(1).astype(int).tolist(),
        Image.Resampling.LANCZOS,
    )
    for axis in (0, 1):
        length = flat.box[2 + axis]
        first = last = min(corner, 0.45 * length, 0.45 * size[axis] / scale)
        points = [
            (0, 0),
            (scale * first, first),
            (size[axis] - scale * last, length - last),
            (size[axis], length),
        ]
        knots.append(np.array(points) * (1, source.size[axis] / length))
    return replace(
        flat,
        box=Box(*np.rint(outer[:2]).tolist(), *size.tolist()),
        pixels=_remapped(source, knots, size.tolist()),
    )


def cropped_to(scene: Sequence[Look], window: Bounds, words: tuple[Bounds, Bounds] | None) -> Iterator[Layer]:
    """A picture that fills a window, with its partners in register. `words` were, and are, over one part."""
    edges, window = scene[0].edges, np.rint(window)
    lengths = (window[2:] - window[:2]).clip(1)
    scale = float((lengths / (edges[2:] - edges[:2])).max())
    was, now = words or (edges, window)
    shift = (now[:2] + now[2:]) / 2 - scale * (was[:2] + was[2:]) / 2
    shift = np.minimum(
        np.maximum(shift, window[:2] + lengths - scale * edges[2:]), window[:2] - scale * edges[:2]
    )
    return _cropped(scene, scale, shift, np.concatenate([window[:2], window[:2] + lengths]))


def framed_hero(hero: Hero, placement: Placement, size: Size) -> Iterator[Layer]:
    scale = float(np.divide(placement.photo[2:], hero.edges[2:] - hero.edges[:2]).max())
    shift, shown = placement.photo[:2] - scale * hero.edges[:2], np.array(placement.shown.edges, float)
    if hero.kind == "cut-out":
        yield from (moved(look.layer, scale, shift) for look in hero.looks)
        return
    for layer in _cropped(hero.looks, scale, shift, shown):
        if placement.feather and layer.id == hero.base.layer.id:
            whole = to_image(ground_scene(hero.view.image, placement._replace(color=None), Size(*size[:2])))
            yield replace(
                layer, box=placement.window, pixels=whole.crop(placement.window.edges).convert("RGBA")
            )
        else:
            yield layer


def _under_the_words(anatomy: Anatomy, zone: Zone, axis: int) -> Float[np.ndarray, " 2"]:
    """Where they start and end in the source, less any end of a gradient on which they were faint."""
    span = around([unit.edges for unit in zone.units])[axis::2]
    texts = [look for unit in zone.units for look in unit.bare if look.layer.type == "text"]
    if anatomy.pictures or not texts:
        return span
    inks = [
        np.median(
            luminance(
                (255 * look.pixels[look.pixels[..., 3] > look.pixels[..., 3].max() / 2]).astype(np.uint8)
            )
        )
        for look in texts
    ]
    tones, places = luminance(anatomy.canvas).mean(axis), np.linspace(span[0], span[1], 32)
    behind = np.interp(places, np.linspace(0, anatomy.design.size[axis], len(tones)), tones)
    clear = places[(contrast(np.array(inks)[:, None], behind) >= LARGE_CONTRAST).all(0)]
    return clear[[0, -1]] if len(clear) >= len(places) / 3 else span


def _cropped(
    scene: Sequence[Look], scale: float, shift: Float[np.ndarray, " 2"], window: Bounds
) -> Iterator[Layer]:
    for look in scene:
        layer = moved(look.layer, scale, shift)
        is_cut = not layer.live and intersection(layer.edges, window) > 0
        yield flattened(layer, window) if is_cut else layer


def _remapped(source: Image.Image, knots: Sequence[Knots], size: Sequence[int]) -> Image.Image:
    maps, zoom = [], 1.0
    for length, each in zip(size, knots, strict=True):
        centres = np.arange(length) + 0.5
        at = np.searchsorted(each[:, 0], centres).clip(1, len(each) - 1)
        # No pixel is taken from beyond its own zone, so a seam stays sharp.
        low, high = np.sort([each[at - 1, 1], each[at, 1]], 0)
        rim = np.minimum(0.5, (high - low) / 2)
        maps.append((np.interp(centres, *each.T).clip(low + rim, high - rim) - 0.5).astype(np.float32))
        zoom = max(zoom, length / max(np.ptp(each[:, 1]), 1))
    stored = np.asarray(source.convert("RGBa"))
    # Smoothed where it has no edge, or a gradient's dither would be drawn out into streaks.
    spread = cv2.morphologyEx(stored, cv2.MORPH_GRADIENT, np.ones((_GRAIN, _GRAIN), np.uint8))
    pixels, is_gentle = stored.astype(np.float32), cv2.inRange(spread, np.zeros(4), np.full(4, _GENTLE - 1.0))
    cv2.copyTo(cv2.GaussianBlur(pixels, (_GRAIN, _GRAIN), 0), is_gentle, pixels)
    across, down = np.meshgrid(*maps)
    remapped = cv2.remap(pixels, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    image = Image.frombytes("RGBa", (size[0], size[1]), np.rint(remapped).astype(np.uint8).tobytes()).convert(
        "RGBA"
    )
    return steepened(image, source, zoom)
