"""What the paper configs add to training and scoring, on a tiny model."""

import json
import shutil
from dataclasses import replace

import jax
import numpy as np
import pytest

import ralf_jax
from ralf_jax.cli.main import main
from ralf_jax.data.dataset import Split
from ralf_jax.data.pipeline import batches
from ralf_jax.evaluation.sampling import top_k_for
from ralf_jax.files.folders import read_arrays
from ralf_jax.generators.frozen_dropout import with_frozen_dropout
from ralf_jax.generators.layout_features import LayoutFeatures
from ralf_jax.generators.model import layout_encoder
from ralf_jax.layout.conditions import PAPER_TASKS
from ralf_jax.training.config import load_config
from ralf_jax.training.export import export
from ralf_jax.training.workdir import Workdir

SWITCHES = "model.constraints=sequence", "model.frozen_dropout=true", "data.paper_neighbours=true"


def train(workdir, *settings, flags=()):
    words = [f"--config.{each}" for each in (*SWITCHES, *settings)]
    return main(["train", "--config", "tiny", *words, "--workdir", str(workdir), *flags])


@pytest.fixture(scope="module")
def listed(shapes, tmp_path_factory):
    """A data set that brings its neighbours, as an imported one does."""
    data = shutil.copytree(shapes, tmp_path_factory.mktemp("listed") / "data")
    (data / "neighbours").mkdir()
    for split in ("train", "val"):
        lists = dict.fromkeys(Split(data, split).ids, Split(data, "train").ids[:5])
        (data / f"neighbours/{split}.yaml").write_text(json.dumps(lists))
    return data


@pytest.mark.parametrize("generator", ["ralf", "autoreg", "cgl_gan"])
def test_the_paper_configs_have_all_of_it(generator):
    config = load_config("paper:cgl,labels", [("generator", generator)])
    assert (
        config.model.constraints == "sequence"
        and config.model.frozen_dropout
        and config.data.paper_neighbours
    )


def test_only_refinement_is_greedy():
    assert [top_k_for(task) for task in PAPER_TASKS] == [5, 5, 5, 5, 1, 5]


def test_a_stand_in_for_dreamsim_must_be_named(shapes, tiny_run, tmp_path, capsys):
    settings = f"data.path={shapes}", f"prepared={tiny_run}"
    assert train(tmp_path, *settings, flags=["--prepare-only"]) == 2
    assert "--config.data.retriever=thumbnail" in capsys.readouterr().err
    assert train(tmp_path, *settings, "data.retriever=thumbnail", flags=["--prepare-only"]) == 0


def test_a_run_from_before_the_switches_resumes_as_it_began(shapes, tiny_run, tmp_path):
    run = shutil.copytree(tiny_run, tmp_path / "run")
    content = json.loads((run / "run.json").read_bytes())
    del content["config"]["model"]["constraints"], content["config"]["model"]["frozen_dropout"]
    del content["config"]["data"]["paper_neighbours"]
    (run / "run.json").write_text(json.dumps(content))
    shutil.rmtree(run / "checkpoints/200")
    for _ in range(2):
        assert train(run, f"data.path={shapes}") == 0
    jax.tree.map(
        np.testing.assert_array_equal, *(Workdir(each).model()[0].weights for each in (run, tiny_run))
    )


def test_each_step_sees_the_frozen_encoder_with_other_dropout(shapes, tiny_run):
    config, split = Workdir(tiny_run).config, Split(shapes, "train")
    model, params = replace(config.model, frozen_dropout=True), read_arrays(Workdir(tiny_run).layout_encoder)
    features = LayoutFeatures(layout_encoder(model, split.labels), params)(split.layouts)
    batch = batches(split, features, config.data, model, 0)[0]

    def seen(dropout, *seeds):
        encoder = layout_encoder(replace(model, dropout=dropout), split.labels)
        update = jax.jit(with_frozen_dropout(lambda _, given, key: given.inputs.neighbours, encoder, params))
        return [update(None, batch, jax.random.key(seed)) for seed in seeds]

    np.testing.assert_allclose(*seen(0.0, 0), batch.inputs.neighbours, atol=1e-5)
    first, second = seen(0.1, 0, 1)
    assert abs(first - second).max() > 0.1
    assert not batch.inputs.has_neighbour.all() and not first[~batch.inputs.has_neighbour].any()


def test_a_sequence_model_trains_on_the_datas_lists_and_is_scored_exported_and_used(
    listed, tiny_run, examples, tmp_path
):
    run, model = tmp_path / "run", tmp_path / "model"
    tasks = [
        f"data.tasks.{name}=0" for name in ("unconstrained", "labels", "sizes", "completion", "refinement")
    ]
    settings = [*tasks, "data.paper_order=true", "recipe.steps=2", f"prepared={tiny_run}"]
    assert train(run, f"data.path={listed}", *settings) == 0
    assert train(run, f"data.path={shutil.copytree(listed, tmp_path / 'moved')}", *settings) == 0
    assert Workdir(run).trained_on.tasks == ("relations",)

    export(str(run), tmp_path / "first", portable=False)
    assert main(["export", str(tmp_path / "first"), "--out", str(model)]) == 0
    assert (model / "weights.safetensors").read_bytes() == (
        tmp_path / "first/weights.safetensors"
    ).read_bytes()
    words = [
        "evaluate",
        model,
        "--data",
        listed,
        "--no-shm",
        "--seeds",
        1,
        "--top-k",
        2,
        "--out",
        tmp_path / "report",
    ]
    assert main(list(map(str, words))) == 0
    protocol = json.loads((tmp_path / "report/scores.json").read_bytes())["protocol"]
    assert (protocol["retrieval"], protocol["top_k"]) == ("published lists", 2)

    brief = [{"role": "headline", "text": "Summer sale"}, {"role": "button", "text": "Shop now"}]
    (design,) = ralf_jax.load(model).generate(examples / "coffee.jpg", brief, n=1)
    assert {"headline", "button"} <= {element.id for element in design.elements}
