"""A poster while it is being drawn: the scene so far, and the elements with the choices made for them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from jaxtyping import UInt8

from ralf_jax.layout.element import Box, Element
from ralf_jax.render.alignment import own_underlays
from ralf_jax.render.color import BLACK
from ralf_jax.render.palette import Palette, sample
from ralf_jax.render.raster import draw_region
from ralf_jax.render.scene import Mark, Scene, SceneLayer, Words
from ralf_jax.render.setting import member_of, underlay_frame, words_of
from ralf_jax.typeset.members import Frame
from ralf_jax.typeset.roles import has_words, reads_leftwards
from ralf_jax.typeset.style import Style
from ralf_jax.typeset.text import min_size

_BUTTON_AREA = 0.08  # of the canvas; an underlay that is larger is a panel
_SAMPLE_SIDE = 24  # pixels


class Easel:
    """Elements are named by their index."""

    def __init__(self, ground: Scene, elements: Sequence[Element], palette: Palette, style: Style) -> None:
        self.scene, self.elements, self.palette, self.style = ground, list(elements), palette, style
        self.own = own_underlays(elements)
        self.rtl = reads_leftwards([element.content for element in elements])
        self.texts = {
            at: member_of(element, style, at in self.own, min_size(*ground.size))
            for at, element in enumerate(elements)
            if has_words(element.content)
        }

    def add(self, name: str, marks: Sequence[Mark], group: str | None = None) -> None:
        self.scene = self.scene_with(SceneLayer(name, tuple(marks), None, group))

    def add_element(self, at: int, marks: Sequence[Mark], group: str | None) -> None:
        element = self.elements[at]
        self.scene = self.scene_with(SceneLayer(element.id, tuple(marks), element, group))

    def scene_with(self, layer: SceneLayer) -> Scene:
        return replace(self.scene, layers=(*self.scene.layers, layer))

    def record(self, at: int, **choices: Any) -> None:
        self.elements[at] = self.elements[at].with_content(**choices)

    def words(self, at: int) -> Words:
        element = self.elements[at]
        return words_of(element, self.texts[at], element.content.color or BLACK, self.rtl)

    def outer_box(self, at: int) -> Box:
        """With its own underlay, if it has one."""
        return self.elements[self.own.get(at, at)].box

    def frame(self, at: int) -> Frame | None:
        if at not in self.own:
            return self.texts[at].frame if at in self.texts else None
        frame = underlay_frame(self.elements[at].content.role)
        is_large = self.outer_box(at).area >= _BUTTON_AREA * math.prod(self.scene.size)
        return "plate" if frame == "button" and is_large else frame

    def fill(self, at: int) -> str | None:
        """Of its frame, once that is set."""
        if at in self.own:
            return self.elements[self.own[at]].content.color
        return self.elements[at].content.underlay_color

    def sample(self, box: Box) -> UInt8[np.ndarray, "pixels 3"]:
        return sample(draw_region(self.scene, box), _SAMPLE_SIDE)
