import json

import pytest
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.layout.element import Box, Content
from ralf_jax.poster.brief import load_brief
from ralf_jax.poster.brief.resolve import MAX_AVOID, resolve
from ralf_jax.poster.brief.spec import Part, Relation, Spec

LABELS = ["logo", "text", "underlay"]


def resolved(source, labels=LABELS):
    return resolve(load_brief(source), 1000, 500, labels)


def test_a_brief_becomes_pixels_and_indices():
    brief = {
        "elements": [
            {"id": "a", "label": "text", "size": ["33.3%", "10%"], "underlay": True},
            {"id": "a-underlay", "label": "text", "box": ["5%", "94%", "95%", 30], "size": [950, "6%"]},
            {"label": "logo", "near": [-5, "2%", 50, 50]},
        ],
        "relations": [["logo1", "above", "a"], ["a", "in", "top"], ["logo1", "Above", "a"]],
        "avoid": [["50%", "50%", 10, 20]],
        "margin": "2%",
    }
    assert resolved(brief) == Spec(
        1000,
        500,
        parts=(
            Part("a", "text", size=(333, 50)),
            Part("a-underlay", "text", size=(950, 30), box=Box(50, 470, 950, 30)),
            Part("logo1", "logo", near=Box(-5, 10, 50, 50)),
            Part("a-underlay2", "underlay", covers=0),
        ),
        relations=(Relation(2, "above", 0),),
        regions=((0, "top"),),
        avoid=(Box(500, 250, 10, 20),),
        margin=(10, 20, 10, 20),
        add_more=False,
    )


def test_no_brief_leaves_everything_open():
    assert resolved(None) == Spec(1000, 500)


def test_defaults_reach_only_what_they_suit():
    elements = [{"label": "text", "color": "red", "underlay": True}, "logo", "underlay"]
    spec = resolved({"elements": elements, "color": "blue", "align": "left", "underlay_color": "black"})
    black = Content(color="#000000")
    assert [p.content for p in spec.parts] == [
        Content(color="#ff0000", align="left"),
        Content(),
        black,
        black,
    ]


def test_labels_take_the_spelling_of_the_model():
    assert resolved(["HEADLINE"], ["Headline"]).parts[0].label == "Headline"


def test_an_image_sets_the_aspect_unless_the_brief_sizes_it(tmp_path):
    Image.new("RGB", (90, 30), "red").save(tmp_path / "logo.png")
    logo = {"label": "logo", "image": tmp_path / "logo.png"}
    spec = resolved([logo, {**logo, "size": [9, 9]}, {**logo, "near": [0, 0, 9, 9]}])
    assert [part.aspect for part in spec.parts] == [3, None, None]


@pytest.mark.parametrize(
    ("brief", "message"),
    [
        ([{"label": "text", "box": [0.1, 0.1, 0.5, 0.2]}], "elements[0].box: 0.5x0.2 is under one pixel"),
        ([{"label": "text", "size": [9, "0.1%"]}], "elements[0].size: 9x0.5 is under one pixel"),
        ({"avoid": [[0, 0, -9, 9]]}, "avoid[0]: -9x9 is under one pixel"),
        ([{"label": "text", "box": [0, 495, 9, 9]}], "elements[0].box: [0, 495, 9, 9] reaches off"),
        ([{"label": "text", "box": [0, 0, 9, 9], "size": ["9%", 9]}], "elements[0].size: differs"),
        (
            ["txt"],
            "elements[0].label: unknown label 'txt'; did you mean 'text'? (known: logo, text, underlay)",
        ),
        ({"avoid": [[0, 0, 9, 9]] * (MAX_AVOID + 1)}, "avoid: 17 boxes, but the limit is 16"),
        ({"margin": 250}, "margin: leaves no room"),
        ([{"label": "logo", "image": "brief.json"}], "elements[0].image: "),
    ],
)
def test_refusals_name_the_file_and_field(tmp_path, brief, message):
    path = tmp_path / "brief.json"
    path.write_text(json.dumps(brief))
    with pytest.raises(InputError) as caught:
        resolved(path)
    assert str(caught.value).startswith(f"{path}: {message}")


def test_an_underlay_needs_a_model_that_has_them():
    with pytest.raises(InputError, match=r"elements\[0\]\.underlay: unknown label 'underlay'"):
        resolved([{"label": "text", "underlay": True}], ["text"])
