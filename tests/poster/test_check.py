import pytest

from ralf_jax.layout.element import Box, Element
from ralf_jax.poster.brief.spec import Part, Relation, Spec
from ralf_jax.poster.check import violations

A, B, UNDER = Part("a", "text"), Part("b", "text"), Part("u", "underlay")
OWN = Part("own", "underlay", covers=0)
SQUARE = Box(100, 100, 10, 10)


def faults(parts, boxes, **rest):
    elements = [Element(part.id, part.label, Box(*box)) for part, box in zip(parts, boxes, strict=True)]
    return violations(Spec(200, 300, tuple(parts), **rest), elements)


@pytest.mark.parametrize(
    ("fields", "rest", "just_right", "just_wrong", "fault"),
    [
        ({}, {}, (190, 290, 10, 10), (190, 290, 10, 10.01), "reaches off the canvas"),
        ({}, {}, (0, 0, 1, 1), (0, 0, 0.99, 1), "is under one pixel"),
        ({"size": (10, 5)}, {}, (3, 3, 10, 5), (3, 3, 10.01, 5), "does not have its size"),
        ({"box": SQUARE}, {}, (100 + 1e-7, 100, 10, 10), (100.01, 100, 10, 10), "is not at its pin"),
        ({"near": SQUARE}, {}, (94, 91, 22, 28), (94, 91, 23, 28), "moved too far from its rough box"),
        ({"near": SQUARE}, {}, (106, 109, 10, 10), (106, 110, 10, 9), "moved too far from its rough box"),
        ({"aspect": 2}, {}, (0, 0, 43, 20), (0, 0, 44, 20), "does not keep its image's aspect ratio"),
        ({}, {"margin": (1, 2, 3, 4)}, (4, 1, 194, 296), (4, 1, 195, 296), "reaches into the margin"),
        ({}, {"avoid": (SQUARE,)}, (0, 0, 100, 300), (0, 0, 101, 101), "overlaps avoid[0]"),
        (
            {},
            {"regions": ((0, "top"),)},
            (0, 94, 9, 10),
            (0, 95, 9, 10),
            "is in the middle third, not the top",
        ),
        ({}, {"regions": ((0, "middle"),)}, (0, 95, 9, 10), (0, 195, 9, 10), "is in the bottom third"),
    ],
)
def test_each_rule_at_its_boundary(fields, rest, just_right, just_wrong, fault):
    part = Part("a", "text", **fields)
    assert faults([part], [just_right], **rest) == []
    (found,) = faults([part], [just_wrong], **rest)
    assert found.startswith(f"'a' {fault}")


@pytest.mark.parametrize(
    ("kind", "just_right", "just_wrong"),
    [
        ("above", (0, 90, 10, 10), (0, 91, 10, 10)),
        ("below", (0, 110, 10, 10), (0, 109, 10, 10)),
        ("left_of", (90, 0, 10, 10), (91, 0, 10, 10)),
        ("right_of", (110, 0, 10, 10), (109, 0, 10, 10)),
        ("larger", (0, 0, 111, 1), (0, 0, 110, 1)),
        ("smaller", (0, 0, 89, 1), (0, 0, 90, 1)),
        ("equal", (0, 0, 110, 1), (0, 0, 111, 1)),
        ("equal", (0, 0, 90, 1), (0, 0, 89, 1)),
    ],
)
def test_each_relation_at_its_boundary(kind, just_right, just_wrong):
    relations = (Relation(0, kind, 1),)
    assert faults([A, B], [just_right, SQUARE], relations=relations) == []
    assert faults([A, B], [just_wrong, SQUARE], relations=relations) == [f"'a' {kind} 'b' does not hold"]


def test_pins_answer_to_no_margin_avoid_box_or_other_pin():
    pins = [Part("a", "text", box=SQUARE), Part("u", "underlay", box=Box(0, 0, 105, 105))]
    assert faults(pins, [pin.box for pin in pins], margin=(9, 9, 9, 9), avoid=(SQUARE,)) == []
    assert faults([pins[0], B], [SQUARE, (109, 109, 9, 9)]) == ["'a' overlaps 'b'"]


def test_underlays():
    wide, beside, away = (90, 90, 60, 30), (120, 100, 10, 10), (0, 0, 9, 9)
    assert faults([A, B, UNDER], [SQUARE, beside, wide]) == []
    assert faults([A, B, UNDER], [SQUARE, (145, 100, 10, 10), wide]) == ["'b' overlaps 'u'"]
    assert faults([A, B, OWN], [SQUARE, beside, wide]) == ["'b' overlaps 'own'"]
    assert faults([A, OWN, UNDER], [SQUARE, SQUARE, wide]) == ["'a' overlaps 'u'", "'own' overlaps 'u'"]
    assert faults([A, OWN], [SQUARE, away]) == ["'own' does not cover 'a'"]
    assert faults([A, UNDER], [SQUARE, away]) == ["'u' holds nothing"]
    assert faults([A, Part("u", "underlay", near=Box(*away))], [SQUARE, away]) == []
    assert faults([UNDER], [away]) == []


def test_elements_answer_the_parts_and_added_ones_obey_the_brief():
    a, extra = Element("a", "text", SQUARE), Element("x", "logo", Box(0, 0, 9, 9))
    assert violations(Spec(200, 300, (A,)), [a, extra]) == []
    assert violations(Spec(200, 300, (A,)), []) == ["'a' is missing"]
    assert violations(Spec(200, 300, (A,)), [extra]) == ["'a' is labelled 'logo', not 'text'"]
    assert violations(Spec(200, 300, (A,), margin=(5, 5, 5, 5), add_more=False), [a, extra]) == [
        "'x' was added, but add_more is false",
        "'x' reaches into the margin",
    ]


def test_a_box_that_is_not_a_number_fails():
    assert faults([A], [(float("nan"), 0, 9, 9)])
