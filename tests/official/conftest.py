import sys

import pytest

from ralf_jax.cli.main import main
from tests.official.archive import write_data, write_fid, write_model


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive") / "cache"
    for kind in ("ralf", "autoreg"):
        write_model(folder, kind, "uncond", "pku")
    write_fid(folder, "pku")
    write_data(folder, "pku")
    return folder


@pytest.fixture(scope="session")
def imported(cache):
    assert main(["import", str(cache), "--out", str(cache.with_name("out"))]) == 0
    return cache.with_name("out")


@pytest.fixture
def no_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
