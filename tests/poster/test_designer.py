import json
import shutil

import jax
import numpy as np
import pytest
from PIL import Image, ImageDraw

import ralf_jax
from ralf_jax.decoding.sampler import Samples
from ralf_jax.errors import InputError
from ralf_jax.layout.element import Box
from scripts.studies.promises import broken_promises
from scripts.studies.random_briefs import random_brief


def product(centre, size=(600, 900)):
    """A cut-out, whose alpha is a known subject."""
    image = Image.new("RGBA", size)
    x, y, radius = centre[0] * size[0], centre[1] * size[1], 0.36 * min(size)
    ImageDraw.Draw(image).ellipse((x - radius, y - radius, x + radius, y + radius), "firebrick")
    return image


def boxes(design):
    return {element.id: element.box for element in design.elements}


def texts(*words):
    return [{"label": "text", "text": each} for each in words]


@pytest.mark.parametrize("centre", [(0.5, 0.27), (0.5, 0.73)])
def test_the_model_itself_keeps_off_the_subject(starter, centre):
    photo = product(centre)
    subject, covered = np.asarray(photo)[..., 3] > 0, np.zeros((900, 600))
    for design in starter.generate(photo, n=20, candidates=1):
        for box in boxes(design).values():
            covered[int(box.top) : int(box.bottom), int(box.left) : int(box.right)] += 1
    assert covered[subject].sum() < 0.25 * covered[subject[::-1]].sum()


def test_layouts_are_distinct_best_first_and_repeatable(starter, examples):
    designs = starter.generate(examples / "coffee.jpg", seed=3)
    assert len({design.elements for design in designs}) == 4
    assert [design.score for design in designs] == sorted((design.score for design in designs), reverse=True)
    assert all(set(design.references) <= set(starter.library.ids) and design.references for design in designs)
    assert starter.generate(examples / "coffee.jpg", seed=3) == designs
    assert starter.generate(examples / "coffee.jpg", seed=4) != designs


def test_random_briefs_are_met_and_compile_nothing(starter, tmp_path):
    Image.new("RGB", (90, 30), "navy").save(tmp_path / "logo.png")
    rng, refused, compiled = np.random.default_rng(0), 0, []
    starter.generate(product((0.5, 0.5)))
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, _, **details: compiled.append((event, details))
    )
    for _ in range(16):
        width, height, brief, _ = random_brief(rng, [(tmp_path / "logo.png", 3.0)])
        try:
            designs = starter.generate(product(rng.random(2), (width, height)), brief, n=2)
        except InputError as error:
            assert "found no layout" in str(error)
            refused += 1
            continue
        for design in designs:
            assert broken_promises(brief, design.to_dict(), width, height) == []
    assert refused <= 1
    assert compiled == []
    jax.jit(lambda x: x + 1)(0)
    assert compiled


def test_sizes_and_pins_come_back_exactly(starter):
    brief = [{"label": "logo", "size": [101.3, 47]}, {"label": "text", "box": [33.3, 801, "50%", 41.7]}]
    for design in starter.generate(product((0.5, 0.5)), brief):
        assert boxes(design)["logo1"][2:] == (101.3, 47)
        assert boxes(design)["text1"] == Box(33.3, 801, 300, 41.7)


def test_content_shapes_the_boxes(starter, tmp_path):
    Image.new("RGB", (200, 50), "navy").save(tmp_path / "logo.png")
    brief = texts("Spring menu", "New", "Fresh every morning, from seven until noon")
    for design in starter.generate(
        product((0.5, 0.7)), [*brief, {"label": "logo", "image": tmp_path / "logo.png"}]
    ):
        placed, sizes = boxes(design), {e.id: e.content.font_size for e in design.elements}
        assert (
            placed["text3"].width * placed["text3"].height
            > 2 * placed["text2"].width * placed["text2"].height
        )
        assert sizes["text1"] > 1.4 * sizes["text2"] >= 1.4 * sizes["text3"]
        assert placed["logo1"].width / placed["logo1"].height == pytest.approx(4, rel=0.03)


def test_a_layout_is_a_brief_that_draws_the_same_poster(starter, examples):
    design = starter.generate(examples / "rocket.jpg", examples / "brief.json")[0]
    (again,) = starter.generate(examples / "rocket.jpg", json.loads(json.dumps(design.to_dict())), seed=9)
    assert again.elements == design.elements
    assert again.to_svg() == design.to_svg()


@pytest.mark.parametrize(
    ("brief", "message"),
    [
        (
            {
                "elements": ["text", "logo"],
                "relations": [["text1", "above", "logo1"], ["logo1", "above", "text1"]],
            },
            "contradictory",
        ),
        ([{"label": "text", "text": "many small words " * 9, "size": [120, 24]}], "'text1'"),
        ([{"label": "text", "text": "\ufdd0"}], "'text1'.*FDD0"),
        ([{"label": "text", "underlay": True}] * 9, "18 elements, counting 9 from"),
        ([{"label": "text", "size": [301, 301]}] * 3, "found no layout|contradictory"),
    ],
)
def test_an_impossible_brief_is_refused_with_its_cause(starter, brief, message):
    with pytest.raises(InputError, match=message):
        starter.generate(product((0.5, 0.5)), brief)


def test_a_model_folder_can_be_moved(tiny_model, tmp_path):
    shutil.copytree(tiny_model, tmp_path / "moved")
    assert len(ralf_jax.load(tmp_path / "moved").generate(product((0.5, 0.5)), ["text", "logo"])) == 4


def test_a_library_from_another_embedder_is_refused(tiny_model):
    with pytest.raises(InputError, match="embedder: its keys come from thumbnail"):
        ralf_jax.load(library=tiny_model / "library")


@pytest.mark.parametrize(("brief", "label"), [(["logo"], 1), (["logo"], -1), (None, -1)])
def test_samples_that_ignore_the_labels_or_are_empty_are_never_returned(
    starter, examples, monkeypatch, brief, label
):
    def sample(model, inputs, rules, keys, sampling):
        labels = np.full((*keys.shape, model.config.slots), -1)
        labels[..., 0] = label
        boxes = np.tile([50.0, 50, 90, 40], (*labels.shape, 1))
        return Samples(labels, boxes, np.zeros(keys.shape), np.ones(keys.shape, bool), 1)

    monkeypatch.setattr(type(starter.model), "sample", sample)
    with pytest.raises(InputError, match="found no layout"):
        starter.generate(examples / "rocket.jpg", brief)
