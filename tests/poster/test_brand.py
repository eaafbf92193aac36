import json
import os
import shutil

import pytest

from ralf_jax.errors import InputError
from ralf_jax.poster.brief import load_brief
from ralf_jax.poster.brief.resolve import resolve
from ralf_jax.typeset.typeface import BOLD, REGULAR

ELEMENTS = ["logo", {"label": "text", "text": "One"}, {"label": "text", "text": "Two", "underlay": True}]


def spec_of(brief, size=(1000, 1000)):
    return resolve(brief, *size, ("logo", "text", "underlay"))


@pytest.fixture
def house(tmp_path, examples):
    (folder := tmp_path / "house").mkdir()
    for file in (examples / "logo.svg", BOLD, REGULAR):
        shutil.copy(file, folder)
    brand = {
        "logo": "logo.svg",
        "font": REGULAR.name,
        "headline_font": BOLD.name,
        "margin": 40,
        "color": "red",
    }
    (folder / "brand.json").write_text(json.dumps(brand))
    return folder


def test_a_brand_fills_in_what_the_brief_leaves_open(house):
    spec = spec_of(
        load_brief({"brand": "house/brand.json", "color": "blue", "elements": ELEMENTS}, house.parent)
    )
    logo, one, two, _ = (part.content for part in spec.parts)
    assert (logo.image, *one.font, *two.font) == (house / "logo.svg", house / BOLD.name, house / REGULAR.name)
    assert (one.color, spec.margin, spec.parts[0].aspect) == ("#0000ff", (40,) * 4, 1)


def test_a_fault_in_a_brand_names_its_file_and_field(house):
    (house / "brand.json").write_text('{"pallete": []}')
    with pytest.raises(InputError, match=r"brand\.json: pallete: .*did you mean 'palette'"):
        load_brief({"brand": "brand.json"}, house)


def test_one_size_can_differ(house):
    banner = {"margin": 4, "elements": {"text1": {"omit": True}, "text2": {"text": "2"}}}
    fields = {"brand": "brand.json", "elements": ELEMENTS, "relations": [["text1", "above", "text2"]]}
    brief = load_brief(fields | {"sizes": {"leaderboard": banner}}, house)
    usual, small = spec_of(brief), spec_of(brief, (728, 90))
    assert [part.content.text for part in usual.parts] == [None, "One", "Two", None]
    assert [part.id for part in small.parts] == ["logo1", "text2", "text2-underlay"]
    assert (len(usual.relations), small.relations, small.margin) == (1, (), (4,) * 4)
    assert (small.parts[1].content.text, small.parts[1].content.font) == ("2", (house / BOLD.name,))


@pytest.mark.parametrize(
    "fields",
    [
        {"font": "../secret"},
        {"brand": "../secret"},
        {"brand": "leaky.json"},
        {"elements": [{"label": "logo", "image": "../house/../secret"}]},
        {"sizes": {"story": {"headline_font": "../secret"}}},
        "../secret",
    ],
)
def test_a_rule_keeps_a_brief_from_touching_other_files(house, monkeypatch, fields):
    (house.parent / "secret").write_text("{}")
    (house / "leaky.json").write_text('{"logo": "../secret"}')
    load_brief(fields, house)
    touched, stat = [], os.stat
    monkeypatch.setattr(
        os, "stat", lambda path, **options: touched.append(str(path)) or stat(path, **options)
    )
    assert load_brief({"brand": "brand.json"}, house, lambda path: path.is_relative_to(house)).logo
    with pytest.raises(InputError, match="'secret' is not among the files"):
        load_brief(fields, house, lambda path: path.is_relative_to(house))
    assert touched and not any("secret" in path for path in touched)
