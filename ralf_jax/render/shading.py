"""Chooses a poster's scrims: the edge, the colour and the strength that its words and its logo need."""

import math
from collections.abc import Sequence
from itertools import chain, compress, pairwise
from operator import not_
from typing import NamedTuple

import numpy as np
from jaxtyping import UInt8

from ralf_jax.layout.element import UNDERLAY, Box
from ralf_jax.render.blocks import is_light
from ralf_jax.render.color import BLACK, WHITE, luminance
from ralf_jax.render.contrast import FAINT_LOGO, best_visibility, visibility
from ralf_jax.render.easel import Easel
from ralf_jax.render.inks import LineGround, common_ink, grounds_of
from ralf_jax.render.logos import Logo, versions_of
from ralf_jax.render.palette import Palette
from ralf_jax.render.scene import Bitmap, Scene, Side
from ralf_jax.render.scrims import OPACITIES, Shade, depth_from, least_opacity, nearest_side, scrims, veiled

# In opacity. A pale scrim washes a photo out, scrims of two colours look patched, and a plate is a sticker.
PALE_COST, _SECOND_COLOR_COST, PLATE_COST = 0.12, 0.3, 0.9
_BRAND_BONUS = 0.3  # of a brand's own colour, over black or white
_DEEPEST, _DEEPEST_SHARED = 0.72, 0.62  # of the photo: how far a scrim may reach for one block, and for more
_CALMER = 0.12  # opacity beyond the least, which would leave the ground muddy
MOST_FOR_A_LOGO = 0.5  # opacity
MURKY = 0.28  # a luminance: on less, a dark ink can reach WCAG's ratio and still be hard to read
_CLEAR_LOGO = 0.8  # of its best visibility, which a scrim aims at


class _Words(NamedTuple):
    box: Box
    grounds: Sequence[LineGround]

    def is_clear(self, palette: Palette) -> bool:
        ink = common_ink(self.grounds, palette)
        return bool(ink) and not self._murk(WHITE, str(ink))

    def opacity(self, color: str, ink: str) -> float:
        if any(is_light(each.color or ink) != is_light(ink) for each in self.grounds):
            return math.inf
        least = self._murk(color, ink)
        if not all(each.carries(ink, 1) for each in self.grounds):
            least = max(
                least, *(least_opacity(color, e.color or ink, e.pixels, e.ratio) for e in self.grounds)
            )
        return max(least, min(least + _CALMER, OPACITIES[-1])) if least else 0

    def _murk(self, color: str, ink: str) -> float:
        """The opacity that lightens the usual ground of each line in a dark ink enough."""
        dark = [each.pixels for each in self.grounds if each.pixels.size and not is_light(each.color or ink)]
        usual = np.reshape([np.median(each[::4, ::4], (0, 1)) for each in dark], (-1, 3)).astype(np.uint8)
        clear = (step for step in (0, *OPACITIES) if (luminance(veiled(usual, color, step)) >= MURKY).all())
        return next(clear, math.inf)


class _Logo(NamedTuple):
    box: Box
    versions: Sequence[Logo]
    behind: UInt8[np.ndarray, "pixels 3"]

    def clarity(self, pixels: UInt8[np.ndarray, "pixels 3"]) -> float:
        return max(visibility(each, luminance(pixels)) / best_visibility(each) for each in self.versions)

    def opacity(self, color: str, laid: float) -> float:
        """Beyond what is `laid` over it for the words."""
        steps, behind = (0, *OPACITIES[OPACITIES <= MOST_FOR_A_LOGO]), veiled(self.behind, color, laid)
        clear = (step for step in steps if self.clarity(veiled(behind, color, step)) >= _CLEAR_LOGO)
        return next(clear, math.inf)


def lay_scrims(easel: Easel, blocks: Sequence[Sequence[int]]) -> None:
    """`blocks` hold the texts that lie straight on the ground. They share one scrim where they can."""
    photo = _photo_box(easel.scene)
    boxes = {Box.around(easel.elements[at].box for at in texts): texts for texts in blocks if texts}
    words = [
        _Words(box, grounds_of(easel, texts, easel.scene))
        for box, texts in boxes.items()
        if _is_open(easel, box, photo)
    ]
    if not words:
        return
    logos = [
        _Logo(each.box, versions_of(each.content), easel.sample(each.box))
        for at, each in enumerate(easel.elements)
        if each.content.image and at not in easel.own and _is_open(easel, each.box, photo)
    ]
    for shades in _shades(sorted(words, key=lambda each: each.box.top), logos, photo, easel.palette, set()):
        for scrim in scrims(shades, photo):
            easel.add("scrim", [scrim])


def _shades(
    words: Sequence[_Words], logos: Sequence[_Logo], photo: Box, palette: Palette, used: set[str]
) -> tuple[list[Shade], list[Shade]]:
    """For the words, from the top down, and for the logos. Those that no one scrim serves are parted."""
    is_faint = any(each.clarity(each.behind) < FAINT_LOGO for each in logos)
    if not is_faint and all(each.is_clear(palette) for each in words):
        return [], []
    deepest = _DEEPEST_SHARED if len(words) > 1 else _DEEPEST
    side = nearest_side(Box.around(each.box for each in words), photo, deepest)
    if side and (found := _cheapest(words, logos, side, photo, palette, used)):
        return found
    if len(words) == 1:
        return [], []
    gaps = [lower.box.top - upper.box.bottom for upper, lower in pairwise(words)]
    at = gaps.index(max(gaps)) + 1
    is_high = [each.box.top < words[at].box.top - max(gaps) / 2 for each in logos]
    upper = _shades(words[:at], [*compress(logos, is_high)], photo, palette, used)
    used = used | {each.color for each in chain(*upper)}
    lower = _shades(words[at:], [*compress(logos, map(not_, is_high))], photo, palette, used)
    return upper[0] + lower[0], upper[1] + lower[1]


def _cheapest(
    words: Sequence[_Words], logos: Sequence[_Logo], side: Side, photo: Box, palette: Palette, used: set[str]
) -> tuple[list[Shade], list[Shade]] | None:
    """In one colour, from one side. None if no colour serves all the words."""
    logos = [each for each in logos if depth_from(side, each.box, photo) <= _DEEPEST]
    options = []
    for color, ink, cost in _veils(palette):
        if math.inf in (own := [each.opacity(color, ink) for each in words]):
            continue
        marks = [each.opacity(color, max(own)) for each in logos]
        cost += max([*own, *filter(math.isfinite, marks)]) + (PLATE_COST if math.inf in marks else 0)
        options.append((cost + (_SECOND_COLOR_COST if used - {color} else 0), color, own, marks))
    if not options:
        return None
    _, color, own, marks = min(options)

    def shades(things: Sequence[_Words | _Logo], opacities: Sequence[float]) -> list[Shade]:
        return [
            Shade(side, color, depth_from(side, each.box, photo), opacity)
            for each, opacity in zip(things, opacities, strict=True)
            if 0 < opacity < math.inf
        ]

    return shades(words, own), shades(logos, marks)


def _veils(palette: Palette) -> list[tuple[str, str, float]]:
    """Each colour, with the ink that goes on it and its cost."""
    found = [(BLACK if palette.main else palette.shade, palette.light, 0.0), (WHITE, palette.dark, PALE_COST)]
    own = (
        (palette.dark, palette.light, -_BRAND_BONUS),
        (palette.light, palette.dark, PALE_COST - _BRAND_BONUS),
    )
    return [*own, *found] if palette.main else found


def _photo_box(scene: Scene) -> Box:
    """With any extended ground, which lies under it."""
    canvas = Box(0, 0, *scene.size)
    marks = (layer.marks[0] for layer in scene.layers if layer.name in ("ground", "photo"))
    return next((canvas.overlap(mark.window) for mark in marks if isinstance(mark, Bitmap)), canvas)


def _is_open(easel: Easel, box: Box, photo: Box) -> bool:
    """It lies on the photo, and on no underlay."""
    panels = (each for at, each in enumerate(easel.elements) if at not in easel.own.values())
    return photo.holds(box) and not any(each.label == UNDERLAY and each.box.gap(box) < 0 for each in panels)
