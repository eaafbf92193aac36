"""Splits a layered design into a clean canvas and the elements on it. Nothing is erased."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from ralf_jax.layout.boxes import area, intersection
from ralf_jax.layout.element import Box
from ralf_jax.sources.drawing import render, sample
from ralf_jax.sources.layers import Layer, LayeredDesign, LayerRole, around, box_of

LABELS: tuple[LayerRole, ...] = ("text", "logo", "underlay", "embellishment")

# The most of the canvas that each may take and still be an element.
_UNDERLAY_AREA, _BAND_AREA, _GRAPHIC_AREA, _BLEEDING_AREA, _PHOTO_AREA = 0.5, 0.2, 0.25, 0.08, 0.04
_LEAST_LOGO_AREA = 0.002
_PHOTO_COLORS = 40  # of 4,096, to paint nine tenths of a photo
_LOGO_NAME = re.compile(r"(?<![a-z])logo|wordmark|логотип|ロゴ|로고", re.IGNORECASE)


class DesignPiece(NamedTuple):
    label: LayerRole
    box: Box  # around its ink, within the canvas
    layers: tuple[Layer, ...]  # back to front


@dataclass(frozen=True)
class SplitDesign:
    design: LayeredDesign
    ground: tuple[Layer, ...]  # what the canvas is drawn from
    elements: tuple[DesignPiece, ...]  # as in LABELS; texts most important first, others largest first

    @cached_property
    def canvas(self) -> Image.Image:
        return render(self.design, self.ground)


class Look:
    """What a layer shows within the canvas."""

    def __init__(self, layer: Layer, design: LayeredDesign) -> None:
        extent = np.tile(design.size, 2)
        self.layer, self.edges = layer, layer.edges.clip(0, extent)
        longest = np.clip(np.ceil((self.edges[2:] - self.edges[:2]).max()), 16, 384)
        self.pixels = sample(layer, self.edges, int(longest))
        if (peak := self.pixels[..., 3].max()) > 0:  # a faint shadow or glow is not part of the box
            left, top, width, height = cv2.boundingRect((self.pixels[..., 3] >= peak / 4).astype(np.uint8))
            step = np.tile((self.edges[2:] - self.edges[:2]) / self.pixels.shape[1::-1], 2)
            self.edges = np.tile(self.edges[:2], 2) + step * (left, top, left + width, top + height)
            self.pixels = self.pixels[top : top + height, left : left + width]
        self.is_blank = bool(peak == 0)
        self.share = float(area(self.edges) / area(design.edges))
        self.bleeds = abs(self.edges - design.edges) <= 0.004 * extent  # at each edge
        self.logo = _logo_group(layer, design)

    @cached_property
    def is_plain(self) -> bool:
        """A flat colour or a gradient, whatever its outline."""
        inside = cv2.erode((self.pixels[..., 3] > 0.1).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
        detail = abs(cv2.Laplacian(np.ascontiguousarray(self.pixels[..., :3]), -1)).max(-1)
        return (
            bool(not inside.any() or (detail[inside] > 0.06).mean() < 0.01) and self._colors < _PHOTO_COLORS
        )

    @property
    def is_photo(self) -> bool:
        return self.layer.type == "image" and self._colors >= _PHOTO_COLORS

    @cached_property
    def _colors(self) -> int:
        levels = (self.pixels[self.pixels[..., 3] > 0.5][:, :3] * 15.99).astype(int)
        counts = np.sort(np.bincount(levels @ [256, 16, 1], minlength=1))[::-1]
        return int(np.searchsorted(counts.cumsum(), 0.9 * len(levels))) + 1

    def covers(self, other: "Look", least_alpha: float) -> float:
        """The share of `other`'s ink that lies where this layer has at least `least_alpha`."""
        if intersection(self.layer.edges, other.edges) == 0:
            return 0.0
        alpha = sample(self.layer, other.edges, 48)[..., 3] * self.layer.opacity
        ink = np.ones_like(alpha) if other.is_blank else sample(other.layer, other.edges, 48)[..., 3] + 1e-6
        return float(np.average(alpha >= least_alpha, weights=ink))


def split(design: LayeredDesign) -> SplitDesign:
    looks = [Look(layer, design) for layer in design.shown]
    roles: dict[Look, LayerRole] = {}
    for look in reversed(looks):  # what a layer is depends on what lies over it
        roles[look] = look.layer.role or _role(look, roles)
    ranked = []
    for part in _merged([look for look in looks if roles[look] != "canvas"], roles):
        label = "logo" if any(roles[look] == "logo" for look in part) else roles[part[0]]
        edges = around([look.edges for look in part]).round(2)
        weight = _prominence(part[0]) if label == "text" else area(edges)
        piece = DesignPiece(label, box_of(edges), tuple(look.layer for look in part))
        ranked.append(((LABELS.index(label), -weight), piece))
    ground = tuple(look.layer for look in looks if roles[look] == "canvas")
    return SplitDesign(design, ground, tuple(piece for _, piece in sorted(ranked, key=lambda each: each[0])))


def _role(look: Look, above: dict[Look, LayerRole]) -> LayerRole:
    layer = look.layer
    hiders = [other for other, role in above.items() if role == "canvas" and other.layer.blend == "normal"]
    hidden = max((other.covers(look, 0.99) for other in hiders), default=0)
    if hidden > 0.98 or (look.is_blank and layer.type != "text"):
        return "canvas"
    if look.logo is not None and look.share <= _UNDERLAY_AREA:
        return "logo"
    if layer.type == "text":
        return "logo" if _is_icon(layer) else "text"
    if hidden > 0.1:
        return "canvas"
    if _is_underlay(look, above):
        return "underlay"
    if look.share > (
        _PHOTO_AREA if look.is_photo else _BLEEDING_AREA if look.bleeds.any() else _GRAPHIC_AREA
    ):
        return "canvas"
    is_ornament = layer.type == "shape" or look.share < _LEAST_LOGO_AREA or _is_block(look)
    return "embellishment" if is_ornament else "logo"


def _is_underlay(look: Look, above: dict[Look, LayerRole]) -> bool:
    # A panel that runs off three edges is the ground, unless it is a narrow band.
    if look.share > (_BAND_AREA if look.bleeds.sum() >= 3 else _UNDERLAY_AREA):
        return False
    # A text without lettering has only its box, which is often wider than its words.
    return (look.layer.type == "shape" or look.is_plain) and any(
        (role == "text" and look.covers(other, 0.15) >= (0.6 if other.is_blank else 0.8))
        or (role == "underlay" and _overlap(look, other) > 0.4 and other.covers(look, 0.15) > 0.4)
        for other, role in above.items()
    )


def _overlap(a: Look, b: Look) -> float:
    """As a share of the larger box."""
    return float(intersection(a.edges, b.edges) / max(area(a.edges), area(b.edges)))


def _is_block(look: Look) -> bool:
    """A painted rule, dot or bar. A plain mark with an outline of its own is a logo."""
    ink = (look.pixels[..., 3] > 0.1).astype(np.uint8)
    return look.is_plain and ink.sum() > 0.9 * cv2.contourArea(cv2.convexHull(cv2.findNonZero(ink)))


def _is_icon(layer: Layer) -> bool:
    """Icon fonts keep their pictures in Unicode's private-use area."""
    letters = "".join((layer.text or "").split())
    return bool(letters) and all(unicodedata.category(letter) == "Co" for letter in letters)


def _logo_group(layer: Layer, design: LayeredDesign) -> str | None:
    """The id of the outermost of this layer and its groups that is named as a logo."""
    parent = next((other for other in design.layers if other.id == layer.parent), None)
    is_named = _LOGO_NAME.search(layer.name) and layer.type != "text"  # Photoshop names type by its words
    return (parent and _logo_group(parent, design)) or (layer.id if is_named else None)


def _merged(looks: Sequence[Look], roles: dict[Look, LayerRole]) -> list[list[Look]]:
    """Layers that make one element: a text and its shadow, a stack of plates, the parts of a logo."""

    def belong(low: Look, high: Look) -> bool:
        kinds = {roles[low], roles[high]}
        if kinds == {"logo"} and low.logo is not None and low.logo == high.logo:
            return True
        if kinds == {"text"}:
            return low.layer.text == high.layer.text and _overlap(low, high) > 0.7
        if "underlay" in kinds:
            return len(kinds) == 1 and _overlap(low, high) > 0.4
        is_mark = roles[low] == "logo" or (roles[low] == "embellishment" and _is_icon(high.layer))
        if is_mark and not high.layer.role and low.covers(high, 0.5) > 0.9:
            return True
        return "text" not in kinds and _overlap(low, high) > 0.5

    parts: list[list[Look]] = []
    for look in looks:
        joined = [part for part in parts if any(belong(low, look) for low in part)]
        members = sorted(chain([look], *joined), key=lambda member: member.layer.z)
        parts = [part for part in parts if part not in joined] + [members]
    return parts


def _prominence(text: Look) -> float:
    """The size of a letter, with a few words counting for more than a lone numeral."""
    letters = max(1, len("".join((text.layer.text or "").split())))
    return float(np.sqrt(area(text.edges) / letters) * min(letters, 16) ** 0.3)
