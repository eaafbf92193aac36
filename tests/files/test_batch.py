import errno
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ralf_jax.errors import InputError
from ralf_jax.files.batch import Runner, exit_status
from ralf_jax.files.folders import file_digest
from ralf_jax.files.orders import Made, Order, Work
from ralf_jax.files.outputs import OutputFolder
from ralf_jax.files.receipts import RESIZED


class Project:
    """A poster is the text of its photo, price and seed."""

    def __init__(self, folder):
        self.folder, self.made, self.meanwhile = folder, [], lambda name: None
        self.put("a.jpg", "shoe")

    def put(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def order(self, name, photo, price="", row=None, sizes="s", kinds=("png",), seed=0):
        def make(stems):
            self.meanwhile(name)
            if seed < 0:
                raise InputError("too heavy")
            self.made += stems
            data = f"{photo.read_text()} {price} {seed}".encode()
            return [Made(stem, {f"{stem}.{kind}": data for kind in kinds}) for stem in stems]

        def prepare():
            source, stems = file_digest(photo), [f"{name}-{size}" for size in sizes]
            files = {stem: [f"{stem}.{kind}" for kind in kinds] for stem in stems}
            return Work(source, source + price, dict.fromkeys(stems, str(seed)), files, make)

        return Order(name, photo, name, prepare, row)

    def run(self, orders, sheet=None, **options):
        self.made.clear()
        self.outcomes = Runner(orders, OutputFolder(self.folder / "out"), sheet, **options).run()
        return [outcome.status for outcome in self.outcomes]

    def photos(self, *names, prune=False, **wishes):
        return self.run([self.order(Path(n).stem, self.folder / n, **wishes) for n in names], prune=prune)

    def rows(self, prices, sheet="rows.csv", runner=None, **wishes):
        self.put(sheet, json.dumps(prices))
        photo = (self.folder / sheet).with_name("a.jpg")
        orders = [self.order(name, photo, prices[name], row, **wishes) for row, name in enumerate(prices, 2)]
        return self.run(orders, self.folder / sheet, **runner or {})

    def files(self, inside=""):
        return {f.name: f.read_text() for f in (self.folder / "out" / inside).glob("*") if f.is_file()}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


def test_only_what_is_missing_or_older_is_made_and_the_rest_stays(project):
    assert project.photos("a.jpg", sizes="st") == ["made"]
    assert (project.photos("a.jpg", sizes="ts"), project.made) == (["unchanged"], [])
    assert (project.photos("a.jpg", sizes="tu"), project.made) == (["made"], ["a-u"])
    project.photos("a.jpg", kinds=["svg"], seed=1)
    project.photos("a.jpg", sizes="t", seed=2)
    seeds = {name: text[-1] for name, text in project.files().items()}
    assert seeds == {"a-s.png": "0", "a-s.svg": "1", "a-t.png": "2", "a-u.png": "0"}
    (project.folder / "out/a-u.png").unlink()
    assert (project.photos("a.jpg", sizes="su"), project.made) == (["made"], ["a-u"])
    assert not project.files("superseded")


def test_false_posters_are_superseded_before_any_is_made_and_counted(project, capsys):
    project.rows({"same": "1", "changed": "1", "left": "1"}, sizes="st")
    seen = []
    project.meanwhile = lambda _: seen.append(sorted(project.files()))
    assert project.rows({"same": "1", "changed": "2"}) == ["unchanged", "made"]
    assert seen == [["same-s.png", "same-t.png"]]
    assert project.files("superseded") == {
        f"{n}-{s}.png": "shoe 1 0" for n in ("changed", "left") for s in "st"
    }
    assert "moved 4 files to" in capsys.readouterr().out
    project.rows({"same": "1", "changed": "3"})
    assert [project.files("superseded")[f"changed-s{end}.png"] for end in ("", ".2")] == [
        "shoe 1 0",
        "shoe 2 0",
    ]


def test_a_failure_moves_only_the_posters_that_are_false(project):
    project.rows({"a": "1", "b": "1"})
    assert project.rows({"a": "1", "b": "2"}, seed=-1) == ["failed", "failed"]
    assert (list(project.files()), list(project.files("superseded"))) == (["a-s.png"], ["b-s.png"])


def test_a_full_disk_stops_the_run_and_costs_no_poster(project, monkeypatch):
    project.rows({"a": "1", "b": "1"})
    write = Path.write_bytes

    def full(file, data):
        if file.suffix == ".png":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(file, data)

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(InputError, match="make room"):
        project.rows({"a": "1", "b": "1"}, seed=1)
    assert (project.made, list(project.files().values())) == (["a-s"], ["shoe 1 0"] * 2)


def test_a_missing_drive_changes_nothing(project):
    project.rows({"a": "1", "b": "1"})
    (project.folder / "a.jpg").unlink()
    with pytest.raises(InputError, match="every row"):
        project.rows({"a": "1", "b": "1"}, runner={"prune": True})
    assert len(project.files()) == 2


def test_a_retouched_file_stays_and_is_named_only_once_it_is_out_of_date(project):
    kinds = "png", "svg"
    project.rows({"a": "1"}, kinds=kinds)
    project.put("out/a-s.png", "retouched")
    assert (project.rows({"a": "1"}, kinds=kinds), exit_status(project.outcomes)) == (["unchanged"], 0)
    for status in ("made", "unchanged"):
        assert (project.rows({"a": "2"}, kinds=kinds), exit_status(project.outcomes)) == ([status], 2)
        assert "a-s.png: out of date" in project.outcomes[0].message
        assert project.files() == {"a-s.png": "retouched", "a-s.svg": "shoe 2 0"}
    (project.folder / "out/a-s.png").unlink()
    assert (project.rows({"a": "2"}, kinds=kinds), exit_status(project.outcomes)) == (["made"], 0)


def test_prune_deletes_only_our_unedited_files_that_this_run_has_no_use_for(project):
    project.put("b.jpg", "bag")
    project.photos("b.jpg")
    project.rows({"a": "1", "left": "1"}, sizes="stu")
    project.rows({"a": "1"})
    for name in ("a-u.png", "notes.txt", "superseded/left-s.png", "superseded/mine.png"):
        project.put(f"out/{name}", "mine")
    assert project.rows({"a": "1"}, runner={"prune": True}) == ["unchanged"]
    assert set(project.files()) == {"a-s.png", "a-u.png", "b-s.png", "notes.txt"}
    assert set(project.files("superseded")) == {"left-s.png", "mine.png"}
    assert project.photos("b.jpg", sizes="t", seed=-1, prune=True) == ["failed"]
    assert "b-s.png" in project.files()


def test_another_photo_is_refused_but_not_a_moved_or_retouched_one(project):
    project.put("bags/a.jpg", "bag")
    project.put("copy/a.jpg", "shoe")
    project.put("b.jpg", "boot")
    project.photos("a.jpg")
    assert project.photos("bags/a.jpg", "b.jpg", sizes="t") == ["failed", "made"]
    assert project.photos("copy/a.jpg") == ["unchanged"]
    project.folder = project.folder.rename(project.folder.with_name("moved"))
    project.put("copy/a.jpg", "brighter")
    assert project.photos("copy/a.jpg") == ["made"]
    assert (project.files()["a-s.png"], project.files("superseded")) == (
        "brighter  0",
        {"a-s.png": "shoe  0"},
    )
    (project.folder / "out/a-s.png").unlink()
    assert project.photos("bags/a.jpg") == ["made"]


@pytest.mark.parametrize("prices", [{"a": "1"}, {"a": "2"}, {"b": "1"}])
def test_another_sheet_is_refused_but_not_a_moved_one(project, prices):
    for season, photo in (("spring", "sandal"), ("autumn", "boot")):
        project.put(f"{season}/a.jpg", photo)
    project.rows({"a": "1"}, "spring/products.csv")
    with pytest.raises(InputError, match=r"another sheet, .*spring"):
        project.rows(prices, "autumn/products.csv")
    assert project.photos("spring/a.jpg") == ["failed"]
    (project.folder / "spring").rename(project.folder / "2027")
    assert project.rows({"a": "1"}, "2027/products.csv") == ["unchanged"]
    assert project.files() == {"a-s.png": "sandal 1 0"}


@pytest.mark.parametrize("host", [0, 1])
def test_one_run_holds_a_folder_with_all_its_hosts(project, host):
    prices, other, results = {"a": "1", "b": "1"}, Project(project.folder), []

    def intrude(_):
        results.append(other.rows(prices, runner={"hosts": 2, "host": 1 - host}))
        for options in ({}, {"hosts": 2, "host": host}):
            with pytest.raises(InputError, match="another run"):
                other.rows(prices, runner=options)

    project.meanwhile = intrude
    assert [project.rows(prices, runner={"hosts": 2, "host": host}), *results] == [["made"], ["made"]]
    assert other.rows(prices) == ["unchanged", "unchanged"]


def test_a_folder_from_version_0_1_0_is_ours(project):
    hashes = [hashlib.sha256(b"old").hexdigest()]
    records = {"a": ["-s.png", "-t.png"], "row": ["-s.png"], "ad-300x600": [".png", ".psd"]}
    for name, endings in records.items():
        project.put(f"out/.ralf/{name}.json", json.dumps(dict.fromkeys(endings, hashes)))
        for ending in endings:
            project.put(f"out/{name}{ending}", "old")
    project.put("out/.ralf/rows/row.json", json.dumps({"sheet": "rows.csv", "stamp": "", "outcome": None}))
    assert project.photos("a.jpg") == ["made"]
    with pytest.raises(InputError, match="another sheet"):
        project.rows({"x": "1"}, "other.csv")
    assert project.rows({"row": "1"}) == ["made"]
    assert project.files("superseded") == {"a-s.png": "old", "row-s.png": "old"}
    assert project.files()["a-t.png"] == "old"
    assert list(OutputFolder(project.folder / "out", section=RESIZED).files("ad")) == [
        "ad-300x600.png",
        "ad-300x600.psd",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf_8_is_remembered(project):
    shutil.copy(project.folder / "a.jpg", project.folder / (name := os.fsdecode(b"caf\xe9.jpg")))
    assert [*project.photos(name), *project.photos(name)] == ["made", "unchanged"]


STOPPED = """
import os, sys, threading
from pathlib import Path
from tests.files.test_batch import Project

class Reporter:
    def check(self): pass
    def write(self, outcomes, is_last):
        if is_last:
            project.put("report", " ".join(each.status for each in outcomes))

def stop(name):
    if name == "b":
        os.kill(os.getpid(), int(sys.argv[2]))
        os.kill(os.getpid(), int(sys.argv[2]))
        threading.Event().wait()

project = Project(Path(sys.argv[1]))
project.meanwhile = stop
project.rows({"a": "1", "b": "1", "c": "1"}, runner={"reporter": Reporter()})
"""


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_a_true_report_even_with_the_terminal_gone(project, name):
    number, (reader, closed) = signal.Signals[name], os.pipe()
    os.close(reader)
    words = [sys.executable, "-c", STOPPED, project.folder, str(number.value)]
    done = subprocess.run(words, stdout=closed, stderr=closed, cwd=Path(__file__).parents[2], timeout=120)
    os.close(closed)
    assert done.returncode == -number
    assert (project.folder / "report").read_text() == "made pending pending"
    assert project.rows({"a": "1", "b": "1", "c": "1"}) == ["unchanged", "made", "made"]
