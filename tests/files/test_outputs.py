import itertools
import os
import shutil
from pathlib import Path

import pytest

from ralf_jax.errors import InputError
from ralf_jax.files.outputs import OutputFolder, check_names


def results(stem, count, version="old"):
    names = [f"{stem}.json", f"{stem}-saliency.png", *(f"{stem}-{n + 1}.png" for n in range(count))]
    return {name: f"{version} {name}".encode() for name in names}


def visible(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if not file.name.startswith(".")}


@pytest.mark.parametrize(
    "pair", [("a.jpg", "A.png"), ("x/a.jpg", "y/a.jpg"), ("caf\u00e9.jpg", "cafe\u0301.png")]
)
def test_photos_that_would_share_a_name_are_refused(pair):
    with pytest.raises(InputError) as caught:
        check_names([Path(pair[0]), Path("other.jpg"), Path(pair[1])])
    assert all(name in str(caught.value) for name in pair)


def test_stems_that_only_look_alike_keep_their_own_files(tmp_path):
    stems, expected = ["a-1", "a-saliency", "a.b", "a"], {}
    check_names([Path(f"{stem}.jpg") for stem in stems])
    for stem in stems:
        OutputFolder(tmp_path).write(stem, results(stem, 2))
        expected |= results(stem, 2)
    assert len(expected) == 4 * len(stems)
    assert visible(tmp_path) == expected


def test_a_rerun_replaces_ours_and_removes_stale_posters_even_after_a_move(tmp_path):
    OutputFolder(tmp_path / "new" / "out").write("a", results("a", 4))
    moved = (tmp_path / "new" / "out").rename(tmp_path / "moved")
    OutputFolder(moved).check("a")
    OutputFolder(moved).write("a", results("a", 2, "new"))
    assert visible(moved) == results("a", 2, "new")


def test_the_users_files_are_not_stale(tmp_path):
    OutputFolder(tmp_path).write("a", results("a", 3))
    theirs = {"a-3.png": b"retouched", "a-9.png": b"mine", "a-1.jpg": b"a photo"}
    for name, data in theirs.items():
        (tmp_path / name).write_bytes(data)
    OutputFolder(tmp_path).check("a")
    OutputFolder(tmp_path).write("a", results("a", 1, "new"))
    assert visible(tmp_path) == results("a", 1, "new") | theirs


@pytest.mark.parametrize("case", ["edited", "input", "link", "no record", "damaged record"])
def test_what_may_be_the_users_stops_the_whole_photo(tmp_path, case):
    out = tmp_path / "out"
    OutputFolder(out).write("a", results("a", 2))
    poster = out / "a-1.png"
    if case == "edited":
        poster.write_bytes(b"retouched")
    elif case == "link":
        poster.symlink_to(poster.rename(tmp_path / "kept.png"))
    elif case == "no record":
        shutil.rmtree(out / ".ralf")
    elif case == "damaged record":
        (out / ".ralf" / "a.json").write_text("[1")
    folder, before = OutputFolder(out, [poster] if case == "input" else []), visible(out)
    with pytest.raises(InputError, match="not overwritten"):
        folder.check("a")
    with pytest.raises(InputError, match="not overwritten"):
        folder.write("a", results("a", 1, "new"))
    assert visible(out) == before


def test_check_takes_the_names_to_be_written(tmp_path):
    (tmp_path / "a.json").write_text("a brief")
    (tmp_path / "a-2.jpg").symlink_to("nowhere")
    OutputFolder(tmp_path).check("a", ["a-1.jpg"])
    with pytest.raises(InputError, match=r"a-2\.jpg"):
        OutputFolder(tmp_path).check("a", ["a-1.jpg", "a-2.jpg"])


def test_a_write_stopped_at_any_step_is_undone_or_mended_by_a_rerun(tmp_path, monkeypatch):
    old, new, replace = results("a", 2), results("a", 1, "new") | {"a-1.svg": b"svg"}, os.replace
    for stop in itertools.count():
        out, killed, steps = tmp_path / f"out{stop}", tmp_path / f"killed{stop}", itertools.count()
        OutputFolder(out).write("a", old)

        def interrupted(source, target, out=out, killed=killed, steps=steps, stop=stop):
            if next(steps) == stop:
                shutil.copytree(out, killed)  # what a kill, with no chance to clean up, would leave
                raise KeyboardInterrupt
            replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", interrupted)
            try:
                OutputFolder(out).write("a", new)
                break
            except KeyboardInterrupt:
                assert visible(out) in (old, new)
        for folder in (out, killed):
            OutputFolder(folder).write("a", {"a.json": b"again"})
            assert visible(folder) == {"a.json": b"again"}
    assert stop > len(new)


def test_other_photos_files_are_neither_listed_nor_read(tmp_path, monkeypatch):
    for stem in "abc":
        OutputFolder(tmp_path).write(stem, results(stem, 2))
    touched = []

    def spy(function):
        return lambda path, *args, **options: touched.append(path) or function(path, *args, **options)

    for owner, name in [(os, "scandir"), (os, "listdir"), (Path, "open")]:
        monkeypatch.setattr(owner, name, spy(getattr(owner, name)))
    OutputFolder(tmp_path).write("a", results("a", 2, "new"))
    paths = [Path(path).relative_to(tmp_path).as_posix() for path in touched if not isinstance(path, int)]
    assert paths
    assert all(path.startswith(("a", ".ralf/a")) for path in paths)


def test_a_folder_that_cannot_be_made_is_an_input_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="not a folder"):
        OutputFolder(tmp_path / "file")
    with pytest.raises(InputError, match="cannot write"):
        OutputFolder(tmp_path / "file" / "out").write("a", results("a", 1))
    with pytest.raises(InputError, match="cannot write"):
        OutputFolder(tmp_path).write("a" * 250, results("a" * 250, 1))
    assert visible(tmp_path) == {"file": b""}
