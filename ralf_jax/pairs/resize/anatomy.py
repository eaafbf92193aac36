"""What each layer of a design is for, and so what may be done to it at another size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image, ImageChops

from ralf_jax.layout.boxes import area, intersection
from ralf_jax.pairs.mining import mine
from ralf_jax.pairs.resize.linking import is_flat, units_of
from ralf_jax.pairs.resize.units import Bounds, Unit, clusters, gap, joined
from ralf_jax.poster.view import View
from ralf_jax.sources.drawing import draw, flattened, render, scaled
from ralf_jax.sources.layers import Layer, LayeredDesign, around, box_of
from ralf_jax.sources.split import Look, split
from ralf_jax.vision.perception import CANVAS_SIZE, Perception

WORKING_SIDE = 400  # pixels, at which the ground is studied
SPANNING = 0.7  # of the canvas, on one axis

# Shares of the canvas.
_PANEL, _RIBBON, _FRAME, _WINDOW = 0.2, 0.35, 0.55, 0.3
_CUT_OUT, _CUT_OUT_OVER_A_SUBJECT = 0.06, 0.14
_CLEAR = 0.06  # round a cut-out, over its size, on the sides where it is whole
_UNDER_WORDS = 0.5  # of the words' area on the subject, which is then only a backdrop
_VEILED = 0.8  # of a picture, that comes through a scrim
_RULE = 1.6  # ems, from a text to an ornament that belongs with it


@dataclass(frozen=True)
class Hero:
    """The picture that the design is about: a photo with whatever is paired with it, or a cut-out."""

    looks: tuple[Look, ...]
    base: Look
    edges: Bounds  # that the view shows
    view: View
    kind: Literal["ground", "inset", "cut-out"]

    @property
    def focus(self) -> Float[np.ndarray, " 2"]:
        subject = self.view.subject
        weights = subject.heads if subject.is_portrait else subject.solid
        middle = (
            (np.indices(weights.shape)[::-1] + 0.5).reshape(2, -1)
            @ weights.ravel()
            / weights.sum()
            / len(weights)
        )
        return self.edges[:2] + middle * (self.edges[2:] - self.edges[:2])


class Anatomy:
    def __init__(self, design: LayeredDesign, perception: Perception) -> None:
        self.design, self._perception = design, perception
        self._grounds: dict[Unit | None, str] = {}
        parts, looks = split(design), [Look(layer, design) for layer in design.shown]
        labels = {layer.id: piece.label for piece in parts.elements for layer in piece.layers}
        # The paper's filters would let a faint shadow, or the cut-out of a full-bleed photo, come loose.
        paired = {frozenset(pair[1:]) for pair in mine(design, filters=False)}
        self.fills: list[Look] = []  # plain grounds, bands and gradients, which stretch
        self.frames: list[Look] = []  # whose corners keep their shape
        self.pictures: list[list[Look]] = []  # which are cropped again, each with its partners after it
        loose = []
        for scene in clusters(looks, lambda a, b: frozenset((a.layer.id, b.layer.id)) in paired):
            base = max(scene, key=lambda look: look.share)
            label = labels.get(base.layer.id, "canvas")
            if all(_is_frame(look) for look in scene):
                self.frames += scene
            elif all(_is_fill(look, labels.get(look.layer.id, "canvas"), looks) for look in scene):
                self.fills += scene
            elif label == "canvas" and _is_picture(base):
                self.pictures.append([base, *(look for look in scene if look is not base)])
            else:
                loose += scene
        covers = [
            look
            for look in (*self.fills, *(each[0] for each in self.pictures))
            if look.layer.blend == "normal"
        ]
        self.buried = [look for look in loose if _is_buried(look, covers)]
        loose = [look for look in looks if look in loose and look not in self.buried]
        units = units_of(parts, loose, paired, self.fills)
        self.ornaments = [unit for unit in units if unit.role == "ornament" and not _is_rule(unit, units)]
        self.units = [unit for unit in units if unit not in self.ornaments]
        self.hero = self._hero(covers)

    @cached_property
    def ground(self) -> list[Layer]:
        looks = (*self.fills, *(scene[0] for scene in self.pictures))
        return sorted((look.layer for look in looks), key=lambda layer: layer.z)

    @cached_property
    def canvas(self) -> UInt8[np.ndarray, "rows columns 3"]:
        """The ground alone, small."""
        return np.asarray(render(self.design, self.ground, WORKING_SIDE))

    @cached_property
    def view(self) -> View:
        """What the model and the scorer look at. With no hero, that is the colour behind the words."""
        if self.hero:
            return self.hero.view
        flat = Image.new(
            "RGB",
            self.design.size if max(self.design.size) < WORKING_SIDE else CANVAS_SIZE,
            self.behind(self.units),
        )
        return View.of(flat, self._perception(flat, Image.new("L", flat.size)))

    @property
    def frame_width(self) -> float:
        """From the canvas's edge to the inside of its frame."""
        widths = [0.0]
        for look in self.frames:
            alpha = look.pixels[..., 3] > 0.3 * look.pixels[..., 3].max()
            line = np.argmin(alpha[len(alpha) // 2, 1:]) / alpha.shape[1] * (look.edges[2] - look.edges[0])
            widths.append(float(abs(look.edges - self.design.edges).min() + line))
        return max(widths)

    def behind(self, units: Sequence[Unit]) -> str:
        """The colour that the foremost of these was set on, on which it can therefore be read."""
        lead = max(
            units,
            key=lambda unit: (any(look.layer.type == "text" for look in unit.bare), unit.lead),
            default=None,
        )
        if lead not in self._grounds:
            self._grounds[lead] = self._ground_of(lead)
        return self._grounds[lead]

    def _ground_of(self, lead: Unit | None) -> str:
        edges = lead.edges.clip(0, np.tile(self.design.size, 2)) if lead else self.design.edges
        white = Layer("", "shape", box_of(self.design.edges), Image.new("RGBA", (1, 1), "white"))
        pixels = np.asarray(draw([white, *self.ground], box_of(edges), (16, 16)).convert("RGB"))
        return "#" + np.median(pixels.reshape(-1, 3), 0).astype(np.uint8).tobytes().hex()

    def showing(self, look: Look) -> Float[np.ndarray, "rows columns"]:
        """How much of a layer of the ground comes through at each point of `canvas`."""
        window, size = box_of(self.design.edges), self.canvas.shape[1::-1]
        above = [each for each in self.ground if each.z > look.layer.z and each.blend == "normal"]
        own, over = (np.asarray(draw(each, window, size))[..., 3] / 255 for each in ([look.layer], above))
        return own * (1 - over)

    def _hero(self, covers: Sequence[Look]) -> Hero | None:
        seen = [
            scene
            for scene in self.pictures
            if scene[0].layer.blend == "normal" and not _is_buried(scene[0], covers)
        ]
        scene = max(
            seen,
            key=lambda each: self.showing(each[0]).mean() * (1 if each[0].is_photo else 0.1),
            default=None,
        )
        photo = self._photo(scene, "ground") if scene else None
        figures = [
            unit for unit in self.units if unit.role == "figure" and any(look.is_photo for look in unit.looks)
        ]
        shares = sorted((max(look.share for look in unit.looks) for unit in figures), reverse=True)
        least = _CUT_OUT_OVER_A_SUBJECT if photo and photo.view.subject.is_found else _CUT_OUT
        if figures and shares[0] > max(least, 2 * sum(shares[1:2])):
            figure = max(figures, key=lambda unit: max(look.share for look in unit.looks))
            if not any(layer.type == "image" and layer.id in figure.sizes for layer in figure.layers):
                self.units.remove(figure)
                is_inset = len(figure.looks) == 1 and figure.looks[0].pixels[1:-1, 1:-1, 3].min() > 0.9
                return self._photo(figure.looks, "inset") if is_inset else self._cut_out(figure)
        return None if photo and self._is_only_a_backdrop(photo) else photo

    def _photo(self, scene: Sequence[Look], kind: Literal["ground", "inset"]) -> Hero:
        start, end = np.ceil(scene[0].edges[:2] - 0.01), np.floor(scene[0].edges[2:] + 0.01)
        edges = np.concatenate([start, np.maximum(end, start + 1)])
        flat = self._flat([look.layer for look in scene if look.layer.type != "text"], edges)
        percept = self._perception(flat)
        # What the designer cut out of a picture is its subject too.
        partners = draw([look.layer for look in scene[1:]], box_of(edges), CANVAS_SIZE).getchannel("A")
        saliency = np.array(ImageChops.lighter(Image.fromarray(percept.saliency), partners))
        hero = Hero(tuple(scene), scene[0], edges, View.of(flat, percept._replace(saliency=saliency)), kind)
        # Words that lay on a sitter's body may lie there again, if it was veiled or its ground cannot go on.
        subject = hero.view.subject
        under = [
            unit.edges[1]
            for unit in self.units
            if unit.lead
            and unit.edges[1] > hero.focus[1]
            and subject.density("solid", edges, unit.edges) > _UNDER_WORDS
        ]
        showing = self.showing(scene[0])
        is_veiled = ((showing > 0) & (showing < _VEILED)).mean() > _PANEL
        if not (under and subject.is_portrait and (subject.closed.all() or is_veiled)):
            return hero
        saliency[int((min(under) - edges[1]) / (edges[3] - edges[1]) * len(saliency)) :] = 0
        return replace(hero, view=View.of(flat, percept._replace(saliency=saliency)))

    def _cut_out(self, unit: Unit) -> Hero:
        unit = joined([unit])
        edges = unit.edges + _CLEAR * np.tile(unit.size, 2) * [-1, -1, 1, 1] * ~unit.cut
        layers = [flattened(layer, self.design.edges) for layer in unit.layers]
        flat = self._flat(layers, edges)
        outline = draw(layers, box_of(edges), flat.size).getchannel("A")
        view = View.of(flat, self._perception(flat, outline), is_cut_out=True)
        return Hero(unit.looks, max(unit.looks, key=lambda look: look.share), edges, view, "cut-out")

    def _flat(self, layers: Sequence[Layer], edges: Bounds) -> Image.Image:
        ordered = sorted((replace(layer, blend="normal") for layer in layers), key=lambda layer: layer.z)
        picture = draw(ordered, box_of(edges), scaled(box_of(edges)[2:], 1))
        return Image.alpha_composite(
            Image.new("RGBA", picture.size, self.behind(self.units)), picture
        ).convert("RGB")

    def _is_only_a_backdrop(self, photo: Hero) -> bool:
        subject = photo.view.subject
        if not self.units or subject.is_portrait:
            return False
        edges = np.array([unit.edges for unit in self.units])
        if intersection(edges, photo.edges).sum() > _UNDER_WORDS * area(photo.edges):
            return True
        if subject.is_found:
            return (
                np.average(
                    subject.density("solid", photo.edges, edges),
                    weights=[unit.size.prod() for unit in self.units],
                )
                > _UNDER_WORDS
            )
        return gap(around(edges), photo.edges) == 0 and photo.base.bleeds.all()


def _is_fill(look: Look, label: str, looks: Sequence[Look]) -> bool:
    if label in ("text", "logo") or not (
        look.is_plain or (look.layer.type == "shape" and look.bleeds.sum() > 2)
    ):
        return False
    is_box = (look.pixels[..., 3] > 0.02).mean() > 0.85
    if (look.bleeds[:2] & look.bleeds[2:]).any():
        return bool(is_box or label != "underlay" or look.share > _RIBBON or look.bleeds.sum() > 2)
    texts = (each for each in looks if each.layer.type == "text" and each.layer.z > look.layer.z)
    return bool(
        look.bleeds.sum() >= 2
        and look.share > _PANEL
        and any(look.covers(each, 0.15) > 0.8 for each in texts)
    )


def _is_frame(look: Look) -> bool:
    alpha = look.pixels[..., 3] / max(float(look.pixels[..., 3].max()), 1e-6)
    rows, columns = (slice(side // 7, -(side // 7) or None) for side in alpha.shape)
    is_hollow = alpha[rows, columns].mean() < 0.01 and min(alpha.max(0).mean(), alpha.max(1).mean()) > 0.5
    corners = alpha[: rows.start + 1, : columns.start + 1].max() > 0.3
    return bool(
        look.layer.type != "text"
        and look.share > _FRAME
        and is_hollow
        and corners
        and not look.layer.rotation
    )


def _is_picture(look: Look) -> bool:
    """Anything smaller, and any cut-out, is a figure that moves whole."""
    filled, edges = (
        look.pixels[..., 3].mean() / max(float(look.pixels[..., 3].max()), 1e-6),
        look.bleeds.sum(),
    )
    if edges == 4:
        return bool(
            filled > 0.7 or not look.is_photo or look.layer.blend != "normal" or look.layer.opacity < 1
        )
    if not look.is_photo:
        return bool(filled > 0.9 and look.share > _FRAME and not is_flat(look))
    return bool(
        (filled > 0.78 and edges == 3)
        or (filled > 0.9 and look.share > (_WINDOW if edges else 1.5 * _WINDOW))
    )


def _is_buried(look: Look, covers: Sequence[Look]) -> bool:
    return not look.is_blank and any(
        each.layer.z > look.layer.z and each.covers(look, 0.99) > 0.98 for each in covers
    )


def _is_rule(ornament: Unit, units: Sequence[Unit]) -> bool:
    """A small mark just above or below a text, which is read along with it."""
    return not any(look.bleeds.any() for look in ornament.looks) and any(
        unit.lead
        and ornament.size[1] < unit.lead
        and gap(unit.edges, ornament.edges) < _RULE * unit.lead
        and unit.edges[0] < ornament.middle[0] < unit.edges[2]
        for unit in units
    )
