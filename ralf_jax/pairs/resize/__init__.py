"""A layered design at another size: its canvas fitted again, and its own layers laid out on it."""

from dataclasses import replace

import numpy as np
from PIL import ImageChops

from ralf_jax.pairs.mining import mine
from ralf_jax.pairs.resize.arranging import Arranger, keep_places
from ralf_jax.pairs.resize.backdrop import refit
from ralf_jax.pairs.resize.units import fewer, units_of
from ralf_jax.poster.designer import Designer
from ralf_jax.poster.framing.sizes import Size, SizeLike, parse_size
from ralf_jax.poster.view import View
from ralf_jax.sources.drawing import draw, flattened, render
from ralf_jax.sources.layers import Layer, LayeredDesign, box_of, check_limits, regrouped
from ralf_jax.sources.split import Look, split

_SAME_SHAPE = 0.15  # the log of the change in aspect ratio under which the arrangement is kept
_WORKING_SIDE = 512


def resize(design: LayeredDesign, size: SizeLike, designer: Designer, seed: int = 0) -> LayeredDesign:
    """The layers that were shown, with their ids, groups and stacking order."""
    size = parse_size(size)
    check_limits(size.width, size.height)
    design = replace(design, layers=tuple(_trimmed(layer, design) for layer in design.layers))
    parts, looks = split(design), [Look(layer, design) for layer in design.shown]
    # The paper's filters would let a translucent shadow, or the cut-out of a full-bleed photo, come loose.
    pairs = mine(design, filters=False)
    backdrop = refit(parts, looks, pairs, size, designer.model.perception)
    fitted = {layer.id for layer in backdrop.layers}
    units = units_of(parts, [look for look in looks if look.layer.id not in fitted], pairs)
    scenery, units = [u for u in units if u.is_scenery], [u for u in units if not u.is_scenery]

    stretch = np.divide(size[:2], design.size)
    places = keep_places(scenery, design.size, size, float(np.sqrt(stretch.min() * np.sqrt(stretch.prod()))))
    placed = [layer for unit, edges in zip(scenery, places, strict=True) for layer in unit.moved(edges)]
    canvas = _assembled(design, size, backdrop.layers + placed)
    if not units or (abs(np.log(stretch[0] / stretch[1])) <= _SAME_SHAPE and not any(size.safe)):
        units = fewer(units, 1)
        places = keep_places(units, design.size, size, stretch.min())
    else:
        units = fewer(units, designer.model.config.slots)
        after = render(canvas, longest=_WORKING_SIDE)
        figures = draw(placed, box_of(canvas.edges), after.size).getchannel("A")
        subject = ImageChops.lighter(backdrop.subject.resize(after.size), figures)
        before = render(design, [layer for layer in design.shown if layer.id in fitted], _WORKING_SIDE)
        image = render(canvas)
        view = replace(View.of(image, designer.model.perception(image, subject)), size=size)
        arranger = Arranger(units, design.size, size, before, after, subject)
        places = arranger.best(designer, view, backdrop.room, seed)
    placed += [layer for unit, edges in zip(units, places, strict=True) for layer in unit.moved(edges)]
    return _assembled(design, size, backdrop.layers + placed)


def _trimmed(layer: Layer, design: LayeredDesign) -> Layer:
    """What lay off the canvas would come into view when the layer moves."""
    overhang = (layer.edges.clip(0, np.tile(design.size, 2)) != layer.edges).any()
    return flattened(layer, design.edges) if overhang and layer in design.shown else layer


def _assembled(design: LayeredDesign, size: Size, layers: list[Layer]) -> LayeredDesign:
    groups = [layer for layer in design.layers if layer.type == "group"]
    return LayeredDesign(f"{design.id}-{size}", size.width, size.height, regrouped(layers + groups))
