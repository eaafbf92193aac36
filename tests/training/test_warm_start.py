import json

import jax
import numpy as np
import pytest

from ralf_jax.cli.main import main
from ralf_jax.generators.layout_features import LayoutFeatures
from ralf_jax.generators.model import STARTER, Model, layout_encoder
from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.layout.tokens import Vocabulary
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.ralf import Ralf
from ralf_jax.training.warm_start import relabelled
from tests.data.test_building import LOGO, TITLE, build, last_error, write_coco


def test_under_other_label_ids_the_starter_gives_the_same_logits():
    model, rng = Model.load(STARTER), np.random.default_rng(0)
    images = {"patches": rng.random((1, 8, 8, 16), "f4"), "maps": rng.random((1, 32, 32, 2), "f4")}
    boxes = rng.uniform(0.1, 0.6, (3, 4))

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
    assert main([*words, "--config", "tiny", *settings]) == 0
    assert main(["export", str(tmp_path / "run"), "--out", str(tmp_path / "model")]) == 0
    old, new = (Model.load(folder) for folder in (tiny_model, tmp_path / "model"))
    assert new.labels == ("headline", "logo")
    rows = [each.weights["params"]["decoder"]["output"]["embedding"][:2] for each in (old, new)]
    assert rows[1] == pytest.approx(rows[0][[1, 0]], abs=1e-3) and (rows[1] != rows[0][[1, 0]]).any()

    (tmp_path / "brief.json").write_text(json.dumps([{"label": "headline", "text": "Sale"}]))
    words = [tmp_path / "a/0.png", "--model", tmp_path / "model", "--brief", tmp_path / "brief.json"]
    assert main(["generate", *map(str, words), "--out", str(tmp_path / "out")]) == 0
    assert ">Sale<" in (tmp_path / "out/0-1.svg").read_text()
