import json

import jax
import numpy as np
import pytest

from ralf_jax.cli.main import main
from ralf_jax.data.dataset import Split
from ralf_jax.data.pipeline import DataConfig, batches
from ralf_jax.generators.layout_features import LayoutFeatures
from ralf_jax.generators.model import STARTER, Model, layout_encoder
from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.layout.tokens import Vocabulary
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.ralf import Ralf
from ralf_jax.retrieval.library import Library
from ralf_jax.training.preparation import stored_rehearsal
from ralf_jax.training.warm_start import relabelled, with_labels
from ralf_jax.training.workdir import Workdir
from ralf_jax.vision.perception import UNFRAMED
from tests.data.test_building import LOGO, TITLE, build, last_error, write_coco


def test_under_other_label_ids_the_starter_gives_the_same_logits():
    model, rng = Model.load(STARTER), np.random.default_rng(0)
    images = {"patches": rng.random((1, 8, 8, 16), "f4"), "maps": rng.random((1, 32, 32, 2), "f4")}
    images["frames"], boxes = UNFRAMED[None], rng.uniform(0.1, 0.6, (3, 4))

    def logits(labels, weights, layout_weights, names):
        target, condition = (
            stack([Layout.of([labels.index(n) for n in names], boxes, slots=4)]),
            Condition.blank(10, 1),
        )
        condition.labels[:2] = target.labels[0, :2]
        features = LayoutFeatures(layout_encoder(model.config, labels), layout_weights)(target)
        inputs = Inputs(images, features[None], np.ones((1, 1), bool), stack([condition]))
        found = jax.jit(Ralf(model.config, Vocabulary(len(labels))).apply)(weights, inputs, target)
        return found[..., np.r_[[labels.index(name) for name in names], len(labels) : found.shape[-1]]]

    own = ("underlay", "price", "badge", "logo")  # a new label starts as a text
    before = logits(model.labels, model.weights, model.layout_weights, ["logo", "underlay", "text"])
    after = logits(own, *relabelled(model, own), ["logo", "underlay", "price"])
    np.testing.assert_allclose(after, before, atol=1e-3)


def test_a_model_is_fine_tuned_on_a_users_own_labels(tmp_path, tiny_model, capsys):
    source = write_coco(tmp_path / "a.json", [[("Headline", TITLE[1]), LOGO]] * 3)
    assert build("coco", source, tmp_path / "data") == 0
    words = ["train", f"--config.data.path={tmp_path / 'data'}", "--workdir", str(tmp_path / "run")]
    assert main([*words, "--config", "finetune"]) == 2
    assert "starter has features dinov2-small, not thumbnail" in last_error(capsys)
    settings = [f"--config.start={tiny_model}", "--config.recipe.steps=2", "--config.recipe.rate=1e-4"]
    assert main([*words, "--config", "tiny", *settings, "--config.keep_labels=false", "--prepare-only"]) == 0
    assert Workdir(tmp_path / "run").labels == ("headline", "logo")
    assert main([*words, "--config", "tiny", *settings]) == 0
    assert main(["export", str(tmp_path / "run"), "--out", str(tmp_path / "model")]) == 0
    old, new = (Model.load(folder) for folder in (tiny_model, tmp_path / "model"))
    assert new.labels == ("headline", "logo", "text", "underlay")
    rows = [each.weights["params"]["decoder"]["output"]["embedding"] for each in (old, new)]
    before, after = rows[0][[1, 0, 1, 2]], rows[1][:4]
    assert after == pytest.approx(before, abs=1e-3) and (after != before).any()

    # The posters have no text and no underlay, so a quarter of the samples have them added.
    split = with_labels(Split(tmp_path / "data", "train"), new.labels)
    rehearsal, data = stored_rehearsal(Workdir(tmp_path / "run"), 10), DataConfig(batch=400)
    inputs, target = batches(split, np.ones((3, 16), "f4"), data, new.config, 0, rehearsal=rehearsal)[0]
    rehearsed = (target.labels >= 2).any(-1)
    assert rehearsed.mean() == pytest.approx(0.25, abs=0.07) and (target.labels == 3).any()
    assert not inputs.condition.add_more[rehearsed].any()
    drawn = rehearsal.layouts.present.any(-1)
    own = split.layouts.take(rehearsal.records[drawn]).boxes[:, :2]
    np.testing.assert_allclose(rehearsal.layouts.boxes[drawn, :2], own, atol=1e-4)
    assert set(Library.load(tmp_path / "model/library").layouts.labels.ravel()) == {-1, 0, 1}

    (tmp_path / "brief.json").write_text(
        json.dumps([{"label": "headline", "text": "Sale", "underlay": True}])
    )
    words = [tmp_path / "a/0.png", "--model", tmp_path / "model", "--brief", tmp_path / "brief.json"]
    assert main(["generate", *map(str, words), "--out", str(tmp_path / "out")]) == 0
    assert ">sale<" in (tmp_path / "out/0-1.svg").read_text().lower()  # a style may set it in capitals
