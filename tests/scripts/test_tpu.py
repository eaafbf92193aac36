import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="the launcher sends a git archive")
def test_the_launcher_hands_each_word_on_unchanged(tmp_path):
    (tmp_path / "gcloud").write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > "{tmp_path}/$4"\n')
    (tmp_path / "gcloud").chmod(0o755)
    words = ["train", "--workdir", "gs://b/my run; echo no", "--config.data.buckets=(5, 7)"]
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    subprocess.run([ROOT / "scripts/tpu.sh", "pod", "zone-a", *words], env=environment, check=True)
    sent = (tmp_path / "ssh").read_text().splitlines()
    assert sent[4:9] == ["pod", "--zone", "zone-a", "--worker", "all"]
    assert shlex.split(sent[-1])[1:] == [*words, "--cluster"]


# A VM whose own Python is 3.10. It stands in for gcloud, python3, uv and ralf, by the name that it is given.
VM = """
import pathlib, shutil, subprocess, sys

name, words = pathlib.Path(sys.argv[0]).name, sys.argv[1:]

def after(flag):
    return words[words.index(flag) + 1]

def install(folder, program):
    pathlib.Path(folder, "bin").mkdir(parents=True, exist_ok=True)
    shutil.copy(sys.argv[0], pathlib.Path(folder, "bin", program))

if name == "gcloud" and "scp" in words:
    shutil.copy(after("scp"), "ralf-jax.tar")
elif name == "gcloud":
    sys.exit(subprocess.call(["bash", "-c", after("--command")]))
elif name == "python3":
    assert words[-1] == "uv", "ralf-jax requires a different Python: 3.10"
    install(after("--target"), "uv")
elif name == "uv" and words[0] == "venv":
    assert after("--python") in ("3.11", "3.12", "3.13")
elif name == "uv":
    assert pathlib.Path(words[-1].removesuffix("[tpu]"), "setup.py").exists()
    install(after("--python"), "ralf")
else:
    print("ran", *words)
"""


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="the launcher sends a git archive")
def test_the_launcher_needs_no_new_python_on_the_vm(tmp_path):
    for name in ("gcloud", "python3"):
        (tmp_path / name).write_text(f"#!{sys.executable}{VM}")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    command = [ROOT / "scripts/tpu.sh", "pod", "zone-a", "train"]
    assert subprocess.check_output(command, env=environment, cwd=tmp_path) == b"ran train --cluster\n"
