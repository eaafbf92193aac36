import pytest

from ralf_jax.errors import InputError
from ralf_jax.sources.benchmarks import published
from ralf_jax.sources.benchmarks.published import download_lists, read_splits


def write_lists(folder, **texts):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {"train": "1\n2", "val": "3", "test": "4", **texts}.items():
        (folder / f"{name}.txt").write_bytes(text.encode())
    return folder


def test_lists_as_people_save_them(tmp_path):
    splits = read_splits(write_lists(tmp_path, train="\ufeff1 \r\n\r\n2\r\n1\r\n", with_no_annotation="1"))
    assert splits == {"train": ["1", "2"], "val": ["3"], "test": ["4"], "unannotated": ["1"]}


def test_a_leak_between_splits_or_a_missing_list_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"test\.txt: '2' is also in train\.txt"):
        read_splits(write_lists(tmp_path, test="4\n2"))
    (tmp_path / "val.txt").unlink()
    with pytest.raises(InputError, match=r"val\.txt: cannot be read"):
        read_splits(tmp_path)


def test_lists_are_downloaded_once(tmp_path, monkeypatch):
    monkeypatch.setattr(published, "REPOSITORY", (tmp_path / "repository").as_uri())
    monkeypatch.setattr(published, "user_cache_path", lambda name: tmp_path / "cache")
    with pytest.raises(InputError, match=r"cgl/train\.txt: cannot be downloaded"):
        download_lists("cgl", "splits")
    origin = write_lists(tmp_path / "repository/data_splits/splits/cgl", with_no_annotation="9")
    assert read_splits(download_lists("cgl", "splits")) == read_splits(origin)
    write_lists(origin, train="8")
    assert read_splits(download_lists("cgl", "splits"))["train"] == ["1", "2"]


def test_the_real_cgl_lists_have_the_papers_sizes(test_data):
    assert list(map(len, read_splits(test_data / "cgl/splits").values())) == [48544, 6002, 6002, 1000]
