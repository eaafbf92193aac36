"""The share of given conditions that layouts fail."""

import numpy as np

from ralf_jax.layout.conditions import UNKNOWN, Condition
from ralf_jax.layout.layouts import Layout
from ralf_jax.layout.relations import regions, true_relations
from ralf_jax.layout.tokens import BINS


def violation_rate(conditions: Condition, layouts: Layout) -> float:
    """In percent, pooled over a batch; NaN if nothing was given. A length may be off by half a bin."""
    holds = np.stack([true_relations(boxes) for boxes in layouts.boxes])
    thirds = np.stack([regions(boxes) for boxes in layouts.boxes])
    present = layouts.present
    met = [
        (layouts.labels == conditions.labels)[conditions.labels != UNKNOWN],
        (abs(layouts.boxes - conditions.boxes) <= 0.5001 / BINS)[conditions.exact],
        (holds & (present[:, :, None] & present[:, None])[..., None])[conditions.relations],
        ((thirds == conditions.regions) & present)[conditions.regions != UNKNOWN],
    ]
    pooled = np.concatenate(met)
    return float(100 * (1 - pooled.mean())) if len(pooled) else float("nan")
