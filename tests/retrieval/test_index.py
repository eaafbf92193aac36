import pickle

import numpy as np
import pytest

from ralf_jax.retrieval import index
from ralf_jax.retrieval.index import Index


@pytest.fixture(params=["scann", "matrix product"])
def backend(request, monkeypatch):
    if request.param == "scann":
        pytest.importorskip("scann", reason="ScaNN has no wheel for this platform")
    else:
        monkeypatch.setattr(index, "find_spec", lambda name: None)
        monkeypatch.setattr(index, "_SCORES_AT_ONCE", 1000)


def ranked(queries, keys):
    return np.argsort(-queries.astype(float) @ keys.T.astype(float), axis=1)


def clustered(count, width=32):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, width))[rng.integers(40, size=count)] + rng.normal(0, 0.6, (count, width))
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("tree", [None, True])
@pytest.mark.parametrize("count", [0, 1, 5, 16, 300])
def test_search_ranks_by_inner_product_and_pads(backend, count, tree):
    rng = np.random.default_rng(count)
    keys, queries = rng.normal(size=(count, 9)), rng.normal(size=(7, 9))
    rows = Index(keys, tree).search(queries, 16)
    assert rows.dtype == np.int32
    assert rows.shape == (7, 16)
    np.testing.assert_array_equal(rows[:, :count], ranked(queries, keys)[:, :16])
    assert (rows[:, count:] == -1).all()


def test_empty_requests(backend):
    keys = clustered(5)
    assert Index(keys).search(keys[:0], 3).shape == (0, 3)
    assert Index(keys).search(keys, 0).shape == (5, 0)


def test_duplicate_keys_are_each_returned_once(backend):
    assert sorted(Index(np.ones((6, 4))).search(np.ones((1, 4)), 6)[0]) == list(range(6))


def test_an_index_can_be_sent_to_a_worker(backend):
    keys = clustered(20)
    assert pickle.loads(pickle.dumps(Index(keys))).search(keys, 1)[:, 0].tolist() == list(range(20))


@pytest.mark.parametrize("queries", [np.ones((1, 5)), np.full((1, 32), np.nan)])
def test_bad_queries_are_refused(backend, queries):
    with pytest.raises(ValueError, match="queries"):
        Index(clustered(5)).search(queries, 2)


def test_a_tree_is_quiet_and_finds_nearly_all_neighbours(capfd):
    pytest.importorskip("scann", reason="ScaNN has no wheel for this platform")
    queries, keys = np.split(clustered(5050), [50])
    tree = Index(keys, tree=True)
    assert tree.tree
    pairs = zip(tree.search(queries, 16), ranked(queries, keys)[:, :16], strict=True)
    assert np.mean([np.isin(true, found).mean() for found, true in pairs]) >= 0.95
    # More than the searched leaves hold, which is where ScaNN pads with row 0.
    assert all(len(set(row)) == 4000 for row in tree.search(queries, 4000))
    assert capfd.readouterr().err == ""
