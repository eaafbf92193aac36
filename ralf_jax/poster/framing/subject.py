"""What framing and scoring need to know of a photo: its subject, its calm parts, its tones and its edges."""

import math
from functools import cached_property
from itertools import compress

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8
from PIL import Image

from ralf_jax.layout.boxes import BoxMeans, area, overlap
from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.extension import reaches
from ralf_jax.poster.framing.placement import LEAST_FEATHER
from ralf_jax.poster.framing.rims import calm_depth, has_one_ground, is_grazed, paint_out, roughness
from ralf_jax.vision.saliency import clutter_map

GRID = 128
PLAIN_EDGE = 0.085  # the sharpest step along an edge that can be continued, as a share of white

_EVEN_RIM = 0.4  # likewise, the most that the ground may change just inside that edge
_SOFT_EDGE = 3 * PLAIN_EDGE  # a ground this rough can still be continued, though it shows
_SOFT_TEXTURE = 0.35  # unless it has more texture than this, such as wood grain, and would be a smear
_CUT_OFF = 0.1  # a subject that takes this much of an edge was cut off by it
_OUTLINE = 0.8  # clutter from which a line on a plain ground belongs to the subject
_AIR = 0.04  # of the photo, on each side of the subject
_PLAIN_GROUND = 0.3  # the median clutter; a busy photo in a plain border has more
_TRIM = 0.002  # of the subject's mass, left outside its bounds on each side
_REACH = 0.042  # of the root of the canvas's area: a box any nearer to the subject crowds it
_WHOLE = 0.28  # of what is salient: so much that touches no edge is the subject
_BUST, _BESIDE_A_HEAD = 1.6, 0.12  # in a head's heights: from its top to the chest, and the air at its sides
_WAIST = 1.7  # over the height of that
_ARM, _TALLEST = 2.6, 7  # in a head's heights: how far a person reaches to the side of it, and stands
_GAPS, _UNBROKEN = 0.15, 0.4  # of its width, may be shallower than this share of a subject's usual depth
_SHOULDER = 1  # likewise, how far a person reaches who has bystanders
_SURE_HEAD = 0.3  # on the map of heads
_BYSTANDER = 0.2  # of the largest head's area
_LEAST_HEAD = 26  # pixels of height at which a face can be made out
_STRIP, _WIDEST_STRIP = 0.7, 0.2  # of the room beside the subject, and of the photo's shorter side
_SURELY = 0.9  # of how far such a strip can be stretched
_HALO, _RIM = 3.5, 22  # cells

Closing = tuple[float, ...]  # how far the ground may go on beyond each edge, in the photo's lengths
CLOSED: Closing = (0, 0, 0, 0)
BoxEdges = Float[np.ndarray, "... 4"]


class Subject:
    """Maps are squares over the whole photo. Methods take the photo's edges on a canvas, and boxes there."""

    def __init__(
        self,
        photo: Image.Image,
        mask: UInt8[np.ndarray, "h w"],
        heads: Float[np.ndarray, "n n"],
        is_cut_out: bool,
    ) -> None:
        self.size, self.is_cut_out = photo.size, is_cut_out
        self.pixels = np.asarray(photo.resize((GRID, GRID), Image.Resampling.BOX))
        solid = (
            4 * cv2.resize(mask, (GRID, GRID), interpolation=cv2.INTER_AREA).astype("f4") / 255 - 1.6
        ).clip(0, 1)
        self.is_found = bool(solid.any())
        clutter = clutter_map(self.pixels, GRID)
        every_head = cv2.resize((2 * heads - 0.6).clip(0, 1).astype("f4"), (GRID, GRID))
        self.heads = _foremost(every_head)
        self.is_portrait = bool(self.heads.any())
        # Top, right, bottom, left. A closed edge has nothing that could be made up beyond it.
        edges = [(np.rot90(self.pixels, turns).copy(), np.rot90(solid, turns)) for turns in range(4)]
        may_be_trimmed = not self.is_portrait and has_one_ground(self.pixels)
        grazed = np.array([may_be_trimmed and own[:2].any() and is_grazed(rim) for rim, own in edges])
        for rim, _ in compress(edges, grazed):
            paint_out(rim)
        self.cut_off = np.array([own[0].mean() > _CUT_OFF for _, own in edges]) & ~grazed
        self.roughness = np.array([0.0 if is_cut_out else roughness(rim) for rim, _ in edges])
        self.closed = self.cut_off | (self.roughness > PLAIN_EDGE)
        if not is_cut_out and np.count_nonzero(self.closed) < 2 and np.median(clutter) < _PLAIN_GROUND:
            solid = np.maximum(solid, clutter > _OUTLINE)  # predictions miss cords and straps
        self.solid = solid if solid.any() else np.ones_like(solid)
        kept = self.solid  # what a crop has to keep
        if self.is_portrait:
            reach = _SHOULDER if (every_head - self.heads).max() > _SURE_HEAD else _ARM
            kept = _within_reach(kept, self.heads, reach * photo.height / photo.width)
        elif not grazed.any():
            kept = _without_props(kept)
        self.cut_off &= np.array([np.rot90(kept, turns)[0].any() for turns in range(4)])
        self.bounds = _bounds(kept)  # fractions of the photo
        left, top, right, bottom = self.bounds.edges
        # Likewise, from each edge to the subject or to any other thing. Only that much can be stretched.
        self.margins = np.minimum([top, 1 - right, 1 - bottom, left], [calm_depth(rim) for rim, _ in edges])
        grey = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY) / 255
        halo = np.maximum(solid, 1.6 * cv2.GaussianBlur(solid, (0, 0), _HALO)).clip(0, 1)
        # A ground that changes just inside its edge shows where a flat one is joined to it.
        self.unevenness = np.array(
            [_unevenness(np.rot90(grey, turns), np.rot90(halo, turns)) for turns in range(4)]
        )
        self.closed |= self.unevenness > (np.inf if is_cut_out else _EVEN_RIM)
        self.texture = float((clutter * (1 - halo)).sum() / max((1 - halo).sum(), 1))
        self._maps = {
            "solid": self.solid,
            "kept": kept,
            "heads": self.heads,
            "halo": halo,
            "clutter": clutter,
        }
        self._maps |= {"tone": grey, "tone squared": grey**2}
        self._means = {name: BoxMeans(values) for name, values in self._maps.items()}

    @cached_property
    def focus(self) -> tuple[float, float]:
        """Across and down the photo, what a crop centres on if it cannot hold the whole subject."""
        detail = self._maps["clutter"] ** 2 + 1e-6
        profile = self.heads if self.is_portrait else self._maps["kept"] if self.is_found else detail
        across, down = (profile.sum(axis) @ (np.arange(GRID) + 0.5) / profile.sum() / GRID for axis in (0, 1))
        return float(across), float(down)

    @cached_property
    def bust(self) -> Box:
        """Around the heads and down to their chests, as far as the photo goes."""
        heads = _heads_of(self.heads, self.solid)
        chest = heads.grown(_BESIDE_A_HEAD * min(heads[2:]), 0)._replace(height=_BUST * heads.height)
        return chest.overlap(Box(0, 0, 1, 1))

    @cached_property
    def closings(self) -> list[Closing]:
        """Of all edges, of the rough ones, and of the roughest, with the others stretched or free."""
        roughest = self.closed & (
            self.cut_off | (self.roughness > _SOFT_EDGE) | (self.texture >= _SOFT_TEXTURE)
        )
        softer = self.closing(roughest, self.closed), self.closing(roughest)
        return list(dict.fromkeys([CLOSED, self.closing(self.closed), *softer]))

    @cached_property
    def every_closing(self) -> list[Closing]:
        """Also those that extend a ground however rough."""
        rougher = self.closing(self.cut_off, self.closed), self.closing(self.cut_off)
        return list(dict.fromkeys([*self.closings, *rougher]))

    def closing(
        self, closed: Bool[np.ndarray, "4"], stretched: Bool[np.ndarray, "4"] | bool = False
    ) -> Closing:
        """An edge that is only `stretched` goes on no further than it can without a blur."""
        photo = Box(0, 0, *self.size)
        reach = np.roll(reaches(np.array(photo.edges), np.roll(self.strips(photo), 1)), -1)
        limits = np.where(stretched, _SURELY * reach / np.tile(self.size[::-1], 2), np.inf)
        return tuple(np.where(closed, 0, limits).tolist())

    def strips(self, photo: Box) -> list[float]:
        """How much at its top, right, bottom and left an extended ground is made from."""
        least, most = LEAST_FEATHER * min(photo[2:]), _WIDEST_STRIP * min(photo[2:])
        rooms = zip(self.margins.tolist(), 2 * photo[:1:-1], strict=True)
        return [min(max(_STRIP * margin * length, least), most) for margin, length in rooms]

    def is_faceless(self, height: float) -> bool:
        """It is a portrait whose head could not be made out, were all of it so many pixels high."""
        return self.is_portrait and self.bust.height / _BUST / self.bounds.height * height < _LEAST_HEAD

    @cached_property
    def half_figure(self) -> Box:
        """The same, down to about the waist."""
        return self.bust._replace(height=_WAIST * self.bust.height).overlap(Box(0, 0, 1, 1))

    @cached_property
    def is_close_up(self) -> bool:
        """It runs off two of the photo's edges or more, and is no portrait."""
        return bool(not self.is_portrait and np.count_nonzero(self.cut_off) > 1)

    @cached_property
    def runs_across(self) -> bool:
        """It runs off both sides and through the middle, as a wall of shelves or a range of hills does."""
        depths = self._maps["kept"].sum(0)
        is_unbroken = np.quantile(depths, _GAPS) > _UNBROKEN * np.median(depths)
        return self.is_close_up and bool(self.cut_off[1] and self.cut_off[3] and is_unbroken)

    @property
    def narrowest(self) -> float:
        """The aspect ratio of the narrowest window that the photo can fill with its whole subject."""
        return float(min(self.bounds.width + 2 * _AIR, 1) * self.size[0] / self.size[1])

    def bounds_on(self, photo: Box) -> Box:
        """In pixels of the canvas."""
        left, top, width, height = np.multiply(self.bounds, np.tile(photo[2:], 2)).tolist()
        return Box(photo.left + left, photo.top + top, width, height)

    def touched(
        self, photo: BoxEdges, shown: BoxEdges, boxes: BoxEdges, canvas: tuple[int, int], share: float = 1
    ) -> Float[np.ndarray, "..."]:
        """From 0, for a box that is clear of the subject, to 1, for one that is hard against it.

        `share` is how much of the usual clearance it needs.
        """
        reach = share * _REACH * math.sqrt(math.prod(canvas))
        around = overlap(boxes + reach * np.array([-1, -1, 1, 1]), shown)
        near = (self.density("solid", photo, around) * area(around) / reach**2).clip(0, 1)
        return near if self.is_found else np.zeros_like(near)

    def colors(self, photo: Box, box: Box) -> UInt8[np.ndarray, "h w 3"]:
        cells = _fractions(np.array(photo.edges), np.array(box.edges)) * GRID
        left, top, right, bottom = cells.astype(int).clip(0, GRID - 1)
        return self.pixels[top : bottom + 1, left : right + 1]

    def rim(self, photo: Box, shown: Box) -> UInt8[np.ndarray, "pixels 3"]:
        """The colours round the part of the photo that is shown."""
        part = self.colors(photo, shown)
        return np.concatenate([part[0], part[-1], part[:, 0], part[:, -1]])

    def mean(self, name: str, photo: BoxEdges, boxes: BoxEdges) -> Float[np.ndarray, "..."]:
        """Of a map in each box. A box beyond the photo has the value of the nearest rim."""
        return self._means[name](_fractions(photo, boxes))

    def density(self, name: str, photo: BoxEdges, boxes: BoxEdges) -> Float[np.ndarray, "..."]:
        """The same, with nothing beyond the photo."""
        edges = _fractions(photo, boxes)
        return self._means[name](edges) * area(edges.clip(0, 1)) / area(edges).clip(1e-9)

    def share(self, name: str, photo: BoxEdges, boxes: BoxEdges) -> Float[np.ndarray, "..."]:
        """How much of a whole map lies in each box."""
        edges = (_fractions(photo, boxes).clip(0, 1) * GRID + 0.5).astype(int) / GRID
        return self._means[name](edges) * area(edges).clip(0) / max(float(self._maps[name].mean()), 1e-9)


def _fractions(photo: BoxEdges, boxes: BoxEdges) -> BoxEdges:
    start, sides = photo[..., :2], photo[..., 2:] - photo[..., :2]
    return (boxes - np.concatenate([start, start], -1)) / np.concatenate([sides, sides], -1)


def _without_props(solid: Float[np.ndarray, "grid grid"]) -> Float[np.ndarray, "grid grid"]:
    """Beside things that stand whole in the photo, those that run off its edges are only props."""
    _, parts = cv2.connectedComponents((solid > 0).astype(np.uint8))
    whole = solid * ~np.isin(parts, np.concatenate([parts[0], parts[-1], parts[:, 0], parts[:, -1]]))
    return whole if whole.sum() >= _WHOLE * solid.sum() else solid


def _foremost(heads: Float[np.ndarray, "grid grid"]) -> Float[np.ndarray, "grid grid"]:
    """Heads that are far smaller than the largest are in the background."""
    _, parts = cv2.connectedComponents((heads > 0).astype(np.uint8))
    masses = np.bincount(parts.ravel(), heads.ravel())
    return np.where(masses.take(parts.astype(int)) >= _BYSTANDER * masses.max(), heads, 0)


def _heads_of(heads: Float[np.ndarray, "grid grid"], solid: Float[np.ndarray, "grid grid"]) -> Box:
    """Around them. Of a head that is seen from behind, the map may find only a little."""
    found = _bounds(heads)
    return found._replace(height=max(found.height, _bounds(solid).height / _TALLEST))


def _within_reach(
    solid: Float[np.ndarray, "grid grid"], heads: Float[np.ndarray, "grid grid"], reach: float
) -> Float[np.ndarray, "grid grid"]:
    """What is further to the side of every head than an arm or a skirt could be is only the setting."""
    around = _heads_of(heads, solid)
    left, _, right, _ = around.grown(reach * around.height, 0).edges
    across = (np.arange(GRID) + 0.5) / GRID
    near = solid * ((left < across) & (across < right))
    return near if near.any() else solid


def _bounds(values: Float[np.ndarray, "grid grid"]) -> Box:
    (left, right), (top, bottom) = (_span(values.sum(axis)) for axis in (0, 1))
    return Box.from_edges(left, top, right, bottom)


def _span(profile: Float[np.ndarray, " grid"]) -> tuple[float, float]:
    start, end = np.searchsorted(profile.cumsum() / profile.sum(), [_TRIM, 1 - _TRIM])
    return start / GRID, min(end + 1, GRID) / GRID


def _unevenness(grey: Float[np.ndarray, "grid grid"], halo: Float[np.ndarray, "grid grid"]) -> float:
    """How far the ground's tone departs from that of the top edge, in the rim below it."""
    return float(np.quantile((abs(grey[:_RIM] - grey[0]) * (1 - halo[:_RIM])).max(0), 0.8))
