"""Every metric, for several sets of layouts on the same canvases."""

from collections.abc import Sequence

import jax
import numpy as np
from tqdm import trange

from ralf_jax.evaluation.box_metrics import box_scores, prepare, valid_elements
from ralf_jax.evaluation.canvas_metrics import canvas_scores, subject_hiding
from ralf_jax.evaluation.canvases import Canvases
from ralf_jax.layout.layouts import Layout, stack

Scores = dict[str, float]


def score(canvases: Canvases, sets: Sequence[Layout], labels: Sequence[str], shm: bool) -> list[Scores]:
    """Each set has one layout for each canvas. A metric that applies to none of them is NaN."""
    slots = max(layouts.labels.shape[1] for layouts in sets)
    prepared = [prepare(layouts.padded(slots)) for layouts in sets]
    together, on_canvas = stack(prepared), []
    for index in trange(len(canvases), desc="scoring", leave=False):
        (canvas, saliency), layouts = canvases.read(index), together.take((slice(None), index))
        on_canvas.append(canvas_scores(canvas, saliency, layouts, labels))
        if shm:
            on_canvas[-1]["r_shm"] = subject_hiding(canvas, layouts)
    by_set = {name: np.array([each[name] for each in on_canvas]).T for name in on_canvas[0]}

    results = []
    for index, layouts in enumerate(sets):
        valid = valid_elements(layouts)
        values = {name: rows[index] for name, rows in by_set.items()} | box_scores(prepared[index], labels)
        values |= {"validity": valid[layouts.present], "elements": valid.sum(-1)}
        results.append(jax.tree.map(defined_mean, values))
    return results


def defined_mean(values: np.ndarray) -> float:
    return float(np.nanmean(values)) if np.isfinite(values).any() else float("nan")
