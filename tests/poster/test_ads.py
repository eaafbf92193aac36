"""Whole ads, judged from their JSON and their pixels by code that the product does not use."""

import json
import shutil
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

from ralf_jax.errors import InputError
from ralf_jax.layout.element import Box, Content, Element
from ralf_jax.poster.brief import load_brief
from ralf_jax.poster.brief.spec import Part, Spec
from ralf_jax.poster.designer import Designer
from ralf_jax.poster.framing.sizes import parse_size
from ralf_jax.poster.polish import spaced
from ralf_jax.typeset.roles import is_list
from ralf_jax.typeset.style import SHIPPED
from scripts.studies.ads import judge
from scripts.studies.promises import broken_promises
from scripts.studies.random_ads import random_ad
from tests.contrast import worst_contrasts

CASES = Path(__file__).parents[1] / "cases"
SIZES = "600x600", "728x90", "160x600", "300x250", "600x314"


def text(role, words, **fields):
    return {"id": role, "role": role, "text": words, **fields}


def fields(design):
    return {element["id"]: element for element in design.to_dict()["elements"]}


def changed(elements, **changes):
    return [element | changes.get(element["id"], {}) for element in elements]


def assert_kept(brief, design):
    brief = brief if isinstance(brief, dict) else {"elements": brief}
    assert broken_promises(brief, design.to_dict(), *design.size) == []


def assert_legible(design):
    for words, ratio in worst_contrasts(design.poster):
        assert ratio >= (3 if words.size >= max(24, 0.05 * min(design.size)) else 4.5), words.measured.text


@pytest.fixture(scope="module")
def busy(starter):
    cells = np.random.default_rng(0).integers(0, 256, (30, 30, 3), np.uint8)
    return starter.look(Image.fromarray(cells).resize((420, 420), Image.Resampling.BICUBIC))


@pytest.mark.parametrize("style", SHIPPED)
def test_an_ad_has_its_structure_and_is_drawn_again_in_every_style(lay_out, retail, assert_redraws, style):
    brief = {
        "style": style,
        "elements": changed(retail, kicker={"optional": True}, subhead={"optional": True}),
    }
    for size in {SIZES[0], SIZES[1 + SHIPPED.index(style) % 4]}:
        (design,) = lay_out(brief, size)
        assert judge(brief, design) == {}
        assert_kept(brief, design)
        assert_redraws(design)


@pytest.mark.parametrize("style", SHIPPED)
def test_words_on_a_busy_photo_are_legible_with_one_backing_to_a_block(
    lay_out, busy, retail, assert_redraws, style
):
    brief = {"style": style, "elements": retail, "fit": "crop"}
    (design,) = lay_out(brief, None, busy)
    assert_legible(design)
    assert_redraws(design, busy)
    assert "ink" not in judge(brief, design)
    layers = design.poster.layers
    backed = [layer.group for layer in layers if layer.name == "backing"]
    assert len(backed) == len(set(backed)) and (backed or any(layer.name == "scrim" for layer in layers))
    assert all(
        len(layer.marks) == 1 for layer in layers if layer.name in ("kicker", "headline", "subhead", "legal")
    )


@pytest.mark.parametrize("style", ["modern", "luxury", "minimal"])
@pytest.mark.parametrize("inks", [("#ffffff", "#101010"), ("#101010", "#ffee00"), ("#767676", "#c2185b")])
def test_set_colours_are_drawn_as_they_are_and_can_be_read(lay_out, busy, assert_redraws, style, inks):
    colors = dict(zip(("headline", "subhead", "price", "button"), inks * 2, strict=True))
    elements = [text(role, "Hello", color=color) for role, color in colors.items()]
    (design,) = lay_out({"style": style, "elements": elements, "fit": "crop"}, None, busy)
    assert {name: each["color"] for name, each in fields(design).items()} == colors
    assert {ImageColor.getrgb(ink) for ink in inks} <= {
        color for _, color in design.to_image().getcolors(10**6)
    }
    assert_legible(design)
    assert_redraws(design, busy)


def test_a_buttons_own_two_colours_stay_though_they_clash(lay_out, assert_redraws):
    (design,) = lay_out(
        [text("headline", "Sale"), text("button", "Buy", color="#ffffff", underlay_color="#ffee00")]
    )
    assert (fields(design)["button"]["color"], fields(design)["button"]["underlay_color"]) == (
        "#ffffff",
        "#ffee00",
    )
    assert_legible(design)
    assert_redraws(design)


def test_a_photo_reframed_with_no_size_and_a_printed_one_are_drawn_again(
    lay_out, retail, coffee, assert_redraws
):
    (design,) = lay_out({"elements": retail, "fit": "panel"}, None)
    assert design.size == coffee.image.size and design.placement.shown.area < 0.9 * np.prod(design.size)
    assert_redraws(design)
    (printed,) = lay_out(retail, parse_size("A6", 127, "3mm"))
    assert printed.to_image().size == (555, 770)
    assert_redraws(printed)


def test_a_margin_in_fractions_of_a_pixel_leaves_a_fit_in_whole_ones(lay_out, assert_redraws):
    brief = {"elements": [text("headline", "Sale"), text("body", "Now")], "margin": 7.3, "fit": "panel"}
    assert_redraws(lay_out(brief | {"relations": [["headline", "equal", "body"]]}, "400x400")[0])
    assert_redraws(lay_out(brief | {"elements": ["text"] * 10}, "400x400")[0])


def test_an_ad_of_twenty_elements(lay_out, retail, assert_redraws):
    items = [text("body", f"Room {at}", id=f"room{at}", group=f"floor {at // 6}") for at in range(11)]
    for design in lay_out(retail + items, "900x1200", n=2):
        assert len(design.elements) == 20 and judge(retail + items, design) == {}
        assert_kept(retail + items, design)
        assert_redraws(design)


def test_pins_need_no_slots(lay_out):
    pins = [{"label": "text", "box": [10 + 90 * (at % 6), 10 + 30 * (at // 6), 80, 20]} for at in range(30)]
    for brief in (pins, [*pins[:14], text("headline", "Sale")]):
        assert_kept(brief, lay_out(brief)[0])


def test_a_named_group_is_one_block_in_the_order_listed(lay_out, logos):
    group = [
        text("legal", "Ends soon"),
        {"id": "logo", "role": "logo", "image": logos["on_dark"]},
        text("kicker", "Now"),
    ]
    brief = [text("headline", "Open day"), *(each | {"group": "sign-off"} for each in group)]
    (design,) = lay_out(brief)
    boxes = [next(e.box for e in design.elements if e.id == each["id"]) for each in group]
    assert 0 < boxes[1].top - boxes[0].bottom < 30 and 0 < boxes[2].top - boxes[1].bottom < 30
    assert "alignment" not in judge(brief, design)


def test_a_role_can_be_moved_into_a_default_group(lay_out):
    brief = [text("headline", "Open day"), text("price", "$5", group="message"), text("subhead", "For all")]
    tops = [each["box"][1] for each in fields(lay_out(brief)[0]).values()]
    assert tops == sorted(tops) and judge(brief, lay_out(brief)[0]) == {}


def test_texts_with_no_roles_step_down_in_order(lay_out):
    words = "Handmade", "The autumn range", "Free delivery", "Discover", "Until 30 November"
    brief = [{"label": "text", "text": each, "underlay": each == "Discover"} for each in words]
    (design,) = lay_out(brief)
    found = [fields(design)[f"text{at}"] for at in range(1, 6)]
    assert [each["role"] for each in found] == ["headline", "subhead", "body", "button", "legal"]
    assert [" ".join(each["lines"]) for each in found] == list(words) and judge(brief, design) == {}


def test_pins_with_roles_keep_their_boxes_and_their_hierarchy(lay_out, retail, assert_redraws):
    pins = {
        "headline": {"box": [30, 30, 300, 60]},
        "legal": {"box": [30, 500, 540, 70]},
        "logo": {"size": [100, 30]},
    }
    (design,) = lay_out(brief := changed(retail, **pins))
    assert_kept(brief, design)
    assert "hierarchy" not in judge(brief, design)
    assert_redraws(design)


@pytest.mark.parametrize("style", ["retail", "luxury"])
def test_overrides_outweigh_the_style(lay_out, assert_redraws, style):
    own = {
        "font_size": 31.5,
        "weight": 400,
        "case": "lower",
        "tracking": 0.1,
        "strike": True,
        "align": "right",
    }
    elements = [text("headline", "Big Sale", font="Inter", **own), text("old_price", "$9", strike=False)]
    (design,) = lay_out(brief := {"style": style, "elements": elements})
    headline, old = (layer.marks[-1] for layer in design.poster.layers if layer.element)
    assert (headline.size, headline.measured.typefaces[0].weight, headline.strike, old.strike) == (
        31.5,
        400,
        True,
        False,
    )
    assert fields(design)["headline"]["lines"] == ["big sale"]
    assert_kept(brief, design)
    assert_redraws(design)
    (plain,) = lay_out({"style": style, "elements": changed(elements, headline={"tracking": 0})})
    assert fields(design)["headline"]["box"][2] - fields(plain)["headline"]["box"][2] == pytest.approx(
        7 * 3.15, abs=2
    )


@pytest.mark.parametrize(
    ("relation", "changes"),
    [
        (["old_price", "larger", "subhead"], {"old_price": {"text": "Was $75.00 until now"}}),
        (["headline", "smaller", "price"], {}),
        (["subhead", "smaller", "legal"], {"legal": {"font_size": 13}}),
        (["button", "above", "headline"], {}),
        (["subhead", "left_of", "headline"], {}),
    ],
)
def test_relations_hold_for_boxes_and_type_across_and_inside_groups(lay_out, retail, relation, changes):
    brief = {"elements": changed(retail, **changes), "relations": [relation], "margin": "9%"}
    assert_kept(brief, lay_out(brief)[0])


def test_random_ads_keep_their_briefs(lay_out, logos, assert_redraws):
    made = 0
    for seed in range(12):
        width, height, brief = random_ad(np.random.default_rng(seed), [logos["on_dark"]])
        try:
            (design,) = lay_out(brief, (width, height))
        except InputError as error:
            assert f"{width}x{height}" in str(error)
            continue
        made += 1
        assert_redraws(design)
        assert_kept(brief, design)
    assert made >= 11


def test_results_differ_in_style_unless_a_style_or_a_font_is_set(lay_out, retail):
    def looks(**more):
        layouts = [design.to_dict() for design in lay_out({"elements": retail, **more}, n=3)]
        fonts = (next(e["fonts"] for e in each["elements"] if e["id"] == "headline") for each in layouts)
        return {each["style"] for each in layouts}, {font for each in fonts for font in each}

    assert list(map(len, looks())) == [3, 3]
    assert looks(style="retail") == ({"retail"}, {"Anton"})
    assert looks(font="jost") == looks(headline_font="Jost") == ({"modern"}, {"Jost"})


def test_a_list_of_fonts_is_tried_in_order(lay_out, assert_redraws):
    (design,) = lay_out([text("headline", "Sale Ж", font=["Anton", "JetBrains Mono"])])
    assert fields(design)["headline"]["fonts"] == ["Anton", "JetBrains Mono"]
    assert_redraws(design)


def test_a_brands_own_style_and_logos_hold_at_each_size(lay_out, logos, tmp_path, assert_redraws):
    style = {"name": "house", "base": "editorial", "headline_font": "Anton", "headline": {"case": "upper"}}
    files = {name: Path(shutil.copy(file, tmp_path)).name for name, file in logos.items()}
    (tmp_path / "brand.json").write_text(json.dumps({"style": style, "logo": files}))
    sizes = {"300x250": {"elements": {"headline": {"text": "Short"}}}, "728x90": {"style": "minimal"}}
    elements = [{"role": "logo"}, {"role": "headline", "text": "Spring"}]
    brief = load_brief({"brand": "brand.json", "elements": elements, "sizes": sizes}, tmp_path)
    for size, name, lines in [("600x600", "house", ["SPRING"]), ("300x250", "house", ["SHORT"])]:
        (design,) = lay_out(brief, size)
        headline = fields(design)["headline"]
        assert (design.style.name, headline["lines"], headline["fonts"]) == (name, lines, ["Anton"])
        assert_redraws(design)
    assert lay_out(brief, "728x90")[0].to_dict()["style"] == "minimal"


@pytest.mark.parametrize(("ground", "version"), [("#fafafa", "on_light"), ("#101828", "on_dark")])
def test_the_logo_that_suits_its_ground_is_used(starter, lay_out, logos, assert_redraws, ground, version):
    view = starter.look(Image.new("RGB", (400, 400), ground))
    brief = {"logo": logos, "fit": "crop", "elements": [{"role": "logo"}, text("headline", "Sale")]}
    (design,) = lay_out(brief, None, view)
    assert fields(design)["logo"]["image"] == logos[version]
    assert not any("plate" in each for each in design.warnings)
    assert_redraws(design, view)


def test_optional_elements_go_last_first_and_only_for_lack_of_room(lay_out):
    lines = [text("body", f"Reason number {at} to come", id=f"reason{at}", optional=True) for at in range(6)]
    brief, counts = [text("headline", "Open day"), *lines], []
    for size in ("600x600", "320x100", "320x50"):
        (design,) = lay_out(brief, size)
        assert_kept(brief, design)
        counts.append(len(design.elements))
    assert 7 == counts[0] > counts[1] >= counts[2]


def test_a_round_badge_joins_the_words_where_the_subject_fills_the_photo(starter, lay_out, retail):
    def badge(inset):
        photo = Image.new("RGBA", (400, 760))
        ImageDraw.Draw(photo).ellipse((inset, 2 * inset, 400 - inset, 760 - 2 * inset), "#c03020")
        brief = {"style": "retail", "fit": "panel", "elements": retail}
        (design,) = lay_out(brief, view=starter.look(photo), candidates=32)
        assert not any("subject" in each for each in design.warnings)
        return next(each for each in design.elements if each.id == "badge").box, design.placement.filled

    box, photo = badge(150)
    assert photo.holds(box) and box.width == box.height
    box, photo = badge(2)
    assert not photo.overlap(box).area


def test_a_size_that_cannot_hold_the_ad_is_refused_with_what_to_mark_or_shorten(starter, lay_out, retail):
    brief = load_brief(changed(retail, legal={"text": "Terms and conditions apply. " * 9}))
    cause = (
        r"size 320x50: cannot hold everything legibly; mark 'legal'.* \"optional\": true, or shorten 'legal'"
    )
    with pytest.raises(InputError, match=cause):
        lay_out(brief, "mobile-banner")
    with pytest.raises(InputError, match=cause):
        starter.check(brief, parse_size("320x50"))


def test_the_price_of_a_leftward_ad_is_on_the_right(starter, lay_out):
    view = starter.look(Image.new("RGB", (600, 600), "white"))
    elements = [text("headline", "2025"), text("subhead", "10"), text("price", "29"), text("old_price", "40")]
    pinned = {"elements": elements, "style": "modern", "fit": {"photo": [0, 0, 600, 600]}}
    for direction, ahead in (("ltr", 1), ("rtl", -1)):
        (design,) = lay_out(pinned | {"direction": direction}, None, view)
        price, old = (fields(design)[name]["box"] for name in ("price", "old_price"))
        assert (old[0] - price[0]) * ahead > 0


def test_constraints_are_not_mirrored_with_a_leftward_ad(lay_out, logos, assert_redraws):
    logo = {"id": "logo", "role": "logo", "image": logos["on_dark"]}
    elements = [logo, text("headline", "تخفيضات الصيف"), text("price", "30"), text("old_price", "45")]
    brief = {
        "elements": elements,
        "relations": [["logo", "left_of", "headline"]],
        "avoid": [[0, 0, 200, 200]],
    }
    brief["margin"] = [10, 120, 10, 10]
    (design,) = lay_out(brief)
    assert_kept(brief, design)
    assert judge(brief, design) == {}
    assert_redraws(design)


def test_a_result_does_not_depend_on_what_was_made_before(starter, lay_out, retail, busy):
    first = [design.to_dict() for design in lay_out(retail, n=2)]
    lay_out(retail, "300x250", busy, seed=3)
    assert [design.to_dict() for design in lay_out(retail, n=2)] == first


def test_a_model_with_labels_of_its_own_sets_roles_and_refuses_an_underlay(starter, coffee):
    labels = tuple(f"Own {label}" for label in starter.model.labels)
    own = Designer(replace(starter.model, labels=labels), starter.library)
    elements = [text("headline", "Sale", label="own text"), text("button", "Buy", label="own text")]
    (design,) = own.lay_out(coffee, elements, 1)
    assert {each.label for each in design.elements} == {"Own text"} and judge(elements, design) == {}
    assert (
        own.lay_out(own.fit(coffee, None, design.to_dict()), design.to_dict())[0].to_svg() == design.to_svg()
    )
    with pytest.raises(InputError, match=r"elements\[1\]\.underlay: unknown label 'underlay'"):
        own.lay_out(coffee, changed(elements, button={"underlay": True}))


def lines_of(lay_out, case, size="160x600"):
    (design,) = lay_out({"elements": json.loads((CASES / f"text/{case}.json").read_bytes())}, size)
    return [each for each in fields(design).values() if "text" in each]


def test_prices_stay_on_one_line(lay_out):
    texts = lines_of(lay_out, "prices")
    for each, price in zip(texts, ("1 299 €", "20 %", "29,90 €"), strict=True):
        assert any(price in " ".join(line.split()) for line in each["lines"])


@pytest.mark.parametrize("case", ["hyphen", "soft-hyphens"])
def test_a_long_word_is_broken_at_its_hyphens_and_stays_large(lay_out, case):
    headline = lines_of(lay_out, case)[0]
    assert headline["font_size"] >= 10 and len(headline["lines"]) > 1
    assert all(line.endswith(("-", "‐")) for line in headline["lines"][:-1])


def test_a_tick_is_set(lay_out):
    assert " ".join(lines_of(lay_out, "tick")[0]["lines"]) == "✔ Free shipping"


@pytest.mark.parametrize(
    ("fields_of_brief", "is_leftmost"),
    [({"direction": "ltr"}, False), ({"lang": "he"}, True), ({"direction": "rtl"}, True)],
)
def test_a_text_that_starts_in_latin_can_be_set_leftwards(lay_out, fields_of_brief, is_leftmost):
    elements = json.loads((CASES / "text/right-to-left.json").read_bytes())[:1]
    (design,) = lay_out({"elements": [elements[0] | {"box": [10, 10, 580, 40]}], **fields_of_brief})
    words = design.poster.layers[-1].marks[-1]
    ((line, _, _),) = words.placed()
    first = min(line.runs, key=lambda run: min(glyph.x for glyph in run.glyphs))
    assert (first.start > 0) == is_leftmost


def test_only_lines_that_each_start_with_a_mark_are_a_list():
    assert is_list(Content("✔ Fast\n✔ Free")) and is_list(Content("- one\n\n- two"))
    assert not is_list(Content("- only one")) and not is_list(Content("$5 off\n$9 off"))


def test_a_pale_logo_on_a_pale_photo_gets_a_dark_panel_and_no_plate(starter, lay_out, retail):
    photo = Image.new("RGB", (700, 700), "#f2f2f2")
    ImageDraw.Draw(photo).ellipse((220, 220, 480, 480), "#c03020")
    (design,) = lay_out(retail, view=starter.look(photo), candidates=32)
    assert design.placement.mode == "panel" and not any("plate" in each for each in design.warnings)


@pytest.mark.parametrize("seed", range(20))
def test_short_gaps_in_a_stack_are_opened_inside_its_room(seed):
    rng, room = np.random.default_rng(seed), Box(0, 100, 1000, 500)
    tops = room.top + rng.integers(0, 160) + np.cumsum([0, *(100 + rng.integers(13, 21, 2))])
    elements = [Element(str(at), "text", Box(50, int(top), 300, 100)) for at, top in enumerate(tops)]
    spec = Spec(
        1000, 1000, tuple(Part(each.id, "text", size=(300, 100)) for each in elements), add_more=False
    )
    boxes = [each.box for each in spaced(spec, elements, dict.fromkeys(range(3), 20), room)]
    assert [lower.top - upper.bottom for upper, lower in pairwise(boxes)] == [20, 20]
    assert all(room.holds(box) for box in boxes)


def test_a_thin_logo_is_set_larger_than_a_solid_one(lay_out, tmp_path):
    widths = []
    for stroke in (3, 30):
        image = Image.new("RGBA", (200, 60))
        ImageDraw.Draw(image).rectangle((0, 0, 199, 59), outline="black", width=stroke)
        image.save(tmp_path / "logo.png")
        logo = {"id": "logo", "role": "logo", "image": str(tmp_path / "logo.png")}
        brief = {"style": "modern", "elements": [logo, text("headline", "Open day", font_size=40)]}
        widths.append(fields(lay_out(brief)[0])["logo"]["box"][2])
    assert widths[0] > 1.2 * widths[1]


@pytest.mark.parametrize("style", ["modern", "editorial", "event"])
def test_on_a_strip_the_small_print_stays_under_another_block(lay_out, style):
    texts = {
        "kicker": "Summer sale",
        "headline": "Up to 70% off",
        "subhead": "Ends Sunday at midnight",
        "button": "Shop the sale",
        "legal": "Selected lines only. Use code SUN70 at checkout.",
    }
    elements = [{"role": role, "text": text} for role, text in texts.items()]
    (design,) = lay_out({"style": style, "elements": elements}, "728x90")
    boxes = {each.id: each.box for each in design.elements}
    legal = boxes.pop("legal")
    above = [box for box in boxes.values() if box.left < legal.right and legal.left < box.right]
    assert 0 < min(legal.top - box.bottom for box in above) < 18
