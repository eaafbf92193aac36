import json
from pathlib import Path

import pytest

from ralf_jax.errors import InputError
from ralf_jax.files.folders import check_replaceable, read_manifest, write_folder


def save(path, content="old", kind="model"):
    with write_folder(path, kind, {"content": content}) as folder:
        (folder / "weights").mkdir()
        (folder / "weights" / content).write_text(content)
    return path


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_folder_appears_only_when_whole_and_can_be_moved(tmp_path):
    path, manifest = tmp_path / "a" / "b", {}
    with write_folder(path, "library", manifest) as folder:
        (folder / "keys").write_text("keys")
        manifest["size"] = 3
        assert not path.exists()
    moved = path.rename(tmp_path / "moved")
    assert read_manifest(moved, "library") == {"format_version": 1, "kind": "library", "size": 3}
    check_replaceable(moved, "library")


def test_replacing_leaves_nothing_of_the_old_folder(tmp_path):
    path = save(tmp_path / "model")
    (path / ".DS_Store").touch()
    save(path, "new")
    assert {file.name for file in tmp_path.rglob("*")} == {"model", "model.json", "weights", "new"}


def test_an_interrupted_write_keeps_the_old_folder(tmp_path):
    path = save(tmp_path / "model")
    before = snapshot(tmp_path)
    with pytest.raises(KeyboardInterrupt), write_folder(path, "model", {}) as folder:
        (folder / "half").touch()
        raise KeyboardInterrupt
    assert snapshot(tmp_path) == before


def test_an_interrupted_swap_puts_the_old_folder_back(tmp_path, monkeypatch):
    path = save(tmp_path / "model")
    before, rename = snapshot(tmp_path), Path.rename

    def interrupted(source, target):
        if source.suffix == ".new":
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save(path, "new")
    assert snapshot(tmp_path) == before


def test_an_empty_folder_is_filled_through_a_link(tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "link").symlink_to("disk")
    save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "disk" / "weights" / "old").read_text() == "old"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("photos", "not a model folder"),
        ("photos/a.jpg", "is a file"),
        ("photos/a.jpg/below", "cannot write"),
        ("library", "is a library"),
        ("foreign", "not that of a ralf-jax model"),
        ("annotated", "would delete weights/notes.txt"),
    ],
)
def test_anything_else_is_refused_on_entry(tmp_path, name, cause):
    save(tmp_path / "library", kind="library")
    save(tmp_path / "annotated")
    for file in ["photos/a.jpg", "foreign/model.json", "annotated/weights/notes.txt"]:
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text("{}")
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=cause), write_folder(tmp_path / name, "model", {}):
        pytest.fail("work began")
    assert snapshot(tmp_path) == before


def test_a_file_added_during_the_write_survives(tmp_path):
    path = save(tmp_path / "model")
    with pytest.raises(InputError, match="notes"), write_folder(path, "model", {}):
        (path / "notes").write_text("mine")
    assert (path / "notes").read_text() == "mine"


def test_the_current_folder_is_not_swapped_from_under_the_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="current folder"):
        save(Path("."))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"kind": "mod', "not valid JSON"),
        ("[]", "kind"),
        (json.dumps({"kind": "model"}), "format_version: is missing"),
        (json.dumps({"kind": "model", "format_version": 2}), "upgrade"),
    ],
)
def test_an_unreadable_manifest_says_why(tmp_path, text, cause):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(InputError, match=rf"model\.json: .*{cause}"):
        read_manifest(tmp_path, "model")


def test_a_missing_folder_says_so(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        read_manifest(tmp_path / "absent", "model")


@pytest.mark.parametrize(
    "error", [OSError(28, "No space left on device"), RuntimeError("write() failed: No space left on device")]
)
def test_a_full_disk_gives_one_line_whoever_was_writing(error, tmp_path):
    expected = r"out: No space left on device; make room.*\Z"
    with pytest.raises(InputError, match=expected), write_folder(tmp_path / "out", "model", {}):
        raise error
    with pytest.raises(KeyError), write_folder(tmp_path / "out", "model", {}):
        raise KeyError("another fault")
    assert not list(tmp_path.iterdir())
