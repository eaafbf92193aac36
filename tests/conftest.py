import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def test_data():
    """A folder of real photos and annotations that cannot be shipped with the project."""
    folder = Path(os.environ.get("RALF_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no test data at {folder}; set RALF_TEST_DATA")
    return folder
