from dataclasses import replace
from itertools import permutations
from typing import get_args

import numpy as np
import pytest
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.layout.element import Box, Element
from ralf_jax.poster.brief import load_brief
from ralf_jax.poster.brief.resolve import resolve
from ralf_jax.poster.brief.spec import PairKind, Part, Region, Relation, Spec
from ralf_jax.poster.check import violations
from ralf_jax.poster.solve.limits import limits
from scripts.studies.random_briefs import random_brief

LABELS = ["logo", "text", "underlay"]
APART = "elements may not overlap"


def limits_of(elements, *relations, smallest=None, **rest):
    """On a 400x600 canvas. The elements are texts unless they say otherwise."""
    listed = [{"id": name, "label": "text", **fields} for name, fields in elements.items()]
    brief = load_brief({"elements": listed, "relations": [r.split() for r in relations], **rest})
    spec = resolve(brief, 400, 600, LABELS)
    return limits(spec, smallest or [(1, 1)] * len(spec.parts))


def conflict(*args, **rest):
    with pytest.raises(InputError, match=r"^brief: contradictory on a 400x600 canvas: ") as caught:
        limits_of(*args, **rest)
    return set(str(caught.value).split("canvas: ")[1].split("; "))


def assert_inside(found, elements):
    boxes = np.array([element.box for element in elements[: len(found.area)]], float)
    start, size = boxes[:, :2], boxes[:, 2:]
    for value, least, most in [
        (np.stack([start, start + size], -1), found.low, found.high),
        (start + size / 2, found.centre[..., 0], found.centre[..., 1]),
        (size, found.size[..., 0], found.size[..., 1]),
        (size.prod(1), found.area[:, 0], found.area[:, 1]),
    ]:
        assert (least <= value + 1e-6).all() and (value <= most + 1e-6).all()


def close(expected):
    return pytest.approx(np.array(expected), rel=1e-6, abs=1e-4)


def test_a_chain_leaves_room_for_each_link():
    elements = {"a": {}, "b": {"size": [100, 50]}, "c": {}}
    found = limits_of(elements, "a above b", "c below b", margin=10, smallest=[(1, 20), (1, 1), (1, 30)])
    assert found.low[:, 1] == close([[10, 30], [30, 80], [80, 110]])
    assert found.high[:, 1] == close([[490, 510], [510, 560], [560, 590]])
    assert found.centre[1] == close([[60, 340], [55, 535]])
    assert found.size[0] == close([[1, 380], [20, 500]])
    assert found.area[1] == close([5000, 5000])


def test_a_region_limits_the_size_and_the_neighbours():
    found = limits_of({"a": {}, "b": {"size": [10, 100]}}, "b in top", "a above b", margin=10)
    assert found.high[0, 1, 1] == close(150)
    assert limits_of({"a": {}}, "a in bottom", margin=10).size[0, 1] == close([1, 380])


def test_areas_pass_along_a_chain_and_into_sizes():
    found = limits_of({"a": {"size": [100, 60]}, "b": {}, "c": {}}, "b larger a", "c equal b")
    assert found.area[1:, 0] == close([6600, 5940])
    assert found.size[1, :, 0] == close([6600 / 600, 6600 / 400])


def test_a_rough_box_and_its_underlay():
    found = limits_of({"a": {"near": [100, 100, 200, 100], "underlay": True}})
    assert found.low[0] == close([[88, 288], [82, 182]])
    assert found.high[0] == close([[112, 312], [118, 218]])
    assert found.size[1, :, 0] == close([176, 64])


def test_obstacles_push_a_part_aside():
    found = limits_of({"a": {"size": [300, 50]}, "p": {"box": [0, 0, 200, 90]}}, avoid=[[200, 100, 200, 80]])
    assert found.low[0, 1] == close([180, 230])


def test_an_aspect_ratio_ties_the_height_to_the_width():
    found = limits(Spec(400, 600, (Part("a", "logo", aspect=4),)), [(1, 1)])
    assert found.size[0, 1, 1] == pytest.approx(100, abs=1.26)


def test_no_parts():
    assert limits(Spec(400, 600), []).low.shape == (0, 2, 2)


@pytest.mark.parametrize(
    "culprits",
    [
        {"a above b", "b above c", "a below c"},
        {"a left_of b", "a right_of b"},
        {"a larger b", "b larger c", "a smaller c"},
        {"a larger b", "a equal b"},
        {"a in top", "a in middle"},
        {"a in bottom", "b in middle", "a above b"},
    ],
)
def test_only_the_relations_at_fault_are_listed(culprits):
    elements = {"a": {}, "b": {}, "c": {}, "d": {"size": [50, 50]}}
    found = conflict(elements, "d above a", *sorted(culprits), "d smaller b", margin=5)
    assert {words.replace("'", "") for words in found} == culprits


def test_pins_that_break_a_relation():
    pins = {"a": {"box": [0, 195, 11, 10]}, "b": {"box": [0, 0, 10, 10]}}
    a, b = "'a' box [0, 195, 11, 10]", "'b' box [0, 0, 10, 10]"
    assert conflict(pins, "a above b") == {b, "'a' above 'b'"}
    assert conflict(pins, "a larger b") == {a, b, "'a' larger 'b'"}
    assert conflict(pins, "a in top") == {a, "'a' in top"}
    limits_of(pins, "a equal b", "a in middle")


def test_sizes_that_do_not_fit():
    assert conflict({"a": {"size": [390, 9]}}, margin=6) == {"'a' size [390, 9]", "margin 6"}
    assert conflict({"a": {}}, smallest=[(401, 9)]) == {"the text of 'a' needs 401x9 pixels"}
    tall = {name: {"size": [201, 201]} for name in "abc"}
    sizes = {f"'{name}' size [201, 201]" for name in "abc"}
    assert conflict(tall, "a above b", "b above c") >= sizes


def test_obstacles_that_leave_no_place():
    avoid = [[0, 0, 400, 290], [0, 295, 5, 5], [0, 310, 400, 290]]
    assert conflict({"a": {"size": [9, 21]}}, avoid=avoid) == {
        "'a' size [9, 21]",
        "avoid [0, 0, 400, 290]",
        "avoid [0, 310, 400, 290]",
    }
    assert conflict({"a": {}, "p": {"box": [0, 0, 400, 600]}}) == {"'p' box [0, 0, 400, 600]", APART}
    limits_of({"a": {}, "p": {"label": "underlay", "box": [0, 0, 400, 600]}})
    assert conflict({"a": {"box": [0, 0, 9, 9], "underlay": True}}, margin=5) == {
        "'a' box [0, 0, 9, 9]",
        "'a' has an underlay",
        "margin 5",
    }


def test_parts_that_cannot_keep_apart():
    rough = {"a": {"near": [0, 0, 200, 200]}, "b": {"near": [50, 50, 200, 200]}}
    assert conflict(rough) == {"'a' near [0, 0, 200, 200]", "'b' near [50, 50, 200, 200]", APART}
    crowd = {name: {"size": [190, 190]} for name in "abcdefg"}
    assert conflict(crowd) == {*(f"'{name}' size [190, 190]" for name in crowd), APART}
    del crowd["g"]
    limits_of(crowd)


def test_an_underlay_with_nothing_to_hold():
    elements = {"a": {}, "u": {"label": "underlay"}, "v": {"label": "underlay"}}
    assert "the underlay 'v' needs an element of its own to hold" in conflict(elements)
    limits_of(elements, add_more=True)


def test_every_random_brief_admits_its_witness(tmp_path):
    Image.new("RGB", (50, 20), "red").save(tmp_path / "logo.png")
    rng = np.random.default_rng(0)
    said: set[str] = set()
    for _ in range(300):
        width, height, brief, witness = random_brief(rng, [(tmp_path / "logo.png", 2.5)])
        spec = resolve(load_brief(brief), width, height, LABELS)
        assert [part.id for part in spec.parts] == [element.id for element in witness[: len(spec.parts)]]
        assert len(witness) <= 10 and violations(spec, witness) == []
        assert_inside(limits(spec, [(1, 1)] * len(spec.parts)), witness)
        said.update(brief, *brief["elements"], (kind for _, kind, _ in brief.get("relations", [])))
    assert said >= {"size", "box", "near", "text", "image", "underlay", "avoid", "margin", "add_more", "in"}
    assert said >= set(get_args(PairKind))


def cramped_brief(rng):
    """Boxes on a coarse grid, so that they touch and tie, and any constraint that the checker lets stand."""
    unit = rng.choice([10, 10 / 3, 70.7])

    def box():
        (left, right), (top, bottom) = (np.sort(rng.choice(7, 2, replace=False)) * unit for _ in "xy")
        return Box(left, top, right - left, bottom - top)

    spec = Spec(int(np.ceil(6 * unit)), int(np.ceil(6 * unit)), add_more=False)
    layout: list[Element] = []

    def attempt(*more, **changes):
        nonlocal spec
        if not violations(replace(spec, **changes), [*layout, *more]):
            spec = replace(spec, **changes)
            layout.extend(more)

    for name in map(str, range(12)):
        place, label = box(), rng.choice(["text", "underlay"])
        options = [{}, {"size": place[2:]}, {"box": place}, {"near": place}, {"aspect": place[2] / place[3]}]
        texts = [index for index, part in enumerate(spec.parts) if part.label == "text"]
        fields = (
            {"covers": rng.choice(texts)} if label == "underlay" and texts and rng.random() < 0.4 else None
        )
        part = Part(name, label, **(fields or rng.choice(options)))
        attempt(Element(name, label, place), parts=(*spec.parts, part))
    for subject, other in permutations(range(len(layout)), 2):
        attempt(relations=(*spec.relations, Relation(subject, rng.choice(get_args(PairKind)), other)))
    for index in range(len(layout)):
        attempt(regions=(*spec.regions, (index, rng.choice(get_args(Region)))))
        attempt(avoid=(*spec.avoid, box()))
        attempt(margin=tuple(rng.integers(2, size=4) * unit))
    return spec, layout


def test_a_cramped_brief_that_has_a_layout_is_never_refused():
    rng = np.random.default_rng(0)
    for _ in range(300):
        spec, layout = cramped_brief(rng)
        smallest = [element.box[2:] if rng.random() < 0.5 else (1, 1) for element in layout]
        assert_inside(limits(spec, smallest), layout)
