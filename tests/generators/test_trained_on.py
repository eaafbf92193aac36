"""A model is told what it was trained on and no more, and briefs hold all the same."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest

import ralf_jax
from ralf_jax.data.tasks import pose
from ralf_jax.decoding.sampler import Sampling
from ralf_jax.errors import InputError
from ralf_jax.generators.model import Model
from ralf_jax.generators.portable import blank_arguments, export_sampler, flatten
from ralf_jax.generators.trained_on import TrainedOn
from ralf_jax.layout.conditions import PAPER_TASKS, Condition
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.models.inputs import Inputs
from ralf_jax.poster.brief import load_brief
from ralf_jax.poster.brief.resolve import resolve
from ralf_jax.poster.check import violations
from ralf_jax.poster.designer import Designer
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.grouping import Level
from ralf_jax.poster.plan import Plan
from ralf_jax.poster.solve.problem import Problem
from ralf_jax.typeset.style import shipped

LABELS = ("logo", "text", "underlay")
STORED = Path(__file__).parents[1] / "released/0.1.0"
HEADLINE, BUTTON = (
    {"label": "text", "text": "Summer sale"},
    {"label": "text", "text": "Buy", "underlay": True},
)


def posed(task, paper, seed):
    rng = np.random.default_rng(seed)
    boxes = rng.uniform([0.2, 0.2, 0.1, 0.1], [0.8, 0.8, 0.3, 0.3], (3, 4))
    layout = Layout.of([0, 1, 1, 2], [*boxes, boxes[2] + [0, 0, 0.02, 0.02]], [2, 5, 3, 0], slots=6)
    return pose(task, layout, LABELS, 0.7, paper, rng)[0]


def assert_same(a, b):
    jax.tree.map(np.testing.assert_array_equal, a, b)


def designer(*tasks, paper=True):
    loaded = ralf_jax.load(STORED / "model")
    return Designer(replace(loaded.model, trained_on=TrainedOn(tasks, paper, not paper)), loaded.library)


def problem(designer, brief):
    """With a slot for every element."""
    plan = Plan(resolve(load_brief(brief), 600, 900, LABELS), shipped(), Size(600, 900), Level.LOOSE)
    parts = [
        replace(part, member=plan.loose_member(at)) if part.content.text else part
        for at, part in enumerate(plan.spec.parts)
    ]
    return Problem(replace(plan.spec, parts=tuple(parts)), designer.model)


@pytest.fixture(scope="module")
def as_published():
    return designer("unconstrained")


@pytest.mark.parametrize("paper", [True, False])
@pytest.mark.parametrize("task", PAPER_TASKS)
def test_a_condition_like_those_of_training_is_told_whole(task, paper):
    conditions = stack([posed(task, paper, seed) for seed in range(20)])
    for tasks in ((task,), PAPER_TASKS):
        assert_same(TrainedOn(tasks, paper, not paper).told(conditions), conditions)


def test_a_model_of_one_task_is_told_just_that_tasks_fields():
    rich = stack([posed("mixed", False, seed) for seed in range(60)])
    assert rich.has_box.any() and rich.has_rough.any() and rich.lengths.any() and rich.relations.any()
    blank = stack([Condition.blank(6, 0.7)] * 60)
    assert_same(TrainedOn(("unconstrained",), True, False).told(rich), blank)
    only_labels = blank._replace(labels=rich.labels, add_more=np.zeros(60, bool))
    assert_same(TrainedOn(("labels",), True, False).told(rich), only_labels)
    assert_same(TrainedOn(saw_lengths=False).told(rich), rich._replace(lengths=blank.lengths))
    assert_same(TrainedOn().told(rich), rich)


def test_a_paper_model_decodes_a_brief_from_top_to_bottom(as_published):
    legal = {"id": "legal", "label": "text", "box": [20, 850, 300, 30]}
    elements = [legal, {**HEADLINE, "id": "head"}, {**BUTTON, "id": "buy"}, {"id": "logo", "label": "logo"}]

    def order(**more):
        found = problem(as_published, {"elements": elements, **more})
        ids = [part.id for part in found.spec.parts]
        boxes = np.arange(10.0)[:, None] * [0, 0, 0, 1] + [50, 50, 200, 200]  # a slot's height tells it
        slots = {each.id: each.box.height for each in found.elements(found.condition.labels, boxes)}
        assert found.condition.has_box.tolist().index(True) == 4
        return sorted(set(ids) - {"legal"}, key=slots.get)

    assert order() == ["logo", "head", "buy-underlay", "buy"]
    assert order(relations=[["logo", "below", "buy"]]) == ["head", "buy-underlay", "buy", "logo"]


@pytest.mark.parametrize(
    "brief",
    [
        [HEADLINE, BUTTON, "logo"],
        [HEADLINE, "text", "underlay", "logo"],
        [HEADLINE, {"label": "logo", "box": [100, 400, 400, 300]}, {"label": "text", "size": [200, 40]}],
        [HEADLINE, {**BUTTON, "box": [200, 700, 150, 50]}],
    ],
)
def test_the_masks_hold_a_model_to_a_brief_that_it_is_not_told(as_published, brief):
    found, model = problem(as_published, brief), as_published.model
    given = np.zeros((1, 4, 16), "f4"), np.ones((1, 4), bool), stack([found.condition])
    inputs, keys = (
        Inputs(blank_arguments(model)["images"], *given),
        jax.random.split(jax.random.key(0), (1, 32)),
    )
    samples = model.sample(inputs, stack([found.rules(comfortable=False)]), keys, Sampling(top_k=128))
    assert samples.valid.sum() >= 16
    for index in np.flatnonzero(samples.valid):
        elements = found.elements(samples.labels[0, index], samples.boxes[0, index])
        assert not violations(found.spec, elements)
        for part, element in zip(found.spec.parts, elements, strict=True):
            assert not part.member or part.member.largest_size(*element.box[2:]) >= 0.0159 * 600


def test_a_brief_that_lacks_what_the_models_only_task_needs_is_refused():
    sizes = designer("sizes")
    with pytest.raises(
        InputError, match="trained only on the task sizes, and needs a size for every element"
    ):
        sizes.generate(STORED / "photo.png", ["logo", "text"])
    assert sizes.generate(STORED / "photo.png", [{"label": "text", "size": [100, 20]}])
    assert sizes.generate(STORED / "photo.png", [HEADLINE, BUTTON])  # blocks have their sizes


def test_the_exported_sampler_ignores_what_was_never_seen_and_marks_an_untrained_task():
    model = designer("labels").model
    weights = flatten({"generator": model.weights, "layout_encoder": model.layout_weights})
    sampler, given = jax.jit(export_sampler(model).call), blank_arguments(model)

    def sample():
        return jax.device_get(sampler(weights, jax.tree.map(np.array, flatten(given))))

    assert not sample()["valid"].any()
    condition = given["condition"]
    condition.labels[0, :2], condition.add_more[0] = 1, False
    plain = sample()
    condition.importance[0, :2], condition.lengths[0, :2] = (1, 0), 9
    assert plain["valid"].all()
    assert_same(sample(), plain)


def test_a_released_model_in_the_papers_order_is_told_no_lengths(tmp_path):
    assert Model.load(STORED / "model").trained_on == TrainedOn()
    file = shutil.copytree(STORED / "model", tmp_path / "model") / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"paper_order": True}))
    assert Model.load(file.parent).trained_on == TrainedOn(PAPER_TASKS, True, False)
