import json

import numpy as np

from ralf_jax.poster.scoring.scorer import weights
from scripts.starter.scorer_weights import CASES, PROMISES, Pair, fit, graded_pairs


def test_the_fit_finds_the_weights_that_ordered_the_pairs():
    rng, names, pairs = np.random.default_rng(0), list(weights()), []
    true = rng.uniform(0.4, 3, len(names))
    for case in range(3000):
        rivals = sorted(rng.random((2, len(names))), key=lambda faults: faults @ true)
        pairs.append(Pair("graded", case, *(dict(zip(names, each, strict=True)) for each in rivals)))
    fitted, is_free = fit(pairs), ~np.isin(names, list(PROMISES))
    assert np.corrcoef(fitted[is_free], true[is_free])[0, 1] > 0.95
    assert all(fitted[names.index(name)] >= least for name, least in PROMISES.items())


def test_every_graded_fault_still_has_a_weight():
    pairs = [pair for line in CASES.read_bytes().splitlines() for pair in graded_pairs(json.loads(line))]
    assert len(pairs) > 1000 and {name for pair in pairs for name in pair.better} <= set(weights())
