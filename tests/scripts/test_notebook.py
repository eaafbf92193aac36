from pathlib import Path

import nbclient
import nbformat
import pytest
from PIL import Image


@pytest.mark.slow
def test_the_notebook_runs_from_top_to_bottom(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "scripts/ralf.ipynb", 4)
    nbclient.execute(notebook, cwd=tmp_path)
    assert Image.open(tmp_path / "poster.png").size == (800, 1000)
    assert "'logo1'" in notebook.cells[-1].outputs[-1].data["text/plain"]
