import numpy as np
import pytest

from ralf_jax.layout.blocks import merged

KICKER, FIRST, SECOND, SUBHEAD = (
    (60, 60, 260, 84),
    (60, 100, 560, 180),
    (60, 186, 420, 266),
    (62, 290, 480, 320),
)
BUTTON, LEGAL = (64, 366, 200, 392), (60, 740, 500, 756)


def blocks(boxes, size=(800, 800)):
    return merged(np.array(boxes) / np.tile(size, 2), size[0] / size[1])


@pytest.mark.parametrize("size", [(800, 800), (800, 1420), (1500, 800)])
def test_a_stack_is_one_block_and_a_button_and_a_far_line_are_not_in_it(size):
    assert blocks([LEGAL, SECOND, KICKER, BUTTON, FIRST, SUBHEAD], size) == [[0], [2, 4, 1, 5], [3]]


def test_a_button_under_a_large_headline_stays_apart():
    assert blocks([FIRST, (64, 216, 200, 242)]) == [[0], [1]]


def test_lines_must_share_an_edge_or_their_centre():
    assert blocks([(200, 100, 600, 160), (300, 170, 500, 200)]) == [[0, 1]]
    assert blocks([(200, 100, 600, 160), (400, 170, 600, 200)]) == [[0, 1]]
    assert blocks([(200, 100, 600, 160), (500, 170, 760, 200)]) == [[0], [1]]


def test_words_of_a_line_join_and_columns_do_not():
    assert blocks([(60, 100, 200, 150), (215, 101, 400, 151), (520, 100, 700, 150)]) == [[0, 1], [2]]


def test_every_box_is_in_one_block_whatever_their_order():
    rng = np.random.default_rng(0)
    for count in range(25):
        corners = rng.integers(0, 5, (count, 2)) / 6
        edges, order = np.hstack([corners, corners + rng.uniform(0, 0.2, (count, 2))]), rng.permutation(count)
        found = merged(edges, 0.7)
        assert sorted(at for block in found for at in block) == list(range(count))
        assert {frozenset(order[block]) for block in merged(edges[order], 0.7)} == set(map(frozenset, found))
