import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock

import nbclient
import nbformat
import pytest
from PIL import Image

from tests.data.test_building import LOGO, NOTE, TITLE, write_coco

ROOT = Path(__file__).parents[2]


def notebook(**settings):
    book = nbformat.read(ROOT / "scripts/ralf.ipynb", 4)
    for name, value in settings.items():
        (cell,) = [cell for cell in book.cells if re.search(f"^{name} = ", cell.source, re.MULTILINE)]
        cell.source = re.sub(f"(?m)^{name} = .*", f"{name} = {str(value)!r}", cell.source)
    return book


@pytest.mark.parametrize(("device", "extras"), [("cpu", "ocr"), ("gpu", "ocr,cuda12"), ("tpu", "ocr,tpu")])
def test_it_installs_apart_from_the_kernel_with_the_devices_plugin(device, extras, tmp_path, monkeypatch):
    process = MagicMock(returncode=0)
    process.__enter__.return_value, process.stdout.read1.return_value = process, b""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(subprocess, "Popen", started := MagicMock(return_value=process))
    monkeypatch.setattr(shutil, "which", lambda name: name if device == "gpu" else None)
    monkeypatch.delenv("TPU_ACCELERATOR_TYPE", raising=False)
    if device == "tpu":
        monkeypatch.setenv("TPU_ACCELERATOR_TYPE", "v5e-1")
    cells = [cell.source for cell in notebook().cells if cell.cell_type == "code"]
    exec(cells[0], {})
    install = started.call_args.args[0]
    assert install[1:6] == ["-m", "pip", "--python", "ralf-env/bin/python", "install"]
    assert install[-1] == f"./ralf-jax[{extras}]"
    assert not re.search(r"(import|from) (ralf_jax|jax|numpy)|[%!]pip", "\n".join(cells))


@pytest.mark.slow
def test_the_notebook_runs_from_top_to_bottom(tmp_path):
    write_coco(
        posters := tmp_path / "train.json", [[TITLE, NOTE, LOGO, ("underlay", [10, 230, 100, 50])]] * 4
    )
    book = notebook(SOURCE=ROOT, ENVIRONMENT=sys.prefix, BUILDER="coco", POSTERS=posters, CONFIG="tiny")
    nbclient.execute(book, cwd=tmp_path)
    for folder in ("posters", "own-posters"):
        assert (
            Image.open(tmp_path / folder / "rocket-1.png").size
            == Image.open(ROOT / "examples/rocket.jpg").size
        )
    assert "image/png" in book.cells[-1].outputs[-1].data
