"""What the command sets up before JAX starts."""

import argparse
import os
import subprocess
import sys

import jax
import pytest

from ralf_jax.cli import hosts
from ralf_jax.models.compiler import limit_autotuning

EIGHT = "0,1,2,3,4,5,6,7"


@pytest.mark.parametrize(
    ("tasks", "local", "seen", "expected"),
    [
        (2, 0, EIGHT, range(8)),
        (4, 1, EIGHT, range(4, 8)),
        (16, 5, EIGHT, [5]),
        (4, 1, "4,5,6,7", range(4)),
        (16, 5, "5", [0]),
    ],
)
def test_slurms_tasks_use_every_gpu_of_two_nodes(tasks, local, seen, expected, monkeypatch):
    def initialize(local_device_ids=None):
        # As JAX does: by default the task's own number, and no limit for an empty list.
        chosen = [local] if local_device_ids is None else local_device_ids
        used.extend(chosen or range(len(seen.split(","))))

    used, job = [], {"NTASKS": tasks, "STEP_NUM_NODES": 2, "LOCALID": local, "GPUS_ON_NODE": 8}
    for name, value in job.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", seen)
    monkeypatch.setattr(jax.distributed, "initialize", initialize)
    hosts.join(argparse.Namespace(cluster=True))
    assert used == list(expected)


@pytest.fixture
def gpu_plugin(tmp_path, monkeypatch):
    (tmp_path / "jax_plugins").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_training_leaves_a_cloud_machine_its_credentials_and_xla_knows_our_flags(gpu_plugin):
    program = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(3))
from ralf_jax.cli.main import main
main(["export", "nothing", "--out", "nowhere"])
import jax, ralf_jax.training.loop
assert "NO_GCE_CHECK" not in os.environ
assert "--xla_gpu_enable_triton_gemm=false" in os.environ["XLA_FLAGS"] and jax.jit(abs)(-1) == 1
"""
    environment = {
        name: value for name, value in os.environ.items() if name not in ("NO_GCE_CHECK", "XLA_FLAGS")
    }
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


def test_the_users_own_xla_flags_win(gpu_plugin, monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "--xla_gpu_enable_triton_gemm=true")
    limit_autotuning()
    assert [flag for flag in os.environ["XLA_FLAGS"].split() if "triton" in flag] == [
        "--xla_gpu_enable_triton_gemm=true"
    ]
