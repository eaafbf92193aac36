"""MASON's structural perception: six facts about a layer, relative to the one asked about."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from ralf_jax.pairs.rules import CONTAINED
from ralf_jax.sources.layers import Layer, LayeredDesign


class LayerRelation(NamedTuple):
    """The names are the paper's. The units, and the use of rotated frames, are ours."""

    hasOverlap: bool
    overlapPercentage: float  # of the query's area
    containment: Literal["contain", "contained", "none"]  # this layer holds the query, or is held by it
    centerDistance: float  # in percent of the canvas's diagonal
    relativePosition: Literal["left", "right", "above", "below"]  # along the longer offset; ties are vertical
    layerOrder: Literal["above_given", "below_given"]


def relate(layer: Layer, query: Layer, design: LayeredDesign) -> LayerRelation:
    shared, (across, down) = shared_area(layer, query), layer.frame.mean(0) - query.frame.mean(0)
    holds, held = (shared >= CONTAINED * each.box.area for each in (query, layer))
    return LayerRelation(
        shared > 0,
        round(min(100.0, 100 * shared / (query.box.area)), 1),
        "contain" if holds else "contained" if held else "none",
        round(float(100 * np.hypot(across, down) / np.hypot(*design.size)), 1),
        ("left" if across < 0 else "right") if abs(across) > abs(down) else "above" if down < 0 else "below",
        "above_given" if layer.z > query.z else "below_given",
    )


def shared_area(first: Layer, second: Layer) -> float:
    frames = ((layer.frame - first.frame[0]).astype(np.float32) for layer in (first, second))
    return round(max(0.0, cv2.intersectConvexConvex(*frames)[0]), 3)
