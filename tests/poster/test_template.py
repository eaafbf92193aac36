"""One look: choosing a template, pouring rows into it, editing it, and its file."""

import json
import random
from copy import deepcopy
from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

from ralf_jax import InputError
from ralf_jax.layout.element import Box
from ralf_jax.poster.template import load_template
from ralf_jax.poster.template.adjusting import adjust
from ralf_jax.poster.template.choosing import choose_template
from ralf_jax.poster.template.pouring import OWN_LAYOUT, pour
from tests.poster.conftest import retail_elements

SIZE = "600x600"
TITLES = "Mug", "Stoneware dinner plate", "Hand-thrown espresso cup, set of two"
PRODUCT = (200, 30, 30)
# Written by hand, as a user might.
BY_HAND = {
    "format_version": 1,
    "style": "modern",
    "ground": "navy",
    "elements": {"headline": {"role": "headline", "color": "white"}},
    "sizes": {
        SIZE: {
            "frame": [300, 0, 300, 600],
            "areas": [
                {
                    "box": [30, 100, 240, 400],
                    "anchor": "top",
                    "blocks": [
                        {"elements": ["kicker", "headline", "subhead"]},
                        {"elements": ["price", "old_price", "button"], "gap": 20},
                    ],
                },
                {"box": [30, 530, 240, 40], "anchor": "bottom", "blocks": [{"elements": ["legal"]}]},
            ],
            "boxes": {"logo": [30, 30, 150, 30]},
            "font_sizes": {"headline": 40, "price": 30},
        }
    },
}


def photo(size, box, busy=False):
    """A cut-out or, if `busy`, a product on stripes that cannot be continued."""
    image = Image.new("RGB" if busy else "RGBA", size, "white" if busy else 0)
    draw = ImageDraw.Draw(image)
    for at in range(0, sum(size) if busy else 0, 24):
        draw.line((at, 0, 0, at), "#9a9a9a", 6)
    draw.ellipse(box, PRODUCT)
    return image


def worded(elements, **texts):
    """With other words; None leaves an element out."""
    changed = [each | ({"text": texts[each["id"]]} if each["id"] in texts else {}) for each in elements]
    return [each for each in changed if each.get("text") or each.get("image")]


def by_id(design):
    return {element.id: element for element in design.elements}


@pytest.fixture(scope="module")
def views(starter):
    photos = [
        ((400, 400), (60, 60, 340, 340)),
        ((600, 300), (30, 90, 400, 220)),
        ((300, 600), (90, 50, 220, 560)),
    ]
    return [starter.look(photo(*each)) for each in photos]


@pytest.fixture(scope="module")
def chosen(starter, views, logos):
    briefs = (worded(retail_elements(logos), headline=title) for title in TITLES)
    return choose_template(starter, list(zip(views, briefs, strict=True)), [SIZE, "728x90"], candidates=8)


@pytest.fixture
def by_hand():
    return load_template(BY_HAND)


def test_rows_share_a_look_and_each_product_is_whole(starter, chosen, views, retail):
    for size in (SIZE, "728x90"):
        briefs = (worded(retail, headline=title) for title in TITLES)
        designs = [
            pour(starter, chosen, view, brief, size) for view, brief in zip(views, briefs, strict=True)
        ]
        looks = {
            (
                each.style.name,
                each.placement.window,
                each.placement.color,
                by_id(each)["logo"].box,
                *((e.content.color, e.content.underlay_color) for e in each.elements),
            )
            for each in designs
        }
        assert len(looks) == 1 and not any(OWN_LAYOUT in each.warnings for each in designs)
        for name in ("headline", "price", "button"):
            sizes = [by_id(each)[name].content.font_size for each in designs]
            assert sizes[0] == sizes[1] >= sizes[2] >= 0.62 * sizes[0]
        for design in designs:
            left, top, right, bottom = map(int, design.placement.window.edges)
            is_product = (np.asarray(design.to_image())[top:bottom, left:right] == PRODUCT).all(-1)
            assert is_product.mean() > 0.03 and is_product[1:-1, 1:-1].sum() == is_product.sum()


def test_a_product_whose_ground_cannot_be_continued_is_set_whole(starter, by_hand, retail):
    view = starter.look(photo((600, 400), (40, 110, 560, 290), busy=True))
    placement = pour(starter, by_hand, view, retail, SIZE).placement
    scale = placement.photo.width / 600
    product = Box(
        placement.photo.left + 40 * scale, placement.photo.top + 110 * scale, 520 * scale, 180 * scale
    )
    assert placement.shown.holds(product) and Box(300, 0, 300, 600).holds(placement.shown)


def test_square_photos_that_their_products_fill_get_a_large_corner(starter, retail):
    view = starter.look(photo((400, 400), (25, 25, 375, 375), busy=True))
    design = pour(
        starter, choose_template(starter, [(view, retail)], [SIZE], candidates=8), view, retail, SIZE
    )
    frame, boxes = design.placement.filled, {name: each.box for name, each in by_id(design).items()}
    assert frame.edges[2:] == (600, 600) and frame.area > 0.3 * 600**2  # half as wide, it would have 0.25
    assert boxes["headline"].bottom < frame.top <= boxes["button"].top and boxes["button"].right < frame.left
    is_product = (np.asarray(design.to_image().crop(frame.edges)) == PRODUCT).all(-1)
    assert is_product[1:-1, 1:-1].sum() == is_product.sum() > 0.5 * frame.area


def test_a_close_up_is_cut_further_sooner_than_leave_a_tall_frame_half_empty(starter, by_hand, retail):
    view = starter.look(photo((600, 400), (-250, 60, 570, 800)))
    picture = np.asarray(pour(starter, by_hand, view, retail, SIZE).to_image())[:, 300:]
    assert (picture == PRODUCT).all(-1).any(1).mean() > 0.45  # whole, it would take 0.3 of the height


def test_the_file_holds_no_path_and_pours_the_same(starter, chosen, views, retail, logos, tmp_path):
    (tmp_path / "template.json").write_text(text := chosen.to_json(), encoding="utf-8")
    assert "png" not in text and "photo" not in text and "Shop now" not in text
    read = load_template(tmp_path / "template.json")
    assert read.to_json() == text
    first, second = (pour(starter, each, views[1], retail, SIZE).to_dict() for each in (chosen, read))
    assert first == second


@pytest.mark.parametrize("size", [SIZE, "728x90"])
def test_a_poured_layout_draws_the_same_poster(starter, chosen, views, retail, assert_redraws, size):
    assert_redraws(pour(starter, chosen, views[1], worded(retail, headline=TITLES[2]), size), views[1])


def test_titles_wrap_then_shrink_and_then_are_flagged(starter, by_hand, views, retail):
    stages = []
    for count in (1, 3, 12, 42, 200):
        design = pour(starter, by_hand, views[0], worded(retail, headline=" ".join(["Linen"] * count)), SIZE)
        headline = next(each for each in design.to_dict()["elements"] if each["id"] == "headline")
        flags = [each for each in design.warnings if "template" in each]
        assert " ".join(headline["lines"]).split() == ["Linen"] * count
        stages.append((len(headline["lines"]) > 1, headline["font_size"] < 40, flags))
    assert stages[:3] == [(False, False, []), (True, False, []), (True, True, [])]
    assert "'headline' is too long" in stages[3][2][0] and stages[4][2] == [OWN_LAYOUT]
    assert design.placement.color == "#000080" and design.style.name == "modern"


def test_an_optional_element_goes_before_type_shrinks_past_its_bounds(starter, by_hand, views, retail):
    brief = worded(retail, headline="Linen " * 8, subhead="Free delivery and returns. " * 40)
    brief[3]["optional"] = True
    design = pour(starter, by_hand, views[0], brief, SIZE)
    assert "subhead" not in by_id(design) and by_id(design)["headline"].content.font_size >= 32
    assert [each for each in design.warnings if "'subhead'" in each]


def test_blank_elements_close_up(starter, by_hand, views, retail):
    full = by_id(pour(starter, by_hand, views[0], retail, SIZE))
    short = by_id(pour(starter, by_hand, views[0], worded(retail, kicker=None, subhead=None), SIZE))
    assert (full["kicker"].box.top, short["headline"].box.top) == (100, 100)
    assert short["price"].box.top - short["headline"].box.bottom == pytest.approx(20, abs=6)
    assert (short["legal"].box, short["logo"].box) == (full["legal"].box, full["logo"].box)


def test_any_words_stay_apart_and_off_the_frame(starter, chosen, views, retail):
    rng = random.Random(0)
    words = "a", "oak", "Linen", "hand-made", "Waterproof", "Selbstreinigung", "500 ml"
    for _ in range(12):
        texts = {name: None for name in ("kicker", "old_price", "badge", "legal") if rng.random() < 0.3}
        texts |= {"headline": " ".join(rng.choices(words, k=rng.randint(1, 7)))}
        texts |= {"price": f"${rng.randint(1, 10 ** rng.randint(1, 5)):,}.99"}
        design = pour(
            starter, chosen, rng.choice(views), worded(retail, **texts), rng.choice([SIZE, "728x90"])
        )
        boxes = [each.box for each in design.elements]
        assert all(a.gap(b) > -1e-6 for a, b in combinations(boxes, 2))
        assert all(Box(0, 0, *design.size).holds(box) for box in boxes)
        bare = [each.box for each in design.elements if each.id != "badge"]
        assert not any(box.overlap(design.placement.window).area for box in bare)


def test_a_leftward_row_is_the_mirror_image(starter, by_hand, views, retail):
    design = pour(
        starter, by_hand, views[0], {"lang": "ar", "elements": worded(retail, headline="كوب قهوة")}, SIZE
    )
    assert design.placement.window == (0, 0, 300, 600)
    assert by_id(design)["logo"].box == (420, 30, 150, 30)
    assert by_id(design)["headline"].box.right == by_id(design)["button"].box.right == 570


def test_another_brief_is_matched_by_role_and_keeps_what_it_states(starter, by_hand, views):
    brief = [
        {"id": "title", "role": "headline", "text": "Mug"},
        {"role": "body", "text": "New here", "color": "#ffff00"},
        {"role": "legal", "text": "Pinned", "box": [40, 560, 100, 14]},
    ]
    found = by_id(pour(starter, by_hand, views[0], brief, SIZE))
    assert (found["title"].content.font_size, found["title"].content.color) == (40, "#ffffff")
    assert found["body"].content.color == "#ffff00" and 0 < found["body"].box.gap(found["title"].box) < 40
    assert found["legal"].box == (40, 560, 100, 14)
    branded = pour(starter, by_hand, views[0], {"palette": ["#ffe0e0"], "elements": brief[:1]}, SIZE)
    assert branded.placement.color == "#ffe0e0" and not branded.warnings


def test_words_stay_readable_on_a_ground_that_was_changed_alone(starter, chosen, views, retail):
    for ground, is_light in (("#ffffff", False), ("#000000", True)):
        design = pour(starter, load_template(chosen.to_dict() | {"ground": ground}), views[0], retail, SIZE)
        inks = {by_id(design)[name].content.color for name in ("kicker", "headline", "price", "legal")}
        assert [int(ink[1:3], 16) > 128 for ink in inks] == [is_light]
        assert not [each for each in design.warnings if "panel" in each]


def test_a_round_badge_keeps_off_the_product(starter, views, retail):
    fields = deepcopy(BY_HAND) | {"style": "retail"}
    fields["sizes"][SIZE]["boxes"]["badge"] = [480, 30, 90, 90]
    in_the_corner = starter.look(photo((300, 600), (110, 10, 299, 330), busy=True))
    for view, is_in_place in ((views[0], True), (in_the_corner, False)):
        design = pour(starter, load_template(fields), view, retail, SIZE)
        badge = by_id(design)["badge"].box
        assert (badge == (480, 30, 90, 90)) == is_in_place and design.placement.filled.holds(badge)
        without = pour(starter, load_template(fields), view, worded(retail, badge=None), SIZE)
        under = np.asarray(without.to_image().crop(badge.edges))
        assert is_in_place or not (under == PRODUCT).all(-1).any()


@pytest.mark.parametrize(
    "more",
    [
        {"fit": "crop"},
        {"fit": {"mode": "panel", "side": "right", "color": "#ffeecc"}},
        {"relations": [["logo", "below", "headline"]]},
        {"avoid": [[0, 500, 600, 100]]},
        {"add_more": True},
    ],
    ids=str,
)
def test_a_brief_with_constraints_has_one_look_too(starter, views, retail, assert_redraws, more):
    elements = [*retail[:3], {"id": "cta", "label": "text", "text": "Shop now", "underlay": True}]
    briefs = [more | {"elements": worded(elements, headline=title)} for title in TITLES[:2]]
    template = choose_template(starter, list(zip(views, briefs, strict=False)), [SIZE], candidates=4)
    designs = [pour(starter, load_template(template.to_dict()), views[0], each, SIZE) for each in briefs]
    assert not any(OWN_LAYOUT in each.warnings for each in designs)
    assert len({(e.placement.window, e.placement.color, by_id(e)["logo"].box) for e in designs}) == 1
    found, window = by_id(designs[1]), designs[1].placement.window
    assert more.get("fit") != "crop" or window == (0, 0, 600, 600)
    assert not isinstance(more.get("fit"), dict) or found["headline"].box.left >= window.right
    assert "relations" not in more or found["logo"].box.top >= found["headline"].box.bottom
    assert "avoid" not in more or all(each.box.bottom <= 500 for each in found.values())
    assert_redraws(designs[1], views[0])


def test_an_approved_layout_as_the_brief_keeps_its_frame_but_not_its_crop(starter, by_hand, views, retail):
    layout = pour(starter, by_hand, views[0], retail, SIZE).to_dict()
    template = choose_template(starter, [(view, layout) for view in views], candidates=2)
    design = pour(starter, template, views[2], layout)
    assert design.to_dict()["elements"] == layout["elements"] and design.placement.window == (
        300,
        0,
        300,
        600,
    )
    assert design.placement.photo.height == pytest.approx(2 * design.placement.photo.width, abs=2)


def test_a_layout_that_was_not_edited_changes_nothing(starter, chosen, views, retail):
    brief = worded(retail, headline=TITLES[2] * 2, old_price=None, badge=None)
    layout = pour(starter, chosen, views[1], brief, SIZE).to_dict()
    assert adjust(starter, chosen, views[1], brief, layout).to_dict() == chosen.to_dict()


@pytest.mark.parametrize("lang", ["en", "ar"])
def test_edits_of_one_row_hold_for_the_others(starter, by_hand, views, retail, lang):
    edited_row = {
        "lang": lang,
        "elements": worded(
            retail, old_price=None, badge=None, legal=None, headline="Mug" if lang == "en" else "كوب"
        ),
    }
    layout = pour(starter, by_hand, views[0], edited_row, SIZE).to_dict()
    layout["fit"]["window"] = [320 if lang == "en" else 20, 50, 260, 500]
    for element in layout["elements"]:
        if element["id"] in ("price", "button"):
            element["box"][1] += 200
        if element["id"] == "button":
            element |= {"underlay_color": "#00ff00", "color": "#000000"}
    price = next(each for each in layout["elements"] if each["id"] == "price")
    template = load_template(json.loads(adjust(starter, by_hand, views[0], edited_row, layout).to_json()))
    design = pour(starter, template, views[2], worded(retail, headline=TITLES[1], badge=None), SIZE)
    found = by_id(design)
    assert Box(320, 50, 260, 500).holds(design.placement.window) and OWN_LAYOUT not in design.warnings
    assert found["price"].box.top == pytest.approx(price["box"][1], abs=2)
    assert found["legal"].box.bottom == 570
    assert found["old_price"].box.gap(found["price"].box) < 30
    assert (found["button"].content.underlay_color, found["headline"].content.font_size) == ("#00ff00", 40)


def test_any_layout_makes_a_template(starter, lay_out, coffee, retail):
    (design,) = lay_out({"fit": "panel", "elements": retail})
    template = adjust(starter, None, coffee, retail, design.to_dict())
    again = pour(starter, template, coffee, retail, SIZE)
    assert again.placement.color == design.placement.color
    for name in ("logo", "button", "legal"):
        assert by_id(again)[name].box[::2] == by_id(design)[name].box[::2]
        assert by_id(again)[name].content == by_id(design)[name].content


def test_numbers_and_names_are_read_as_people_type_them(by_hand):
    fields = deepcopy(BY_HAND) | {"format_version": "1", "style": "Modern"}
    fields["sizes"] = {"600 x 600": fields["sizes"][SIZE] | {"frame": ["300", 0.0, 300, 600], "stage": None}}
    assert load_template(fields) == by_hand


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["format_version"], 2, "format_version: 2 is newer"),
        (["ground"], "nvy", "ground: unknown colour 'nvy'; did you mean 'navy'?"),
        (["sizes", SIZE, "fram"], [0, 0, 1, 1], "did you mean 'frame'?"),
        (
            ["sizes", SIZE, "frame"],
            [300, 0, 400, 600],
            "sizes.600x600: frame: [300, 0, 400, 600] reaches off",
        ),
        (["sizes", SIZE, "boxes", "price"], [0, 0, 9, 9], "'price' has 2 places"),
        (["sizes", SIZE, "areas", 0, "anchor"], "high", 'areas[0].anchor: expected "top"'),
        (["sizes", "sqare"], BY_HAND["sizes"][SIZE], "did you mean 'square'?"),
    ],
)
def test_a_fault_in_the_file_is_named(path, value, cause):
    fields = place = deepcopy(BY_HAND)
    for step in path[:-1]:
        place = place[step]
    place[path[-1]] = value
    with pytest.raises(InputError) as error:
        load_template(fields)
    assert cause in str(error.value)


def test_a_fill_that_is_edited_without_its_ink_gets_one_that_can_be_read(starter, views, retail):
    edited = {"button": {"role": "button", "color": "#1d1a17", "underlay_color": "darkgreen"}}
    design = pour(starter, load_template(BY_HAND | {"elements": edited}), views[0], retail, SIZE)
    button = next(layer for layer in design.poster.layers if layer.element and layer.element.id == "button")
    shape, words = button.marks
    assert shape.color == "#006400" and min(ImageColor.getrgb(words.color)) > 200


def test_a_long_legal_line_borrows_from_the_offer_above_it(starter, views, retail):
    fields = deepcopy(BY_HAND)
    fields["sizes"][SIZE]["areas"] = [
        {"box": [30, 80, 240, 200], "blocks": [{"elements": ["kicker", "headline", "subhead"]}]},
        {"box": [30, 380, 240, 170], "blocks": [{"elements": ["price", "old_price", "badge", "button"]}]},
        {"box": [30, 558, 240, 12], "anchor": "bottom", "blocks": [{"elements": ["legal"]}]},
    ]
    brief = worded(
        retail, legal="Valid from 27 to 30 November, while stocks last. Terms and conditions apply."
    )
    design = pour(starter, load_template(fields), views[0], brief, SIZE)
    legal, button = by_id(design)["legal"].box, by_id(design)["button"].box
    assert OWN_LAYOUT not in design.warnings and button.bottom < legal.top < 558 and legal.bottom <= 570


@pytest.mark.parametrize("size", [SIZE, "300x250"])
def test_a_template_for_short_titles_has_room_for_two_lines(starter, retail, size):
    view = starter.look(photo((400, 400), (25, 25, 375, 375), busy=True))
    brief = worded(retail, kicker=None, subhead=None, headline="Stoneware plate")
    template = choose_template(starter, [(view, brief)], [size], candidates=16)
    one, two = (
        by_id(pour(starter, template, view, worded(brief, headline=title), size))[
            "headline"
        ].content.font_size
        for title in ("Stoneware plate", "Stoneware\nplate")
    )
    assert two >= 0.7 * one
