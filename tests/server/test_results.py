"""Roles, styles, framings and warnings, through the API and in the page."""

import json
import shutil

import pytest

from ralf_jax.typeset.style import FOLDER
from tests.server.test_page import download, settle

FONT = FOLDER.with_name("fonts") / "Anton-Regular.ttf"


@pytest.fixture
def generate(client, examples):
    photo = client.post("/api/uploads", content=(examples / "coffee.jpg").read_bytes()).json()["id"]

    def generate(**fields):
        brief = {
            "elements": [{"role": "headline", "text": "Sale"}, {"role": "button", "text": "Buy"}],
            **fields,
        }
        return client.post("/api/generate", json={"photo": photo, "brief": brief, "n": 1, "size": "400x400"})

    generate.photo = photo
    return generate


def test_a_family_sets_the_type_and_the_result_is_described_and_drawn_again(client, generate):
    (layout,) = generate(font="playfair display").json()["layouts"]
    assert [each["fonts"] for each in layout["elements"]] == [["Playfair Display"]] * 2
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert layout.keys() <= schemas["FinishedLayout"]["properties"].keys()
    assert all(e.keys() <= schemas["FinishedElement"]["properties"].keys() for e in layout["elements"])
    again = client.post(
        "/api/render", json={"photo": generate.photo, "layout": layout, "format": "json"}
    ).json()
    assert [again[name] for name in ("elements", "fit", "style")] == [
        layout[n] for n in ("elements", "fit", "style")
    ]
    assert "did you mean 'Playfair Display'" in generate(font="Playfare Display").json()["detail"]


def test_a_font_is_never_a_path(generate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FONT, "local")
    for font in (str(FONT), "local", "../local"):
        for fields in ({"font": font}, {"headline_font": ["Inter", font]}, {"style": {"font": font}}):
            assert generate(**fields).status_code == 422


def test_edits_reopen_choices_pins_keep_the_look_and_warnings_follow(page, tmp_path):
    def layout():
        settle(page)
        assert not page.locator(".error:visible").count()
        found = json.loads(download(page, "Layout", tmp_path).read_text())
        return found | {element["id"]: element for element in found["elements"]}

    def place(words, *box):
        page.get_by_role("button", name=words).focus()
        for name, value in zip(("Width", "Height", "Left", "Top"), (*box[2:], *box[:2]), strict=True):
            page.get_by_label(name, exact=True).fill(str(value))
            page.get_by_label(name, exact=True).press("Enter")

    page.locator("#size").select_option("square")
    page.get_by_role("button", name="Example: coffee").click()
    page.get_by_role("button", name="Poster 2").click()
    first = layout()
    page.get_by_role("button", name="Summer sale").press("p")
    for button in ("Lay out again", "Tidy"):
        page.get_by_role("button", name=button).click()
        again = layout()
        assert (again["fit"], again["style"]) == (first["fit"], first["style"])
        assert all(again["text1"][name] == first["text1"][name] for name in ("box", "role", "font_size"))

    page.get_by_role("textbox", name="Text 1").fill("Hi")
    with page.expect_request("**/api/render") as sent:
        page.get_by_role("textbox", name="Text 1").press("Enter")
    assert "font_size" not in next(
        e for e in sent.value.post_data_json["layout"]["elements"] if e["id"] == "text1"
    )
    settle(page)
    with page.expect_request("**/api/render") as sent:
        page.get_by_role("button", name="Up to 40%").press("ArrowDown")
    moved = next(e for e in sent.value.post_data_json["layout"]["elements"] if e["id"] == "text2")
    assert "color" not in moved and moved["font_size"] == again["text2"]["font_size"]

    place("Hi, pinned", *again["text3"]["box"][:2], 60, 30)
    small = layout()
    assert small["text1"]["font_size"] < first["text1"]["font_size"]
    shown = page.locator("#warnings li").all_inner_texts()
    assert len(shown) == len(small["warnings"]) and any(line.startswith("“Hi” is small") for line in shown)
