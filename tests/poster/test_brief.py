import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from jsonschema import Draft202012Validator

from ralf_jax.errors import InputError
from ralf_jax.files.documents import MAX_BYTES
from ralf_jax.layout.element import Box, Content, Element
from ralf_jax.poster.brief import Brief, BriefElement, brief_schema, load_brief
from ralf_jax.poster.brief.element import to_fields
from ralf_jax.poster.brief.resolve import resolve

SCHEMA = json.loads(files("ralf_jax.poster").joinpath("brief.schema.json").read_bytes())


def text(**fields):
    return {"elements": ["logo", {"label": "text", **fields}]}


def related(*relation):
    return {"elements": [{"id": "headline", "label": "text"}, "logo"], "relations": [list(relation)]}


GOOD = [
    {},
    {"$schema": "brief.schema.json", "elements": ["logo", " Text "], "margin": "5%", "add_more": True},
    {"score": 0.9, "references": ["a"], "elements": [{"id": "a", "label": "text", "box": [1, 2.5, 3, 4]}]},
    {"margin": [1, "2%", "3px", 0], "avoid": [["-5%", 0, "50 %", "20"]], "align": "Center", "color": "teal"},
    text(text='<script> & "quotes"\n夏', underlay=True, underlay_color="#fff", size=["10%", 5]),
    text(near=[0, 0, 9, 9], size=[8, 8], box=None, underlay=False),
    related("headline", " Left of ", "logo1"),
    related("logo1", "IN", "Top"),
    {"style": "Retail", "lang": "pt_BR", "elements": [{"role": "Old price", "text": "$9", "weight": "Bold"}]},
    {
        "style": {"base": "luxury", "headline": {"case": "upper"}},
        "font": ["Jost", "Inter"],
        "direction": "RTL",
    },
    {"fit": "Panel", "palette": ["navy", "#fc0"], "sizes": {"story": {"fit": {"side": "top"}}}},
    {"fit": {"canvas": [300, 250], "mode": "extend", "photo": [-5, 0, 200, 100], "room": [0, 0, 9, 9]}},
]
# Faults of form, which the schema sees too.
MALFORMED = [
    ({"elemnts": []}, "elemnts: unknown field 'elemnts'; did you mean 'elements'?"),
    ({"elements": [{"lable": "text"}]}, "elements[0].lable: unknown field 'lable'; did you mean 'label'?"),
    ({"elements": [{"id": "a"}]}, "elements[0].label: is required"),
    ({"elements": "logo"}, "elements: expected a list"),
    ({"elements": [3]}, "elements[0]: expected an object"),
    (text(box=[1, 2, 3]), "elements[1].box: expected [left, top, width, height]"),
    (text(box=[1, 2, True, 4]), "elements[1].box[2]: expected pixels or a percentage"),
    (text(size=["10,5%", 4]), "elements[1].size[0]: expected pixels or a percentage"),
    (text(text=" \n"), "elements[1].text: must not be blank"),
    (text(text=29), "elements[1].text: expected a string, got 29"),
    (text(underlay=1), "elements[1].underlay: expected true or false"),
    (text(align="centre"), "elements[1].align: unknown alignment 'centre'; did you mean 'center'?"),
    (text(box=[0, 0, 9, 9], near=[0, 0, 9, 9]), "elements[1].near: cannot go with 'box'"),
    (text(text="a", image=__file__), "elements[1].image: cannot go with 'text'"),
    ({"elements": [{"label": "logo", "text": "a"}]}, "elements[0].text: does not apply"),
    ({"elements": [{"label": "underlay", "underlay": True}]}, "elements[0].underlay: does not apply"),
    (text(role="hedline"), "elements[1].role: unknown role 'hedline'; did you mean 'headline'?"),
    (text(tracking=3), "elements[1].tracking: "),
    ({"style": {"button_shape": "star"}}, "style: button_shape: "),
    ({"logo": {"on_light": __file__}}, "logo: on_dark: is required"),
    ({"fit": "corp"}, "fit.mode: unknown fit 'corp'; did you mean 'crop'?"),
    ({"fit": {"sdie": "top"}}, "fit.sdie: unknown field 'sdie'; did you mean 'side'?"),
    ({"palette": "navy"}, "palette: expected a list"),
    ({"sizes": ["story"]}, "sizes: expected an object"),
    ({"margin": -1}, "margin: must not be negative"),
    ({"margin": "-1%"}, "margin: must not be negative"),
    ({"margin": [1, 2]}, "margin: expected one length or [top, right, bottom, left]"),
    ({"avoid": [0, 0, 9, 9]}, "avoid[0]: expected [left, top, width, height]"),
    ({"add_more": "yes"}, "add_more: expected true or false"),
    ({"image": "a.jpg", "layouts": []}, "layouts: this is a whole result"),
    (related("headline", "abov", "logo1"), "relations[0]: unknown relation 'abov'; did you mean 'above'?"),
    (related("headline", "in", "botom"), "relations[0]: unknown region 'botom'; did you mean 'bottom'?"),
    (related("headline", "above"), "relations[0]: expected [id, relation, id or region]"),
]
# Faults that take more than a schema to see.
SENSELESS = [
    ({"sizes": {"sotry": {}}}, "sizes.sotry: unknown size 'sotry'; did you mean 'story'?"),
    ({"sizes": {"story": {}, "1080x1920": {}}}, "sizes.1080x1920: an earlier entry has the same"),
    ({"sizes": {"story": {"magrin": 1}}}, "sizes.story: magrin: unknown field 'magrin'"),
    (text() | {"sizes": {"story": {"elements": {"txt1": {}}}}}, "sizes.story: elements: unknown id 'txt1'"),
    ({"fit": {"room": [0, 0, 9, 9]}}, 'fit.room: needs "photo"'),
    ({"style": "retial"}, "style: unknown style 'retial'; did you mean 'retail'?"),
    ({"style": {"base": "retial"}}, "style: unknown style 'retial'"),
    ({"style": {"headline": {"wieght": 1}}}, "style: headline.wieght: unknown field 'wieght'; did you mean"),
    (text(role="logo"), "elements[1].role: 'logo' cannot go with the label 'text'"),
    (text(font_size="5%"), "elements[1].font_size: expected pixels"),
    ({"brand": "missing.json"}, "brand: no such file"),
    (related("hedline", "in", "top"), "relations[0]: unknown id 'hedline'; did you mean 'headline'?"),
    (related("logo1", "above", "logo1"), "relations[0]: relates 'logo1' to itself"),
    ({"elements": [{"id": "a", "label": "text"}] * 2}, "elements[1].id: 'a' is also the id of elements[0]"),
    (text(box=[0, 0, 9, 9], size=[9, 8]), "elements[1].size: differs from the size of its box"),
    (text(size=[float("nan"), 4]), "elements[1].size[0]: expected pixels"),
    (text(size=[10**400, 4]), "elements[1].size[0]: expected pixels"),
    (text(color="#ff000080"), "elements[1].color: '#ff000080' is translucent"),
    (text(color="rgb(300, 0, 0)"), "elements[1].color: 'rgb(300, 0, 0)' has a channel above 255"),
    (text(color="whte"), "elements[1].color: unknown colour 'whte'; did you mean 'white'?"),
    (text(underlay_color="red"), 'elements[1].underlay_color: needs "underlay": true'),
    (text(font="missing.ttf"), "elements[1].font: no such file"),
    ({"add_more": False}, "add_more: is false and no element is listed"),
    ({"two\nlines": 1}, "two lines: unknown field"),
]


def refusal(path, data):
    path.write_bytes(data)
    with pytest.raises(InputError) as caught:
        load_brief(path)
    (line,) = str(caught.value).splitlines()
    return line


@pytest.mark.parametrize(("fields", "message"), MALFORMED + SENSELESS)
def test_a_fault_names_its_file_field_and_cause(tmp_path, fields, message):
    path = tmp_path / "brief.json"
    assert refusal(path, json.dumps(fields).encode()).startswith(f"{path}: {message}")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        pytest.param(b"", "line 1, column 1: not valid JSON: the file is empty", id="empty"),
        pytest.param(b"// Sale\n{}", "line 1, column 1: not valid JSON: comments are not", id="comment"),
        pytest.param(b'{\n"margin": 1 "avoid": []}', "line 2, column 13: not valid JSON", id="comma"),
        pytest.param(b'{"margin": 1, "margin": 2}', "the field 'margin' is given twice", id="twice"),
        pytest.param('["café"]'.encode("cp1252"), "not UTF-8 or UTF-16", id="ansi"),
        pytest.param(b'"logo"', "expected an object", id="string"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b"{}".ljust(MAX_BYTES + 1), "larger than 1 MB", id="large"),
    ],
)
def test_an_unreadable_file_is_refused(tmp_path, data, message):
    path = tmp_path / "brief.json"
    assert refusal(path, data).startswith(f"{path}: {message}")


def test_a_trailing_comma_is_named(tmp_path):
    assert "comma" in refusal(tmp_path / "brief.json", b'["logo",\n]').split("JSON:")[1]


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"none\.json: cannot read the brief"):
        load_brief(tmp_path / "none.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_files_from_windows_editors_load(tmp_path, encoding):
    path = tmp_path / "brief.json"
    source = json.dumps(text(text="Été 夏"), ensure_ascii=False, indent=2)
    path.write_text(source, encoding=encoding, newline="\r\n")
    assert load_brief(str(path)).elements[1].text == "Été 夏"


def test_the_published_schema_is_current():
    Draft202012Validator.check_schema(SCHEMA)
    assert brief_schema() == SCHEMA


@pytest.mark.parametrize("fields", GOOD)
def test_the_schema_accepts_what_we_accept(fields):
    load_brief(fields)
    Draft202012Validator(SCHEMA).validate(fields)


@pytest.mark.parametrize("fields", [fields for fields, _ in MALFORMED])
def test_the_schema_rejects_what_we_reject(fields):
    assert not Draft202012Validator(SCHEMA).is_valid(fields)


def test_every_form_gives_the_same_brief():
    brief = Brief(elements=(BriefElement(label="logo"), BriefElement(label="text")))
    for source in (brief, ["logo", " TEXT"], [{"label": "logo"}, "text"], text(), brief.model_dump()):
        assert load_brief(source) == brief


def test_the_model_may_add_elements_only_when_none_is_listed_or_it_is_told_to():
    assert load_brief(None).add_more and load_brief({"margin": 5, "add_more": None}).add_more
    assert not load_brief(["text"]).add_more
    assert load_brief({"elements": ["text"], "add_more": True}).add_more


def test_default_ids_step_around_given_ones():
    brief = load_brief(["text", "logo", {"id": "text1", "label": "logo"}, "text"])
    assert [element.id for element in brief.elements] == ["text2", "logo1", "text1", "text3"]


@pytest.mark.parametrize("color", ["Red", "#F00", " #ff0000ff", "rgb(255, 0, 0)", "hsl(0, 100%, 50%)"])
def test_colours_are_normalised(color):
    assert load_brief({"color": color}).color == "#ff0000"


def test_paths_are_relative_to_the_file_or_else_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job").mkdir()
    Path("job/a.ttf").touch()
    Path("a.ttf").touch()
    Path("job/brief.json").write_text(json.dumps({"font": "a.ttf", **text(font="a.ttf")}))
    brief = load_brief("job/brief.json")
    assert brief.font == brief.elements[1].font == (tmp_path / "job/a.ttf",)
    assert load_brief({"font": "a.ttf"}).font == Brief(font=Path("a.ttf")).font == (tmp_path / "a.ttf",)


def test_placed_elements_load_again_unchanged(tmp_path):
    asset = tmp_path / "asset"
    asset.touch()
    placed = [
        Element("back", "underlay", Box(0.0, 0.0, 100 / 3, 20.0), Content(color="#102030")),
        Element(
            "words",
            "text",
            Box(1, 2, 30, 0.1 + 7.2),
            Content(" a\r\nb", None, (asset,), "#ffffff", "right", "legal", "small print", 6.5),
        ),
        Element(
            "mark", "logo", Box(*np.array([50, 50, 20.5, 10], np.float32)), Content(image=asset, role="logo")
        ),
    ]
    written = json.dumps({"score": 0.5, "references": ["x"], "elements": [to_fields(e) for e in placed]})
    assert '"box": [50, 50, 20.5, 10]' in written
    spec = resolve(load_brief(json.loads(written)), 100, 100, ["logo", "text", "underlay"])
    assert [Element(p.id, p.label, p.box, p.content) for p in spec.parts if p.box] == placed
