import json

import pytest
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.poster.brief import load_brief
from ralf_jax.vision.perception import Perception


@pytest.fixture(scope="module")
def sale(examples):
    return json.loads((examples / "sale.json").read_text())


def best(starter, view, size, brief):
    return starter.lay_out(starter.fit(view, size, brief), brief, n=1)[0]


def test_a_layout_draws_the_same_poster_again_with_or_without_its_size(starter, coffee, sale, examples):
    brief = load_brief(sale | {"brand": "brand.json", "fit": {"mode": "panel", "side": "right"}}, examples)
    design = best(starter, coffee, "300x250", brief)
    layout = json.loads(json.dumps(design.to_dict()))
    for size in ("300x250", None):
        (again,) = starter.generate(examples / "coffee.jpg", layout, seed=9, size=size)
        assert again.to_svg() == design.to_svg()
    assert design.to_image().getpixel((299, 0)) == (0x14, 0x28, 0x4B)  # the brand's first colour
    with pytest.raises(InputError, match=r"fit\.canvas: is not 728x90"):
        starter.fit(coffee, "728x90", layout)
    with pytest.raises(InputError, match="would stretch"):
        starter.generate(Image.new("RGB", (100, 300)), layout)


def test_a_banner_is_filled_with_legible_type(starter, coffee, sale, examples):
    design = best(starter, coffee, "leaderboard", load_brief(sale, examples))
    sizes = {e.id: e.content.font_size for e in design.elements if e.content.text}
    assert sizes["headline"] > 20 and min(sizes.values()) >= 10


def test_a_kept_view_needs_no_backbone_and_keeps_the_safe_zone(starter, coffee, sale, examples, monkeypatch):
    view = starter.fit(coffee, "reel")
    monkeypatch.delattr(Perception, "__call__")
    for brief, candidates in [(load_brief(sale, examples), 32), (None, 1)]:
        for design in starter.lay_out(view, brief, candidates=candidates):
            for box in (element.box for element in design.elements):
                assert box.top >= 0.14 * 1920 and box.bottom <= 0.65 * 1920 and box.left >= 0.06 * 1080


def test_the_room_yields_to_the_brief_and_the_poster_then_has_a_warning(starter, coffee):
    view = starter.fit(coffee, "400x400", {"fit": {"mode": "panel", "side": "top"}})
    words = {"label": "text", "text": "Fresh today"}
    assert not any("covered" in each for each in starter.lay_out(view, [words])[0].warnings)
    design = starter.lay_out(view, [words | {"near": [50, 230, 300, 90]}])[0]
    assert design.elements[0].box.top > 200
    assert any("subject is covered" in each for each in design.warnings)
