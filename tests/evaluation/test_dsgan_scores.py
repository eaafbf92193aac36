"""DS-GAN's published layouts give its published scores, once each difference of definition is allowed for."""

import numpy as np
import pytest

from ralf_jax.evaluation.box_metrics import box_scores, prepare, valid_elements
from ralf_jax.layout.boxes import from_edges, to_edges
from ralf_jax.layout.layouts import Layout


def test_published_scores_come_out_of_published_layouts(test_data):
    lines = (test_data / "pku/dsgan_test_scores.txt").read_text().splitlines()
    published = {name.removeprefix("metrics_"): float(value) for name, value in (x.split(":") for x in lines)}
    stored = np.load(test_data / "pku/dsgan_test_layouts.npz")
    raw = Layout(stored["labels"] - 1, from_edges(stored["boxes_xyxy"]), stored["labels"] * 0)
    layouts = prepare(raw)
    ours = box_scores(layouts, ("text", "logo", "underlay"))
    assert valid_elements(raw)[raw.present].mean() == pytest.approx(published["val"], abs=1e-7)
    assert np.nanmean(ours["und_loose"]) == pytest.approx(published["und_l"], abs=1e-6)

    # Their overlay divides the sum over pairs by the count of elements, and a lone element scores 0.
    underlay = layouts.labels == 2
    content = layouts.present & ~underlay
    overlay = np.nan_to_num(ours["overlay"]) * (content.sum(1) - 1) / 2
    assert overlay.mean() == pytest.approx(published["ove"], abs=1e-6)

    # Their strict test does not look at the right edge.
    edges = to_edges(layouts.boxes)
    edges[underlay, 2] = 2
    widened = box_scores(layouts._replace(boxes=from_edges(edges)), ("text", "logo", "underlay"))
    assert np.nanmean(widened["und_strict"]) == pytest.approx(published["und_s"], abs=2e-3)

    # Their alignment takes a layout's one best-aligned pair, times its count of elements, unclipped.
    errors = []
    for boxes, present in zip(layouts.boxes, layouts.present, strict=True):
        marks = np.concatenate([to_edges(boxes), boxes[:, :2]], -1)[present]
        nearest = np.diff(np.sort(marks, 0), axis=0).min() if len(marks) > 1 else 0
        errors.append(-np.log10(1 - nearest) * len(marks))
    assert np.mean(errors) == pytest.approx(published["ali"], abs=1e-6)
