from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from ralf_jax.layout.element import Box, Element
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.poster.designer import Designer
from ralf_jax.poster.habits import Habits

LABELS = ("logo", "text", "underlay")
LOW_CENTRED = Layout.of([1, 1], [[0.5, 0.78, 0.6, 0.1], [0.5, 0.88, 0.3, 0.04]], slots=10)
HIGH_LEFT = Layout.of(
    [1, 1, 0], [[0.4, 0.1, 0.6, 0.1], [0.25, 0.2, 0.3, 0.04], [0.8, 0.9, 0.1, 0.1]], slots=10
)


@pytest.mark.parametrize(("low", "strength"), [(8, 1), (7, 0.5), (6, 0), (4, 0)])
def test_a_habit_is_as_strong_as_the_agreement(low, strength):
    habits = Habits(stack([LOW_CENTRED] * low + [HIGH_LEFT] * (8 - low)), LABELS)
    high = [Element("a", "text", Box(10, 5, 60, 10)), Element("b", "text", Box(10, 20, 30, 4))]
    assert habits.broken(high, (100, 100)) == {"other_half": strength, "other_edge": strength}
    assert habits.strangers([*high, Element("c", "logo", Box(0, 0, 9, 9))]) == (low == 8)
    saliency = np.array([[0, 255], [0, 255]], np.uint8)
    assert habits.steering(saliency).tolist() == [[round(127.5 * strength), 255], [0, 255]]


@pytest.mark.parametrize(("style", "is_low"), [(LOW_CENTRED, True), (HIGH_LEFT, False)])
def test_the_starter_takes_a_librarys_side_unless_the_subject_is_there(starter, style, is_low):
    layouts = stack([style] * len(starter.library))
    designer = Designer(starter.model, replace(starter.library, layouts=layouts))

    def is_set_low(subject):
        cut_out = Image.new("RGBA", (400, 600))
        cut_out.paste("brown", subject)
        box = designer.generate(cut_out, ["text", "text"], n=1)[0].elements[0].box
        return box.top + box.height / 2 > 300

    assert is_set_low((140, 240, 260, 360)) == is_low
    assert is_set_low((0, 290, 400, 600) if is_low else (0, 0, 400, 310)) != is_low
