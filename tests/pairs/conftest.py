import pytest

from ralf_jax.cli.main import main
from ralf_jax.pairs.dataset.building import add_planted
from ralf_jax.pairs.dataset.store import Dataset
from tests.mock_endpoint import mock_endpoint


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.delenv("RALF_API_KEY", raising=False)
    with mock_endpoint() as mock:
        yield mock


@pytest.fixture
def planted(tmp_path):
    """Adds that many generated designs to one data set, and gives it."""

    def add(count, split, **options):
        data = Dataset(tmp_path / "data", create=True)
        assert all(list(add_planted(data, count, split=split, **options)))
        return data

    return add


@pytest.fixture
def pairs(capsys):
    """Runs `ralf pairs`, and gives its status, output and errors."""

    def run(*words):
        capsys.readouterr()
        return main(["pairs", *map(str, words)]), *capsys.readouterr()

    return run
