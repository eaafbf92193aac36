"""The ablations, a rival and a researcher's own parts, through the commands."""

import json
from dataclasses import replace

import jax
import numpy as np
import pytest

from ralf_jax.cli.main import main
from ralf_jax.data.dataset import Split
from ralf_jax.errors import InputError
from ralf_jax.files.folders import read_arrays
from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import stack
from ralf_jax.models import own_code
from ralf_jax.models.config import SMALL
from ralf_jax.models.fusion import CanvasReader
from ralf_jax.models.inputs import Inputs
from ralf_jax.retrieval.library import Library
from ralf_jax.training.config import load_config
from ralf_jax.vision.embedders import EMBEDDERS

LITTLE = replace(SMALL, width=16, hidden=16, fusion_width=16, image_layers=1, neighbours=3, layout_width=8)
QUICK = "--split", "train", "--limit", 5, "--seeds", 1, "--no-shm"


def ralf(*words):
    return main(list(map(str, words)))


def train(config, shapes, workdir, *settings):
    overrides = [f"--config.{each}" for each in (f"data.path={shapes}", "recipe.steps=2", *settings)]
    assert ralf("train", "--config", config, *overrides, "--workdir", workdir) == 0


def reader(config):
    """What the network reads of a canvas, with one of its inputs changed."""
    rng = np.random.default_rng(0)
    images = {"patches": rng.random((1, 4, 8, 8, 16), "f4"), "maps": rng.random((1, 4, 32, 32, 2), "f4")}
    own, others = ({name: each[:, part] for name, each in images.items()} for part in (0, slice(1, 4)))
    neighbours, condition = rng.random((1, 3, 8), "f4"), stack([Condition.blank(10, 1)])
    inputs, network = (
        Inputs(own, neighbours, np.array([[True, True, False]]), condition, others),
        CanvasReader(config),
    )
    weights = jax.jit(lambda: network.init(jax.random.key(0), inputs, False, method="read_canvas"))()
    read = jax.jit(lambda inputs: network.apply(weights, inputs, False, method="read_canvas"))

    def changes(edit):
        edited = jax.tree.map(np.copy, inputs)
        edit(edited)[...] += np.linspace(0, 1, edit(edited).shape[-1])
        (before, present), (after, _) = read(inputs), read(edited)
        return np.asarray(abs(before - after).max(-1)[present] > 1e-5)

    return changes


@pytest.mark.parametrize(
    ("fusion", "tokens", "from_layouts", "from_canvases"),
    [("A", 130, 65, 0), ("B", 64, 64, 0), ("C", 66, 1, 0), ("D", 258, 65, 64), ("E", 130, 130, 0)],
)
def test_each_fusion_variant_holds_the_features_of_table_6(fusion, tokens, from_layouts, from_canvases):
    changes = reader(replace(LITTLE, fusion=fusion))
    moved = changes(lambda inputs: inputs.neighbours[:, 0])
    assert (len(moved), moved.sum()) == (tokens, from_layouts)
    assert changes(lambda inputs: inputs.canvases["patches"][:, 0]).sum() == from_canvases
    for absent in (lambda inputs: inputs.neighbours[:, 2], lambda inputs: inputs.canvases["patches"][:, 2]):
        assert not changes(absent).any()


def test_without_saliency_only_the_other_maps_count():
    changes = reader(replace(LITTLE, saliency=False))
    assert not changes(lambda inputs: inputs.images["maps"][..., 0]).any()
    assert changes(lambda inputs: inputs.images["maps"][..., 1]).any()


def test_retrieval_is_a_switch_for_two_of_the_rivals():
    for name in ("cgl_gan", "layout_dm"):
        both = [load_config("paper", [("generator", name), ("retrieval", on)]) for on in ("false", "true")]
        assert [config.model.neighbours for config in both] == [0, 16]
    with pytest.raises(InputError, match="retrieval: goes with"):
        load_config("paper", [("generator", "icvt"), ("retrieval", "true")])


@pytest.mark.slow
def test_a_rival_trains_on_its_own_tasks_with_fewer_records_another_retriever_and_fusion_d(
    shapes, tmp_path, capsys
):
    run, out = tmp_path / "run", tmp_path / "out"
    settings = "generator=layout_dm", "retrieval=true", "model.fusion=D", "data.records=10"
    train(
        "tiny",
        shapes,
        run,
        *settings,
        "data.retriever=saliency",
        "data.paper_order=true",
        "pretraining.steps=1",
    )
    library, whole = Library.load(run / "library"), Split(shapes, "train")
    assert len(set(library.ids)) == 10 and library.perception.embedder == "saliency"
    last = whole.percept(whole.ids.index(library.ids[-1]))
    np.testing.assert_allclose(library.keys[-1], EMBEDDERS["saliency"](*last[:2]), atol=1e-2)

    assert ralf("evaluate", run, "--task", "sizes", *QUICK, "--out", out) == 0
    scores = json.loads((out / "scores.json").read_text())
    assert (scores["violation"], scores["protocol"]["retrieval"]) == (0, "saliency")
    assert read_arrays(out / "layouts.safetensors")["boxes"].shape == (1, 5, 10, 4)
    capsys.readouterr()
    assert ralf("evaluate", run, "--task", "relations", *QUICK, "--out", out) == 2
    assert ralf("export", run, "--out", tmp_path / "model") == 2
    errors = capsys.readouterr().err
    assert "and no 'relations'" in errors and "evaluated but not exported" in errors


@pytest.mark.slow
def test_the_example_of_ones_own_parts_trains_and_runs_only_with_its_file(
    examples, shapes, tmp_path, capsys, monkeypatch
):
    file, run, model = examples / "own_parts.py", tmp_path / "run", tmp_path / "model"
    train(file, shapes, run, "generator=Regressor", "pretraining.steps=1")
    monkeypatch.setattr(own_code, "_CLASSES", {})  # as in a new process
    assert ralf("export", run, "--out", model) == 2
    assert "name its file with --code" in capsys.readouterr().err
    assert ralf("export", run, "--code", file, "--out", model) == 0
    assert set(read_arrays(model / "weights.safetensors")["generator"]["params"]["fusion"]) == {
        "Dense_0",
        "Dense_1",
    }
    assert (
        ralf("evaluate", model, "--code", file, "--data", shapes, "--task", "labels", "--out", tmp_path / "o")
        == 2
    )
    assert "Regressor has unconstrained, and no 'labels'" in capsys.readouterr().err
    assert ralf("evaluate", run, "--code", file, *QUICK, "--out", tmp_path / "out") == 0
    assert "Regressor" in json.loads((tmp_path / "out/scores.json").read_text())["rows"]
