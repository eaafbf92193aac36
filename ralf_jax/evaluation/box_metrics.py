"""Metrics of the boxes alone, for a batch of layouts. NaN marks a layout that a metric does not apply to."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float

from ralf_jax.layout.boxes import area, intersection, to_edges
from ralf_jax.layout.element import UNDERLAY
from ralf_jax.layout.layouts import EMPTY, Layout

MIN_AREA = 0.001
_WHOLLY = 1 - 1e-4  # float32 edges that should be equal can leave a few millionths uncovered
_PLACEHOLDER = 0.5, 0.5, 0.05, 0.05

PerLayout = Float[np.ndarray, " n"]


def valid_elements(layouts: Layout) -> Bool[np.ndarray, "n slots"]:
    """Those with enough area on the canvas."""
    return layouts.present & (area(to_edges(layouts.boxes).clip(0, 1)) > MIN_AREA)


def prepare(layouts: Layout) -> Layout:
    """What every metric scores: the valid elements, or a small box in the middle if there are none."""
    valid = valid_elements(layouts)
    labels, boxes = np.where(valid, layouts.labels, EMPTY), (layouts.boxes * valid[..., None]).astype("f4")
    empty = ~valid.any(-1)
    labels[empty, 0], boxes[empty, 0] = 0, _PLACEHOLDER
    return Layout(labels, boxes, layouts.lengths)


def has_label(layouts: Layout, labels: Sequence[str], name: str) -> Bool[np.ndarray, "... slots"]:
    return np.array([*(label == name for label in labels), False])[layouts.labels]


def clipped_edges(layouts: Layout) -> Float[np.ndarray, "... slots 4"]:
    edges = to_edges(layouts.boxes)
    return np.concatenate([edges[..., :2].clip(min=0), edges[..., 2:].clip(max=1)], -1)


def box_scores(layouts: Layout, labels: Sequence[str]) -> dict[str, PerLayout]:
    """Of prepared layouts."""
    edges, underlay = to_edges(layouts.boxes), has_label(layouts, labels, UNDERLAY)
    content, areas = layouts.present & ~underlay, area(edges).clip(1e-12)
    shared = intersection(edges[:, :, None], edges[:, None])
    pairs = content[:, :, None] & content[:, None] & ~np.eye(edges.shape[1], dtype=bool)
    covered = (shared / areas[:, None]).max(-1, where=content[:, None], initial=0)
    counted = underlay & (layouts.present.sum(-1, keepdims=True) > 1)
    return {
        "align": alignment_error(layouts),
        "und_loose": _mean(covered, counted),
        "und_strict": _mean(covered >= _WHOLLY, counted),
        "overlay": _mean(shared / (areas[:, :, None] + areas[:, None] - shared), pairs),
    }


def alignment_error(layouts: Layout) -> PerLayout:
    """How far each element is from sharing an edge or a centre with another."""
    lines = np.concatenate([clipped_edges(layouts), layouts.boxes[..., :2]], -1)
    others = layouts.present[:, None] & ~np.eye(lines.shape[1], dtype=bool)
    nearest = abs(lines[:, :, None] - lines[:, None]).min(-1).min(-1, where=others, initial=1)
    return _mean(-np.log10(np.where(nearest < 1, 1 - nearest, 1)), layouts.present)


def _mean(values: np.ndarray, where: np.ndarray) -> PerLayout:
    axes = tuple(range(1, values.ndim))
    counts = where.sum(axes)
    return np.where(counts > 0, (values * where).sum(axes) / counts.clip(1), np.nan)
