from dataclasses import replace

import numpy as np
import pytest

from ralf_jax.errors import InputError
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.retrieval.library import Library
from ralf_jax.vision.perception import BACKBONES, Perception


def keys(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]).astype(np.float32)


@pytest.fixture
def library():
    """The first three keys are the same, and the second and third are crops of one photo."""
    layouts = stack([Layout.of([1, 0], np.full((2, 4), (row + 1) / 8), slots=3) for row in range(5)])
    ids, groups = list("abcde"), ["a", "photo", "photo", "d", "e"]
    return Library(ids, groups, keys(0, 0, 0, 30, 80), layouts, ("logo", "text"), BACKBONES["pixels"])


def test_a_query_is_excluded_by_name_and_not_by_rank(library):
    rows = library.search(keys(0, 0, 70, 70), 3, without=["a", "photo", "d", "unknown"])
    assert [sorted(rows[0, :2]), rows[0, 2]] == [[1, 2], 3]
    assert rows[1].tolist() == [0, 3, 4]
    assert rows[2, 0] == 4 and set(rows[2, 1:]) < {0, 1, 2}
    assert rows[3, :2].tolist() == [4, 3]


def test_too_few_entries_are_padded(library):
    assert library.search(keys(90), 7)[0, [0, 1, 5, 6]].tolist() == [4, 3, -1, -1]
    assert library.search(keys(90), 5, without=["photo"]).tolist() == [[4, 3, 0, -1, -1]]


def test_labels_are_matched_by_name(library):
    matched = library.for_model(("text", "underlay", "logo"), BACKBONES["pixels"])
    assert matched.layouts.labels.tolist() == [[0, 2, -1]] * 5
    assert np.array_equal(matched.layouts.boxes, library.layouts.boxes)
    with pytest.raises(InputError, match="mine: labels: the model has no 'logo', only text"):
        library.for_model(("text",), BACKBONES["pixels"], "mine")


def test_keys_of_another_embedder_are_refused(library):
    with pytest.raises(InputError, match="come from thumbnail, but the model searches with dreamsim"):
        library.for_model(library.labels, Perception.choose("pixels", "dreamsim"))


def test_a_saved_library_can_be_moved(library, tmp_path):
    library = replace(library, perception=Perception.choose("pixels", "dreamsim", ["given", "birefnet"]))
    library.save(tmp_path / "here")
    loaded = Library.load((tmp_path / "here").rename(tmp_path / "there"))
    assert (loaded.ids, loaded.groups, loaded.labels) == (library.ids, library.groups, library.labels)
    assert loaded.perception == library.perception
    np.testing.assert_equal(tuple(loaded.layouts), tuple(library.layouts))
    assert loaded.search(keys(50), 2).tolist() == [[3, 4]]


def test_a_library_from_an_unknown_embedder_is_refused(library, tmp_path):
    replace(library, perception=Perception(embedder="siglip")).save(tmp_path / "library")
    with pytest.raises(InputError, match="made with embedder 'siglip'"):
        Library.load(tmp_path / "library")
