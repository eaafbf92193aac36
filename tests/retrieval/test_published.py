import numpy as np
import pytest

from ralf_jax.errors import InputError
from ralf_jax.layout.layouts import Layout
from ralf_jax.retrieval.library import Library
from ralf_jax.retrieval.published import published_neighbours
from ralf_jax.vision.perception import Perception


def library_of(ids):
    return Library(ids, ids, np.ones((len(ids), 1)), Layout.empty(len(ids), 1), (), Perception())


LIBRARY = library_of(["7", "010", "3"])


def test_lists_become_rows_without_the_poster_itself_or_any_that_the_library_lacks(tmp_path):
    (tmp_path / "train.yaml").write_text(
        "\ufeff'3':\r\n- '7'\r\n- '3'\r\n- '010'\r\n7: [99, 010]\r\n", "utf-8"
    )
    assert published_neighbours(tmp_path, "train", ["7", "3"], LIBRARY, 3).tolist() == [
        [1, -1, -1],
        [0, 1, -1],
    ]
    assert published_neighbours(tmp_path, "train", ["3"], LIBRARY, 1).tolist() == [[0]]


def test_an_unannotated_canvas_may_retrieve_the_poster_with_its_number(tmp_path):
    (tmp_path / "with_no_annotation.yaml").write_text("'3': ['3', '7']")
    assert published_neighbours(tmp_path, "unannotated", ["3"], LIBRARY, 2).tolist() == [[2, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot be read"),
        ("'3': ['7'", "is not valid YAML"),
        ("- '3'", "should map each id"),
        ("'3': '7'", "3: should be a list of ids"),
        ("'4': ['7']", "has no list for '3'"),
        ("'3': ['8']", "names no poster that is in the library"),
    ],
)
def test_faulty_lists_are_refused(text, message, tmp_path):
    if text:
        (tmp_path / "test.yaml").write_text(text)
    with pytest.raises(InputError, match=f"test.yaml: {message}"):
        published_neighbours(tmp_path, "test", ["3"], LIBRARY)


def test_the_real_lists_lose_exactly_their_seven_self_matches(test_data):
    ids = (test_data / "pku/splits/train.txt").read_text().split()
    rows = published_neighbours(test_data / "pku/neighbours", "train", ids, library_of(ids))
    assert rows.shape == (7734, 16)
    assert (rows < 0).sum() == 7
    assert not (rows == np.arange(len(ids))[:, None]).any()
    assert [ids[row] for row in rows[ids.index("0"), :3]] == ["8166", "1670", "1428"]
