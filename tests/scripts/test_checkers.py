"""The studies' checkers pass a sound layout, and find each fault that is planted in it."""

import numpy as np
import pytest

from scripts.studies.ad_rules import broken_rules, subject_shares
from scripts.studies.promises import broken_promises


def layout(without=(), **changes):
    rows = [
        ("headline", "message", [20, 20, 200, 40], 40),
        ("subhead", "message", [20, 70, 150, 20], 18),
        ("price", "offer", [20, 120, 80, 30], 30),
        ("old_price", "offer", [110, 135, 40, 15], 14),
        ("legal", "legal", [20, 270, 100, 10], 9),
    ]
    common = {"label": "text", "color": "#000000", "align": "left"}
    elements = [
        {"id": role, "role": role, "text": role, "group": group, "box": box, "font_size": size, **common}
        for role, group, box, size in rows
    ]
    elements = [each | changes.get(each["id"], {}) for each in elements if each["id"] not in without]
    return {"style": "modern", "warnings": [], "elements": elements}


def asked(**changes):
    elements = ({name: each[name] for name in ("id", "role", "text")} for each in layout()["elements"])
    return [each | changes.get(each["id"], {}) for each in elements]


@pytest.mark.parametrize(
    ("rule", "faulty"),
    [
        ("hierarchy", layout(subhead={"font_size": 41})),
        ("hierarchy", layout(legal={"font_size": 15})),
        ("old price", layout(old_price={"font_size": 30})),
        ("old price", layout(old_price={"box": [250, 135, 40, 15]})),
        ("order", layout(legal={"box": [20, 0, 100, 10]})),
        ("order", layout(headline={"text": "שלום"})),
        ("alignment", layout(subhead={"align": "center"})),
        ("alignment", layout(subhead={"box": [25, 70, 150, 20]})),
        ("ink", layout(subhead={"color": "#ffffff"})),
        ("touch", layout(legal={"box": [20, 151, 100, 10]})),
        ("dropped", layout(without=["subhead"])),
        ("seam", layout() | {"fit": {"photo": [0, 0, 300, 300], "window": [0, 65, 300, 235]}}),
    ],
)
def test_each_rule_of_an_ad_can_fail(rule, faulty):
    assert broken_rules(asked(), layout(), [(60, 9), (14, 14)]) == {}
    assert rule in broken_rules(asked(), faulty, [])


def test_a_small_logo_is_found():
    assert broken_rules(asked(), layout(), [(59, 13)]) == {"logo": "59x13"}


def test_the_subjects_shares_follow_the_photo():
    fit = {"fit": {"photo": [0, -100, 400, 400], "window": [0, 0, 300, 300]}}
    covering = {"elements": [{"box": [0, 0, 100, 100]}]}
    assert subject_shares(fit | covering, (300, 300), np.ones((40, 40), bool)) == (9 / 16, 1 / 16)


@pytest.mark.parametrize(
    ("met", "broken"),
    [
        ({"margin": 20}, {"margin": "7%"}),
        ({"avoid": [[220, 0, 9, 99]]}, {"avoid": [[219, 0, 9, 99]]}),
        ({"style": "modern"}, {"style": "retail"}),
        (
            {"relations": [["price", "left_of", "old_price"]]},
            {"relations": [["price", "above", "old_price"]]},
        ),
        ({"relations": [["legal", "in", "bottom"]]}, {"relations": [["price", "in", "top"]]}),
        ({"relations": [["headline", "larger", "price"]]}, {"relations": [["subhead", "larger", "price"]]}),
        ({"elements": asked(price={"size": [80, "10%"]})}, {"elements": asked(price={"size": [81, 30]})}),
        (
            {"elements": asked(price={"near": [29, 120, 80, 30]})},
            {"elements": asked(price={"box": [21, 120, 80, 30]})},
        ),
        (
            {"elements": asked(price={"color": "black"})},
            {"elements": asked(price={"near": [30, 120, 80, 30]})},
        ),
        ({"elements": asked()[1:], "add_more": True}, {"elements": asked()[1:]}),
        ({}, {"elements": asked(price={"underlay": True})}),
        ({}, {"elements": [*asked(), {"label": "logo"}]}),
    ],
)
def test_each_promise_can_fail(met, broken):
    assert broken_promises({"elements": asked()} | met, layout(), 300, 300) == []
    assert broken_promises({"elements": asked()} | broken, layout(), 300, 300)


def test_an_overlap_is_found():
    faulty = layout(subhead={"box": [20, 59, 150, 20]})
    assert broken_promises({"elements": asked()}, faulty, 300, 300) == ["headline overlaps subhead"]
