"""The layers that fill a design's canvas, fitted to another size."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from PIL import Image, ImageChops

from ralf_jax.layout.boxes import coverage, intersection
from ralf_jax.layout.element import Box
from ralf_jax.pairs.resize.units import clusters, moved
from ralf_jax.pairs.rules import Pair
from ralf_jax.poster.brief.spec import Spec
from ralf_jax.poster.framing.percepts import framed
from ralf_jax.poster.framing.placement import Placement, ground_scene
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.grouping import Level
from ralf_jax.poster.plan import Plan
from ralf_jax.poster.scoring.scorer import Scorer
from ralf_jax.poster.view import View
from ralf_jax.render.raster import to_image
from ralf_jax.sources.drawing import draw, flattened, scaled
from ralf_jax.sources.layers import Layer, around, box_of
from ralf_jax.sources.photos import MIN_SIDE
from ralf_jax.sources.split import Look, SplitDesign
from ralf_jax.typeset.style import shipped
from ralf_jax.vision.perception import CANVAS_SIZE, Perception

_FILLING, _PICTURE_AREA = 0.7, 0.4  # shares of the canvas
_SHOWN = 0.65  # of the subject; if a crop shows less, the picture is extended or set beside a panel


class FittedBackdrop(NamedTuple):
    layers: list[Layer]
    subject: Image.Image  # mode L, of the new size
    room: Box | None  # what a photo that fills the canvas leaves for the words


def refit(
    parts: SplitDesign, looks: Sequence[Look], pairs: Sequence[Pair], size: Size, perception: Perception
) -> FittedBackdrop:
    """Fills, bands and frames stretch. A picture's window stretches, and it is cropped again inside."""
    design, paired = parts.design, {frozenset(pair[1:]) for pair in pairs}
    layers, subject, room = [], Image.new("L", size[:2]), None
    for scene in clusters(looks, lambda a, b: frozenset((a.layer.id, b.layer.id)) in paired):
        ground = [look for look in scene if look.layer in parts.ground]
        base = max(ground, key=lambda look: look.share, default=None)
        if base and _is_fill(base) and len(scene) == 1:
            upright = flattened(base.layer, design.edges) if base.layer.rotation else base.layer
            layers.append(moved(upright, np.divide(size[:2], design.size), np.zeros(2)))
        elif base and _is_picture(base) and (base.bleeds.all() or not _is_fill(base)):
            cropped = _recropped(parts, scene, base, size, perception)
            layers += cropped.layers
            subject, room = ImageChops.lighter(subject, cropped.subject), cropped.room or room
    return FittedBackdrop(layers, subject, room)


def _recropped(
    parts: SplitDesign, scene: Sequence[Look], base: Look, size: Size, perception: Perception
) -> FittedBackdrop:
    """A picture, with the layers that are paired with it."""
    edges, stretch = around([look.edges for look in scene]), np.divide(size[:2], parts.design.size)
    start, end = (edges.reshape(2, 2) * stretch).round().astype(int)
    lengths = scaled(tuple(end - start), 1)
    picture = draw([look.layer for look in scene], box_of(edges), scaled(box_of(edges)[2:], 1))
    partners = [look.layer for look in scene if look is not base]
    flat = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    # What the designer cut out of a picture is its subject too.
    percept = perception(flat)
    salient = ImageChops.lighter(Image.fromarray(percept.saliency), _outline(partners, edges))
    percept = percept._replace(saliency=np.asarray(salient))
    placement, filled, room = _centred(salient, picture.size, lengths), None, None
    can_extend = base.bleeds.sum() >= 3 and base.pixels[..., 3].min() > 0.9 and not base.is_plain
    lost = any(_share_shown(_outline([layer], edges), placement) < _SHOWN for layer in partners)
    if min(lengths) >= MIN_SIDE and (lost or (can_extend and _share_shown(salient, placement) < _SHOWN)):
        window = size if lengths == size[:2] else Size(*lengths)
        filled, placement = _reframed(
            replace(View.of(flat, percept), size=window, is_sized=True), _behind(parts)
        )
        room = placement.room if window is size else None
    scale = np.full(2, np.divide(placement.photo[2:], box_of(edges)[2:]).max())
    shown = np.tile(start + placement.shown[:2], 2) + np.array([0, 0, *placement.shown[2:]])
    layers = []
    for look in scene:
        layer = moved(look.layer, scale, start + placement.photo[:2] - scale * edges[:2])
        if filled and look is base and placement.mode != "crop":
            layer = replace(
                layer,
                box=box_of(np.hstack([start, start + lengths])),
                pixels=filled.convert("RGBA"),
                rotation=0,
            )
        elif intersection(layer.edges, shown) > 0:
            layer = flattened(layer, shown)
        layers.append(layer)
    subject = Image.new("L", size[:2])
    in_window = Image.fromarray(framed(percept, placement, Size(*lengths)).saliency)
    subject.paste(in_window.resize(lengths, Image.Resampling.BILINEAR), tuple(start.tolist()))
    return FittedBackdrop(layers, subject, room)


def _reframed(view: View, color: str | None) -> tuple[Image.Image, Placement]:
    """The framing that the scorer likes best for words that it has not seen."""
    style = shipped()
    plan = Plan(Spec(*view.size[:2]).within(view.size.safe_box), style, view.size, Level.GROUPED)
    placement = next(Scorer(view).framings(plan)).placement
    if placement.mode == "panel":
        placement = placement._replace(color=color or view.palette.panel(style.panel))
    return to_image(ground_scene(view.image, placement, Size(*view.size[:2]))), placement


def _share_shown(subject: Image.Image, placement: Placement) -> float:
    solid, photo = np.asarray(subject) > 127, placement.photo
    window = np.divide(placement.window.moved(-photo.left, -photo.top).edges, photo[2:] * 2)
    return float(coverage(window, subject.size)[solid].mean()) if solid.any() else 1


def _is_fill(look: Look) -> bool:
    is_box = look.pixels[..., 3].min() > 0.1 * look.pixels[..., 3].max() or look.pixels[..., 3].mean() > 0.95
    spans = look.bleeds.sum() >= 2 or look.share > _FILLING
    return (look.layer.type == "shape" or look.is_plain) and bool(spans or is_box)


def _is_picture(look: Look) -> bool:
    """Anything smaller, and any cut-out, is a figure that moves whole."""
    is_solid = look.pixels[..., 3].mean() > 0.9
    is_band = look.is_photo and look.bleeds.sum() >= 3
    return bool((is_solid and (look.share > _PICTURE_AREA or is_band)) or look.bleeds.all())


def _outline(layers: Sequence[Layer], edges: Float[np.ndarray, " 4"]) -> Image.Image:
    return draw(layers, box_of(edges), CANVAS_SIZE).getchannel("A")


def _centred(subject: Image.Image, size: tuple[int, int], window: tuple[int, int]) -> Placement:
    """The crop that fills `window`. It keeps the top of a subject before its foot, as heads are there."""
    weights = np.asarray(subject, float) ** 2 + 1e-6
    profiles = (weights.sum(0).cumsum(), 0.5), (weights.sum(1).cumsum(), 0.35)
    centre = [np.searchsorted(sums, share * sums[-1]) / len(sums) for sums, share in profiles]
    lengths = np.ceil(np.multiply(size, np.divide(window, size).max()) - 1e-6)
    start = (np.divide(window, 2) - lengths * centre).round().clip(window - lengths, 0)
    return Placement("crop", Box(*start.tolist(), *lengths.tolist()), Box(0, 0, *window), Box(0, 0, *window))


def _behind(parts: SplitDesign) -> str | None:
    """The colour that the main text was set on, on which it can therefore be read."""
    if not parts.elements:
        return None
    box = parts.elements[0].box
    behind = np.asarray(draw(parts.ground, box, (16, 16)).convert("RGB")).reshape(-1, 3)
    return "#" + np.median(behind, 0).astype(np.uint8).tobytes().hex()
