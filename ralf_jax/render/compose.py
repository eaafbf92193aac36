"""From placed elements to a finished poster: inks, fills, backings and logos."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from PIL import Image

from ralf_jax.layout.element import UNDERLAY, Box, Element
from ralf_jax.render.alignment import alignments, held_by, own_underlays
from ralf_jax.render.blocks import blocks_of, group_of, is_light
from ralf_jax.render.color import BLACK, WHITE, luminance
from ralf_jax.render.contrast import BODY_CONTRAST, readable, required_contrast
from ralf_jax.render.fills import carrying_fill, choose_fill
from ralf_jax.render.logo_marks import best_version, logo_marks
from ralf_jax.render.palette import Palette, brand_palette, palette_of, sample
from ralf_jax.render.placeholder import placeholder
from ralf_jax.render.raster import draw_region
from ralf_jax.render.scene import Bitmap, Mark, Scene, SceneLayer, Shape, Words
from ralf_jax.render.scrims import Shade, least_opacity, nearest_side, scrims
from ralf_jax.render.setting import member_of, settle, words_of
from ralf_jax.render.shapes import frame_shape, has_round_corners, is_outlined, ornament, outlined
from ralf_jax.typeset.flow import ORNAMENT_ROOM, has_ornament, plain_gap
from ralf_jax.typeset.members import Frame
from ralf_jax.typeset.roles import has_words, reads_leftwards
from ralf_jax.typeset.style import Style, shipped
from ralf_jax.typeset.text import min_size

BACKING = "backing"  # the name of the layer that holds a block's panel

_TINTED_CONTRAST = 7.0  # a tinted ink must reach this
_PANEL_PADDING = 0.9  # ems of a block's smallest type
_PANEL_RADIUS = 0.012  # of the canvas's longer side
_BUTTON_AREA = 0.08  # of the canvas; an underlay that is larger is a panel
_DARK_INK_COST = 0.12  # of opacity: a pale scrim washes a photo out, so a dark one is preferred


def compose(photo: Image.Image, elements: Sequence[Element], colors: Sequence[str] = ()) -> Scene:
    """`elements` run from back to front, with texts in order of importance. `colors` are a brand's."""
    whole = Box(0, 0, *photo.size)
    ground = Scene(photo.size, (SceneLayer("photo", (Bitmap(photo, whole, whole),)),))
    return finish(ground, elements, brand_palette(colors) if colors else palette_of(photo), shipped())[0]


def finish(
    ground: Scene, elements: Sequence[Element], palette: Palette, style: Style
) -> tuple[Scene, list[Element]]:
    """The poster, and its elements with every choice recorded. Those draw the same poster again."""
    chosen = _Composer(ground, settle(elements, style, ground.size), palette, style).elements
    return _Composer(ground, chosen, palette, style).scene, chosen


class _Composer:
    """Works from back to front, so that each choice sees what is really behind it."""

    def __init__(self, ground: Scene, elements: Sequence[Element], palette: Palette, style: Style) -> None:
        self.scene, self.elements, self._palette, self._style = ground, list(elements), palette, style
        self._own, legible = own_underlays(elements), min_size(*ground.size)
        self._rtl = reads_leftwards([element.content for element in elements])
        self._members = {
            at: member_of(element, style, at in self._own, legible)
            for at, element in enumerate(elements)
            if has_words(element.content)
        }
        self._inks: list[str] = []  # in use on the ground
        self._fills: list[str] = []
        blocks = blocks_of(elements, self._own)
        self._shade(blocks)
        for block in blocks:
            self._draw(block)

    def _add(self, name: str, marks: Sequence[Mark], at: int | None = None, group: str | None = None) -> None:
        layer = SceneLayer(name, tuple(marks), None if at is None else self.elements[at], group)
        self.scene = replace(self.scene, layers=(*self.scene.layers, layer))

    def _record(self, at: int, **choices: object) -> None:
        self.elements[at] = replace(self.elements[at], content=replace(self.elements[at].content, **choices))  # type: ignore[arg-type]

    def _words(self, at: int, ink: str = BLACK) -> Words:
        element = self.elements[at]
        return words_of(element, self._members[at], element.content.color or ink, self._rtl)

    def _frame(self, at: int) -> Frame | None:
        if at not in self._own:
            return self._members[at].frame if at in self._members else None
        box, role = self.elements[self._own[at]].box, self.elements[at].content.role
        is_small = box.area < _BUTTON_AREA * math.prod(self.scene.size)
        return "button" if role == "button" and is_small else "label" if role == "badge" else "plate"

    def _fill_set(self, at: int) -> str | None:
        content = self.elements[self._own.get(at, at)].content
        return content.color if at in self._own else content.underlay_color

    def _bare(self, block: Sequence[int]) -> list[int]:
        """Its texts that lie straight on the ground."""
        return [
            at
            for at in block
            if at in self._members
            and (
                not self._frame(at) or (is_outlined(self._frame(at), self._style) and not self._fill_set(at))
            )
        ]

    def _behind(self, texts: Sequence[int]) -> list[tuple[np.ndarray, float, str | None]]:
        """For each line: its pixels, the contrast that it needs, and the ink that the brief sets."""
        return [
            (
                np.asarray(draw_region(self.scene, line)),
                required_contrast(words.size, self.scene.size),
                self.elements[at].content.color,
            )
            for at, words in ((at, self._words(at)) for at in texts)
            for line in words.ink()
        ]

    def _ink(self, texts: Sequence[int], on_ground: bool = True) -> str | None:
        """One that is readable in all of these, if there is one. Those with a colour keep it."""
        palette, behind = self._palette, self._behind(texts)
        tones = [luminance(pixels) for pixels, _, _ in behind]
        lines = [(float(t.min()), float(t.max()), *line[1:]) for t, line in zip(tones, behind, strict=True)]
        given = [ink for *_, ink in lines if ink]
        tinted = [(palette.deep, _TINTED_CONTRAST)] if self._style.tinted and on_ground else []
        plain = [palette.light, palette.dark, WHITE, BLACK]
        choices = [(ink, 1.0) for ink in (*given, *(self._inks if on_ground else ()))]
        choices += tinted + [(ink, least) for least in (BODY_CONTRAST, 1.0) for ink in plain]
        for ink, least in choices:
            if all(
                readable(own or ink, [(low, high)], ratio if own else max(ratio, least))
                for low, high, ratio, own in lines
            ):
                return ink
        return None

    def _shade(self, blocks: Sequence[Sequence[int]]) -> None:
        """Lays scrims on the photo, under the blocks that no ink would suit."""
        photo = Box(0, 0, *self.scene.size)
        for layer in self.scene.layers:
            if layer.name == "photo" and isinstance(layer.marks[0], Bitmap):
                photo = photo.overlap(layer.marks[0].window)
        shades: list[Shade] = []
        for texts in filter(None, map(self._bare, blocks)):
            box = Box.around(self.elements[at].box for at in texts)
            under = self.elements[: texts[0]]
            is_held = any(
                each.label == UNDERLAY and each.box.gap(box) < 0
                for each in under
                if self.elements.index(each) not in self._own.values()
            )
            if is_held or not (edge := nearest_side(box, photo)) or self._ink(texts):
                continue
            behind, options = self._behind(texts), []
            given = next((ink for *_, ink in behind if ink), None)
            for ink in [given] if given else [self._palette.light, self._palette.dark]:
                color = self._palette.shade if is_light(ink) else WHITE
                opacity = max(least_opacity(color, own or ink, [(p, ratio)]) for p, ratio, own in behind)
                is_new = bool(shades) and all(shade.color != color for shade in shades)
                cost = opacity + (0 if is_light(ink) else _DARK_INK_COST) + (0.3 if is_new else 0)
                options.append((cost, Shade(edge[0], color, edge[1], opacity)))
            if math.isfinite(min(options)[0]):
                shades.append(min(options)[1])
        for scrim in scrims(shades, photo):
            self._add("scrim", [scrim])

    def _draw(self, block: Sequence[int]) -> None:
        group, bare, ink = group_of(self.elements[block[0]]), self._bare(block), None
        if bare:
            ink = self._ink(bare) or self._back(block, bare, group)
            self._inks.append(ink)
            for at in bare:
                self._record(at, color=self.elements[at].content.color or ink)
        for at in block:
            for marks, drawn in self._marks(at, at in bare, ink):
                self._add(self.elements[drawn].id, marks, drawn, group)
        for upper, lower in pairwise(block):
            if lower in bare and (shapes := self._ornament(upper, lower)):
                self._add("ornament", shapes, group=group)

    def _back(self, block: Sequence[int], texts: Sequence[int], group: str | None) -> str:
        """Lays one panel under the whole block, and gives the ink for it."""
        boxes = {at: self.elements[self._own.get(at, at)].box for at in range(len(self.elements))}
        box = Box.around(boxes[at] if at not in texts else self._inked(at) for at in block)
        given = [ink for at in texts if (ink := self.elements[at].content.color)]
        is_dim = np.median(luminance(sample(draw_region(self.scene, box), 24))) < 0.25
        ink = given[0] if given else self._palette.light if is_dim else self._palette.dark
        gaps = [gap for at, other in boxes.items() if at not in block and (gap := other.gap(box)) > 0]
        size = min(self._words(at).size for at in texts)
        pad = max(1, round(min([_PANEL_PADDING * size, *(gap / 2 for gap in gaps)])))
        radius = min(pad / 2, _PANEL_RADIUS * max(self.scene.size)) if has_round_corners(self._style) else 0
        fill = carrying_fill(given or [ink], self._palette)
        self._add(BACKING, [Shape(box.grown(pad, pad), fill, radius)], group=group)
        return ink

    def _inked(self, at: int) -> Box:
        return (
            self.elements[self._own.get(at, at)].box if self._frame(at) else Box.around(self._words(at).ink())
        )

    def _marks(self, at: int, is_bare: bool, ink: str | None) -> Iterator[tuple[list[Mark], int]]:
        """Each with the element that it belongs to. The caller draws one before it asks for the next."""
        element, frame, marks = self.elements[at], self._frame(at), list[Mark]()
        has_content = at in self._members or element.content.image
        if frame and (has_content or self._fill_set(at)):
            marks = [self._shape(at, frame, is_bare, ink)]
        elif at in self._own:
            marks = placeholder(self.elements[self._own[at]], self.scene.size)
        if at in self._own:
            yield marks, self._own[at]
            marks = []
        if at in self._members:
            yield [*marks, *([self._words(at)] if is_bare else self._label(at, marks))], at
        elif element.content.image:
            self._record(at, image=best_version(element, self.scene), image_on_dark=None)
            align = alignments(self.elements, self.scene.size, self._rtl)[at]
            yield logo_marks(self.elements[at], align, self.scene, self._palette, self._style), at
        elif element.label == UNDERLAY and (held := self._held(element) or element.content.color):
            yield [self._panel(at, held if isinstance(held, list) else [])], at
        else:
            yield placeholder(element, self.scene.size), at

    def _held(self, underlay: Element) -> list[Element]:
        return [e for e in held_by(underlay, self.elements) if has_words(e.content) or e.content.image]

    def _shape(self, at: int, frame: Frame, is_bare: bool, ink: str | None) -> Shape:
        element, box = self.elements[at], self.elements[self._own.get(at, at)].box
        size, fill = element.content.font_size or element.box.height / 2, self._fill_set(at)
        if is_bare:
            color = element.content.color or BLACK
            return outlined(frame_shape(frame, box, size, color, self._style, self._rtl), size)
        if not fill:
            behind = sample(draw_region(self.scene, box), 24)
            first = (ink or next(iter(self._inks), None)) if self._style.button_fill == "ink" else None
            fill = choose_fill(frame, [element], behind, self._palette, self._fills, first)
            if at in self._own:
                self._record(self._own[at], color=fill)
            else:
                self._record(at, underlay_color=fill)
        self._fills.append(fill)
        return frame_shape(frame, box, size, fill, self._style, self._rtl)

    def _label(self, at: int, shapes: Sequence[Mark]) -> list[Mark]:
        """The words on a filled shape. Where the brief's own two colours clash, they get a plate."""
        before = self.scene
        self._add("", shapes)
        ink, self.scene = self._ink([at], on_ground=False), before
        color = self.elements[at].content.color or ink or self._palette.dark
        self._record(at, color=color)
        words = self._words(at)
        plate = Shape(Box.around(words.ink()).grown(2, 2), carrying_fill([color], self._palette))
        return [words] if ink else [plate, words]

    def _panel(self, at: int, held: Sequence[Element]) -> Shape:
        box, (width, height) = self.elements[at].box, self.scene.size
        bleeds = min(box.left, box.top, width - box.right, height - box.bottom) < 1
        radius = min(0.18 * min(box[2:]), _PANEL_RADIUS * max(width, height))
        behind = sample(draw_region(self.scene, box), 24)
        fill = self.elements[at].content.color or choose_fill("plate", held, behind, self._palette, [], None)
        self._record(at, color=fill)
        return Shape(box, fill, radius if has_round_corners(self._style) and not bleeds else 0)

    def _ornament(self, upper: int, lower: int) -> tuple[Shape, ...]:
        """Only where the flow left room for it."""
        above, below = self.elements[upper], self.elements[lower]
        if not has_ornament(above.content.role, below.content.role, self._style) or self._frame(upper):
            return ()
        sizes, both = [self._words(at).size for at in (upper, lower)], Box.around([above.box, below.box])
        gap = Box.from_edges(both.left, above.box.bottom, both.right, below.box.top)
        if abs(gap.height - ORNAMENT_ROOM * plain_gap(sizes, self._style)) > 1:
            return ()
        words = self._words(lower)
        return ornament(gap, words.size, words.align, words.color, self._style)
