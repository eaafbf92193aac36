import errno
import io
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import fsspec
import jax
import numpy as np
import pytest
from PIL import Image
from tensorboardX.proto.event_pb2 import Event

from ralf_jax.cli.main import main
from ralf_jax.generators.model import Model
from ralf_jax.generators.trained_on import TrainedOn
from ralf_jax.retrieval.library import Library
from ralf_jax.training.remote import local_copy
from ralf_jax.training.workdir import Workdir

STEPS = 12
# Dies in the middle of the second save: its arrays are written, and its folder is not yet named.
KILLED_WHILE_SAVING = """
import os, signal, sys
from ralf_jax.cli.main import main

def die(event, args):
    if event == "os.rename" and os.path.basename(args[1]) == "8":
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die)
main(sys.argv[1:])
"""
# Its input is slower than its steps, so no batch lies ready when a signal comes.
SLOW_INPUT = """
import sys, time
from ralf_jax.cli.main import main
from ralf_jax.training import loop

batches = loop.batches
loop.batches = lambda *arguments: batches(*arguments).map(lambda batch: time.sleep(0.1) or batch)
sys.exit(main(sys.argv[1:]))
"""
# Host 0 prepares slowly. Any host that meanwhile enters a collective, which would time out, fails.
SLOW_TO_PREPARE = """
import pathlib, sys, time
from jax.experimental import multihost_utils
from ralf_jax.cli.main import main
from ralf_jax.training import loop

prepared = pathlib.Path(sys.argv[sys.argv.index("--workdir") + 1]).with_name("prepared")
prepare, broadcast = loop.prepare_retrieval, multihost_utils.broadcast_one_to_all

def slowly(*arguments):
    time.sleep(2)
    prepared.touch()
    return prepare(*arguments)

def checked(tree):
    assert prepared.exists() or not isinstance(tree, tuple)
    return broadcast(tree)

loop.prepare_retrieval, multihost_utils.broadcast_one_to_all = slowly, checked
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def words(shapes, tiny_run):
    settings = {"data.path": shapes, "prepared": tiny_run, "recipe.steps": STEPS, "model.dropout": 0.0}
    settings |= {"checkpoint_every": 4, "log_every": 1}
    return ["train", "--config", "tiny", *(f"--config.{name}={value}" for name, value in settings.items())]


@pytest.fixture(scope="module")
def finished(words, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("finished")
    assert main([*words, "--workdir", str(workdir)]) == 0
    return workdir


def start(*words, program=("-m", "ralf_jax.cli.main"), **environment):
    command = [sys.executable, *program, *map(str, words)]
    return subprocess.Popen(command, env={**os.environ, **environment}, process_group=0)


def summaries(workdir, tag):
    """Reads the TensorBoard files: each record is a length, a checksum, an event and a checksum."""
    found = {}
    for file in sorted((workdir / "tensorboard").iterdir()):
        data = file.read_bytes()
        while data:
            length = int.from_bytes(data[:8], "little")
            event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
            found.update((event.step, value) for value in event.summary.value if value.tag == tag)
    return dict(sorted(found.items()))


def losses(workdir):
    return [value.simple_value for value in summaries(workdir, "loss").values()]


def assert_same_weights(a, b):
    (first, step), (second, other_step) = Workdir(a).model(), Workdir(b).model()
    assert step == other_step == STEPS
    jax.tree.map(np.testing.assert_array_equal, first.weights, second.weights)


def test_the_tiny_config_learns(tiny_run):
    logged = losses(tiny_run)
    assert len(logged) == 20 and logged[-1] < 0.6 * logged[0]


@pytest.mark.slow
def test_four_devices_give_the_losses_of_one(words, finished, tmp_path):
    assert start(*words, "--workdir", tmp_path, JAX_NUM_CPU_DEVICES="4").wait() == 0
    np.testing.assert_allclose(losses(tmp_path), losses(finished), rtol=2e-4)


def on_two_hosts(*words, **options):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    hosts = [
        start(*words, "--coordinator", address, "--hosts", 2, "--host", host, **options) for host in range(2)
    ]
    try:
        assert [host.wait(300) for host in hosts] == [0, 0]
    finally:
        for host in hosts:
            host.kill()


@pytest.mark.slow
def test_two_hosts_wait_for_each_other_and_resume_with_the_losses_of_one(words, finished, tmp_path):
    shutil.copytree(finished, tmp_path / "run", ignore=shutil.ignore_patterns(str(STEPS), "tensorboard"))
    words = [*words, f"--config.validate_every={STEPS - 1}", "--workdir", tmp_path / "run"]
    on_two_hosts(*words, program=("-c", SLOW_TO_PREPARE))
    assert list(summaries(tmp_path / "run", "validation/loss")) == [STEPS - 1, STEPS]
    np.testing.assert_allclose(losses(tmp_path / "run"), losses(finished)[8:], rtol=2e-4)


@pytest.mark.slow
def test_two_hosts_count_each_record_once(tiny_run, tmp_path):
    words = ["evaluate", tiny_run, "--split", "train", "--limit", 37, "--seeds", 1, "--no-shm", "--out"]
    assert main([*map(str, words), str(tmp_path / "one")]) == 0
    on_two_hosts(*words, tmp_path / "two")
    one, two = (json.loads((tmp_path / name / "scores.json").read_text()) for name in ("one", "two"))
    assert (two["occ"], two["elements"]) == pytest.approx((one["occ"], one["elements"]))


def test_a_run_killed_while_saving_resumes_to_the_same_weights(words, finished, tmp_path):
    assert start(*words, "--workdir", tmp_path, program=("-c", KILLED_WHILE_SAVING)).wait() == -signal.SIGKILL
    assert Workdir(tmp_path).checkpoints.steps == [4] and len(list((tmp_path / "checkpoints").iterdir())) == 2
    assert main([*words, "--workdir", str(tmp_path)]) == 0
    assert_same_weights(tmp_path, finished)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_job_saves_first_and_a_second_run_is_refused(number, words, tmp_path, capsys):
    words = [
        *words,
        "--config.data.workers=1",
        "--config.recipe.steps=99999",
        "--config.checkpoint_every=99999",
        "--workdir",
        str(tmp_path),
    ]
    process = start(*words, program=("-c", SLOW_INPUT))
    try:
        while process.poll() is None and sum(f.stat().st_size for f in tmp_path.glob("tensorboard/*")) < 3000:
            time.sleep(0.1)
        assert main(words) == 2
        assert "another run is using this folder" in capsys.readouterr().err
    finally:
        os.killpg(process.pid, number)  # as a terminal or Slurm does, so the input worker gets it too
    assert process.wait() == 1
    assert Workdir(tmp_path).checkpoints.steps == [len(losses(tmp_path))]


def test_validation_is_logged_changes_no_weight_and_keeps_the_best(words, finished, tmp_path, capsys):
    run = tmp_path / "run"
    assert main([*words, "--config.validate_every=5", "--workdir", str(run)]) == 0
    assert_same_weights(run, finished)
    logged = {step: each.simple_value for step, each in summaries(run, "validation/loss").items()}
    assert list(logged) == list(summaries(run, "validation/occ")) == [5, 10, STEPS]
    assert logged[STEPS] < logged[5] and logged[STEPS] == pytest.approx(losses(run)[-1], rel=0.2)
    sheet = summaries(run, "validation/samples")[STEPS].image
    assert Image.open(io.BytesIO(sheet.encoded_image_string)).size == (sheet.width, sheet.height)
    assert Workdir(run).model(best=True)[1] == min(logged, key=logged.get)

    earlier = Workdir(run).checkpoints.weights(10)
    Workdir(run).keep_if_best(10, 0.0, earlier)
    Workdir(run).keep_if_best(STEPS, 0.1, Workdir(run).checkpoints.weights(STEPS))
    assert main(["export", str(run), "--best", "--out", str(tmp_path / "model")]) == 0
    assert "the model at step 10" in capsys.readouterr().out
    jax.tree.map(np.testing.assert_array_equal, Model.load(tmp_path / "model").weights, earlier)
    assert main(["export", str(finished), "--best", "--out", str(tmp_path / "none")]) == 2
    assert "has no best checkpoint" in capsys.readouterr().err


def test_a_changed_config_is_refused(words, finished, capsys):
    assert main([*words, "--config.recipe.rate=0.1", "--workdir", str(finished)]) == 2
    assert "recipe.rate: this run began with 0.005, not 0.1" in capsys.readouterr().err


def test_a_run_with_no_checkpoint_takes_a_corrected_command(words, finished, tmp_path, capsys):
    wrong = ["--config.data.records=10", "--config.prepared=", "--config.pretraining.steps=1"]
    wrong += ["--config.recipe.rate=1e30", "--workdir", str(tmp_path)]
    assert main([*words, *wrong]) == 2
    assert "diverged" in capsys.readouterr().err
    assert main([*words, "--workdir", str(tmp_path)]) == 0
    assert_same_weights(tmp_path, finished)
    assert len(Library.load(tmp_path / "library")) == 50


@pytest.mark.parametrize("writing", ["checkpoint", "events"])
def test_a_full_disk_gives_one_line_and_the_same_command_goes_on(writing, words, finished, tmp_path, capsys):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run = shutil.copytree(finished, tmp_path / "run", ignore=shutil.ignore_patterns(str(STEPS)))
    with pytest.MonkeyPatch.context() as patch:
        if writing == "checkpoint":
            patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000))
        else:
            patch.setattr("tensorboardX.record_writer.RecordWriter.flush", fail)
        assert main([*words, "--workdir", str(run)]) == 2
    assert f"ralf: {run}: No space left on device; make room" in capsys.readouterr().err.splitlines()[-1]
    assert main([*words, "--workdir", str(run)]) == 0
    assert_same_weights(run, finished)


def test_a_run_records_what_it_trains_on(shapes, tmp_path):
    settings = [f"data.path={shapes}", "generator=autoreg", "data.paper_order=true", "data.tasks.sizes=1"]
    words = [f"--config.{each}" for each in settings]
    assert main(["train", "--config", "study", *words, "--prepare-only", "--workdir", str(tmp_path)]) == 0
    expected = TrainedOn(("unconstrained", "sizes"), paper_order=True, saw_lengths=False)
    assert Workdir(tmp_path).trained_on == expected
    as_released = json.loads((tmp_path / "run.json").read_text())
    del as_released["trained_on"]
    (tmp_path / "run.json").write_text(json.dumps(as_released))
    assert Workdir(tmp_path).trained_on == expected


def test_a_folder_of_the_users_is_refused(words, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert main([*words, "--workdir", str(tmp_path)]) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_loss_that_is_not_finite_leaves_the_good_checkpoint(words, finished, tmp_path, monkeypatch, capsys):
    shutil.copytree(finished, tmp_path / "run", ignore=shutil.ignore_patterns(str(STEPS)))
    monkeypatch.setattr("ralf_jax.data.dataset.Split.images", lambda *_: NOT_FINITE)
    assert main([*words, "--workdir", str(tmp_path / "run")]) == 2
    assert "diverged by step 9; the checkpoint of step 8 is kept" in capsys.readouterr().err
    assert Workdir(tmp_path / "run").checkpoints.steps == [8]


NOT_FINITE = {"patches": np.full((8, 8, 16), np.nan, "f4"), "maps": np.zeros((32, 32, 2), "f4")}


def test_data_and_checkpoints_can_be_in_a_bucket(words, finished, shapes, tmp_path, monkeypatch):
    bucket = fsspec.filesystem("memory")
    bucket.put(str(shapes), "/bucket/data", recursive=True)
    assert main([*words, "--config.data.path=memory://bucket/data", "--workdir", "memory://bucket/run"]) == 0
    assert {Path(name).name for name in bucket.ls("/bucket/run/checkpoints", detail=False)} >= {"8", "12"}
    assert not bucket.find("/bucket/run/checkpoints/4")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))  # as on another machine
    assert_same_weights(local_copy("memory://bucket/run"), finished)
