import numpy as np

from ralf_jax.layout.boxes import BoxMeans, area, from_edges, intersection, to_edges
from ralf_jax.layout.relations import INVERSES, KINDS, paper_relations, regions, true_relations

OFFICIAL = {"top": "above", "bottom": "below", "left": "left_of", "right": "right_of", "center": "overlaps"}


def random_edges(rng, count, side):
    starts = rng.integers(0, side - 1, (count, 2))
    return np.concatenate([starts, rng.integers(starts + 1, side + 1)], -1)


def test_relations_match_the_official_code(golden):
    for case in golden("relation")["pairs"]:
        boxes = np.array([[case[box][field] for field in ("cx", "cy", "w", "h")] for box in "ab"], np.float32)
        found = {KINDS[kind] for kind in np.flatnonzero(paper_relations(boxes)[1, 0])}
        assert found == {OFFICIAL[case["location"]], case["size"]}
        assert [("top", "center", "bottom")[r] for r in regions(boxes)] == [
            case["a_canvas"],
            case["b_canvas"],
        ]


def test_a_location_holds_exactly_when_its_inverse_does():
    holds = true_relations(from_edges(random_edges(np.random.default_rng(0), 60, 16) / 16))
    for kind in range(5):
        np.testing.assert_array_equal(holds[..., kind], holds[..., INVERSES[kind]].T)


def test_areas_and_means_agree_with_counting_pixels():
    rng = np.random.default_rng(1)
    edges, values = random_edges(rng, 40, 32), rng.random((32, 32))
    masks = np.zeros((40, 32, 32), bool)
    for mask, (left, top, right, bottom) in zip(masks, edges, strict=True):
        mask[top:bottom, left:right] = True
    np.testing.assert_array_equal(to_edges(from_edges(edges)), edges)
    np.testing.assert_array_equal(area(edges), masks.sum((1, 2)))
    np.testing.assert_array_equal(intersection(edges[:, None], edges), (masks[:, None] & masks).sum((2, 3)))
    np.testing.assert_allclose(BoxMeans(values)(edges / 32), [values[mask].mean() for mask in masks])
