from dataclasses import replace

import jax
import numpy as np
import pytest

from ralf_jax.cli.main import main
from ralf_jax.data.dataset import Split
from ralf_jax.generators.model import Model
from ralf_jax.training import doctor


@pytest.mark.slow
def test_every_check_passes_on_a_cpu(shapes, capsys, monkeypatch):
    monkeypatch.setattr(doctor, "PLAIN_SHAPES", str(shapes))  # they are built already
    assert main(["doctor", "--config", "tiny", "--precision", "float32"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[3:5] for line in lines[1:-1]] == [
        [check, "ok:"] for check in ("train", "resume", "export", "sample", "compare")
    ]
    assert "samples a second" in lines[1] and lines[-1] == "all checks passed"


def test_weights_that_give_no_numbers_fail_the_command(tiny_model, shapes, monkeypatch, capsys):
    model = Model.load(tiny_model)
    model = replace(model, weights=jax.tree.map(lambda leaf: leaf * np.nan, model.weights))
    monkeypatch.setattr(doctor, "examine", lambda *_: [doctor.check_against_cpu(model, Split(shapes, "val"))])
    assert main(["doctor", "--precision", "float32"]) == 1
    assert capsys.readouterr().out.splitlines()[-1] == "failed: compare in float32"
