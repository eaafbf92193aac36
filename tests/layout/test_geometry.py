import numpy as np

from ralf_jax.layout.boxes import BoxMeans, area, from_edges, intersection, to_edges
from ralf_jax.layout.element import Box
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


def test_the_overlap_of_two_boxes_has_the_pixels_that_both_cover():
    rng = np.random.default_rng(0)
    for _ in range(200):
        boxes = [Box(*rng.integers(0, 20, 4).tolist()) for _ in range(2)]
        covered = np.zeros((2, 40, 40), bool)
        for grid, (left, top, right, bottom) in zip(covered, (box.edges for box in boxes), strict=True):
            grid[top:bottom, left:right] = True
        assert boxes[0].overlap(boxes[1]).area == covered.all(0).sum()
        assert Box.from_edges(*boxes[0].edges) == boxes[0]
