import numpy as np
import pytest

from ralf_jax.data.tasks import pose
from ralf_jax.layout.conditions import TASKS
from ralf_jax.layout.layouts import Layout
from ralf_jax.layout.relations import regions, true_relations

LABELS = ("logo", "text", "underlay")
# A headline low on the canvas, a text above it on an underlay, and a logo at the top.
BOXES = [[0.5, 0.8, 0.8, 0.1], [0.5, 0.5, 0.3, 0.05], [0.5, 0.5, 0.4, 0.1], [0.2, 0.1, 0.2, 0.1]]
LAYOUT = Layout.of([1, 1, 2, 0], BOXES, [6, 4, 0, 2], slots=10)


def posed(task, paper, seed=0):
    return pose(task, LAYOUT, LABELS, 0.7, paper, np.random.default_rng(seed))


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("task", TASKS)
def test_a_condition_is_true_of_its_target(task, paper):
    for seed in range(50):
        condition, target = posed(task, paper, seed)
        listed = condition.labels >= 0
        assert sorted(map(tuple, target.boxes)) == sorted(map(tuple, LAYOUT.boxes))
        assert listed.tolist() == sorted(listed, reverse=True) and (condition.add_more or listed.sum() == 4)
        np.testing.assert_array_equal(condition.labels[listed], target.labels[listed])
        known = np.stack([condition.has_box] * 2 + [condition.has_size] * 2, -1)
        np.testing.assert_array_equal(condition.boxes, target.boxes * known)
        assert not (condition.relations & ~true_relations(target.boxes)).any()
        told = condition.regions >= 0
        np.testing.assert_array_equal(condition.regions[told], regions(target.boxes)[told])


def test_only_the_papers_protocol_gives_away_the_order_from_top_to_bottom():
    assert posed("labels", True)[0].labels[:4].tolist() == [0, 2, 1, 1]
    assert posed("labels", False)[0].labels[:4].tolist() == [1, 1, 0, 2]


def test_the_papers_completion_pins_the_topmost_element_and_ours_any():
    assert posed("completion", True)[0].labels.tolist() == [0] + [-1] * 9
    assert {posed("completion", False, seed)[0].labels[0] for seed in range(40)} == {0, 1, 2}


def test_refinement_has_noisy_boxes_and_a_clean_target():
    noise = [(c.rough - t.boxes)[:4] for c, t in (posed("refinement", True, seed) for seed in range(100))]
    assert np.std(noise) == pytest.approx(0.01, rel=0.1)


def test_the_papers_relation_task_tells_a_tenth_of_the_relations():
    layout = Layout.of([1] * 7, np.random.default_rng(0).uniform(0.1, 0.9, (7, 4)), slots=10)
    condition, _ = pose("relations", layout, LABELS, 1.0, True, np.random.default_rng(0))
    assert condition.relations.sum() + (condition.regions >= 0).sum() == 4
