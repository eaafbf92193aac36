from dataclasses import replace

import jax
import numpy as np
import pytest

from ralf_jax.data.dataset import Split
from ralf_jax.data.neighbours import Neighbours
from ralf_jax.data.pipeline import DataConfig, batches
from ralf_jax.layout.layouts import concatenate
from ralf_jax.models.config import SMALL

DATA = DataConfig(batch=8, own_style=0.5, short_lists=0.2, buckets=(4, 6))


@pytest.fixture(scope="module")
def split(shapes):
    return Split(shapes, "train")


def stream(split, data=DATA, seed=0, **hosts):
    rows = np.arange(len(split.owners), dtype=np.float32)[:, None]
    return batches(split, rows, data, SMALL, seed, **hosts)


def same(a, b):
    return all(np.array_equal(x, y) for x, y in zip(jax.tree.leaves(a), jax.tree.leaves(b), strict=True))


def test_a_batch_depends_on_its_number_and_the_seed_alone(split):
    in_order = [stream(split)[step] for step in range(6)]
    assert same(stream(split)[5], in_order[5])
    assert not same(stream(split, seed=1)[5], in_order[5])


def test_hosts_read_the_halves_of_each_batch(split):
    for step in range(5):
        halves = [stream(split, host=host, hosts=2)[step] for host in range(2)]
        assert same(concatenate(halves), stream(split)[step])


def test_an_epoch_holds_each_layout_once(split):
    dataset = stream(split, replace(DATA, buckets=()))
    seen = [dataset[step].target.boxes.sum((1, 2)) for step in range(len(split.owners) // 8)]
    np.testing.assert_allclose(np.sort(np.ravel(seen)), np.sort(split.layouts.boxes.sum((1, 2))), rtol=1e-5)


def test_a_short_bucket_keeps_room_for_the_end_token(split):
    dataset = stream(split)
    targets = [dataset[step].target for step in range(30)]
    assert {4, 6} <= {target.labels.shape[1] for target in targets}
    assert not any(target.present[:, -1].any() for target in targets if target.labels.shape[1] < 10)


def test_searched_neighbours_are_the_nearest_canvases_of_other_groups(split):
    groups = np.array(split.groups)
    neighbours, similarity = Neighbours(split, 5), split.keys @ split.keys.T - 9 * (groups[:, None] == groups)
    for row in range(0, len(split.owners), 17):
        found, own = split.owners[neighbours(row, np.random.default_rng(row))], similarity[split.owners[row]]
        np.testing.assert_allclose(own[found], -np.sort(-own)[:5], atol=1e-5)  # framings of one photo tie


def test_neighbours_of_a_samples_own_style_come_from_other_canvases(split):
    neighbours = Neighbours(split, 5, own_style=1)
    groups = np.array(split.groups)[split.owners]
    for row in range(0, len(split.owners), 7):
        found = neighbours(row, np.random.default_rng(row))
        alike = np.flatnonzero((split.styles == split.styles[row]) & (groups != groups[row]))
        assert len(set(found) & set(alike)) == np.count_nonzero(found >= 0) == min(5, len(alike))
    assert any(neighbours(row, np.random.default_rng(0))[0] >= 0 for row in range(len(split.owners)))
