import os
import time

import pytest

from ralf_jax.files import cache
from ralf_jax.files.cache import Cache, code_digest, trim


def age(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def test_an_entry_is_made_once_for_each_key_and_code(tmp_path):
    code, made = tmp_path / "code.py", []

    def get(version, key):
        code.write_text(version)
        return Cache(tmp_path / "cache", code).get(key, lambda: made.append(key) or bytes([len(made)]))[0]

    assert [get("a", 1), get("a", 1), get("a", 2), get("b", 1), get("a", 1)] == [1, 1, 2, 3, 1]


def test_entries_of_other_code_go_once_they_are_out_of_use(tmp_path):
    def opened(version):
        (tmp_path / "code.py").write_text(version)
        return Cache(tmp_path / "cache", tmp_path / "code.py").folder

    old, recent, own, loose = opened("a"), opened("b"), opened("c"), tmp_path / "cache/entry.json"
    for file in (old / "entry", own / "entry", loose):
        file.touch()
    for path, days in ((old, 8), (recent, 6), (own, 30), (loose, 8)):
        age(path, days)
    opened("c")
    assert set((tmp_path / "cache").rglob("*")) == {recent, own, own / "entry"}


@pytest.mark.parametrize(
    "line",
    [
        "from ralf_jax.part.near import thing",
        "from ralf_jax.part import (\n    other,\n    near,\n)",
        "def late():\n    import ralf_jax.part.near",
    ],
)
def test_code_is_what_a_file_imports_at_any_depth_and_no_more(line, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    monkeypatch.setattr(cache, "_scan", cache._scan.__wrapped__)
    (tmp_path / "part").mkdir()
    (tmp_path / "top.py").write_text(line)
    (tmp_path / "part/near.py").write_text("from ralf_jax.far import thing")
    digests = []
    for name, text in (("far.py", "1"), ("unused.py", "2"), ("far.py", "3")):
        (tmp_path / name).write_text(text)
        digests.append(code_digest(tmp_path / "top.py"))
    assert digests[0] == digests[1] != digests[2]


def test_trimming_keeps_what_was_used_last(tmp_path):
    for name, days in (("a", 1), ("b", 9), ("c", 5), ("d", 7)):
        (tmp_path / name).write_bytes(bytes(100))
        age(tmp_path / name, days)
    os.utime(tmp_path / "b", (time.time(), 0))  # written long ago, and read just now
    trim(tmp_path, 250)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a", "b"]
