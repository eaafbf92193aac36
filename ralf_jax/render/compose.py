"""From placed elements to a finished poster, drawn block by block."""

from collections.abc import Sequence
from itertools import pairwise

from PIL import Image

from ralf_jax.layout.element import UNDERLAY, Box, Element
from ralf_jax.render.alignment import alignments, held_by
from ralf_jax.render.backings import lay_panel, panel_radius
from ralf_jax.render.blocks import blocks_of, is_light
from ralf_jax.render.easel import Easel
from ralf_jax.render.fills import carrying_fill, choose_fill
from ralf_jax.render.inks import common_ink, grounds_of
from ralf_jax.render.logo_marks import best_version, logo_marks
from ralf_jax.render.palette import Palette, brand_palette, palette_of
from ralf_jax.render.placeholder import placeholder
from ralf_jax.render.scene import Bitmap, Mark, Scene, SceneLayer, Shape
from ralf_jax.render.setting import settle
from ralf_jax.render.shading import lay_scrims
from ralf_jax.render.shapes import frame_shape, is_outlined, ornament, outlined
from ralf_jax.typeset.flow import ORNAMENT_ROOM, has_ornament, plain_gap
from ralf_jax.typeset.members import Frame
from ralf_jax.typeset.roles import group_of, has_words
from ralf_jax.typeset.style import Style, shipped

_UNDERLAY_RADIUS = 0.18  # of its shorter side, at most
_PLATE_PADDING = 2  # pixels


def compose(photo: Image.Image, elements: Sequence[Element], colors: Sequence[str] = ()) -> Scene:
    """`elements` run from back to front, with texts in order of importance. `colors` are a brand's."""
    whole = Box(0, 0, *photo.size)
    ground = Scene(photo.size, (SceneLayer("photo", (Bitmap(photo, whole, whole),)),))
    return finish(ground, elements, brand_palette(colors) if colors else palette_of(photo), shipped())[0]


def finish(
    ground: Scene, elements: Sequence[Element], palette: Palette, style: Style
) -> tuple[Scene, list[Element]]:
    """The poster, and its elements with every choice recorded. Those draw the same poster again."""
    settled = settle(elements, style, ground.size)
    easel = _Composer(Easel(ground, settled, palette, style)).paint()
    if (chosen := easel.elements) != settled:  # a template has left nothing to choose
        easel = _Composer(Easel(ground, chosen, palette, style)).paint()
    return easel.scene, chosen


class _Composer:
    """Works from back to front, so that each choice sees what is really behind it."""

    def __init__(self, easel: Easel) -> None:
        self._easel = easel
        self._inks: list[str] = []  # in use on the ground
        self._fills: list[str] = []

    def paint(self) -> Easel:
        blocks = blocks_of(self._easel.elements, self._easel.own)
        bare = [self._bare(block) for block in blocks]
        lay_scrims(self._easel, bare)
        for block, texts in zip(blocks, bare, strict=True):
            self._block(block, texts)
        return self._easel

    def _bare(self, block: Sequence[int]) -> list[int]:
        """Its texts that lie straight on the ground."""
        easel, found = self._easel, list[int]()
        texts = [at for at in block if at in easel.texts]
        unframed = [at for at in texts if not easel.frame(at)]
        for at in texts:
            is_open = is_outlined(easel.frame(at), easel.style) and not easel.fill(at)
            # No backing suits both a light ink and a dark one, so such a button is filled.
            inks = (easel.elements[each].content.color for each in (*unframed, *found, at))
            if at in unframed or (is_open and len({is_light(ink) for ink in inks if ink}) < 2):
                found.append(at)
        return found

    def _block(self, block: Sequence[int], bare: Sequence[int]) -> None:
        easel, group = self._easel, group_of(self._easel.elements[block[0]].content)
        ink = self._ink(block, bare, group) if bare else None
        for at in block:
            backing = self._backing(at, at in bare, ink)
            if at in easel.own:
                easel.add_element(easel.own[at], backing, group)
                backing = []
            marks = [easel.words(at)] if at in bare else self._content(at, backing)
            easel.add_element(at, [*backing, *marks], group)
        for upper, lower in pairwise(block):
            if lower in bare and (shapes := self._ornament(upper, lower)):
                easel.add("ornament", shapes, group)

    def _ink(self, block: Sequence[int], bare: Sequence[int], group: str | None) -> str:
        """Gives it to the bare texts that have none, over a panel if they need one."""
        easel = self._easel
        ink = common_ink(grounds_of(easel, bare, easel.scene), easel.palette, self._inks, easel.style.tinted)
        ink = ink or lay_panel(easel, block, bare, group)
        self._inks.append(ink)
        for at in bare:
            easel.record(at, color=easel.elements[at].content.color or ink)
        return ink

    def _backing(self, at: int, is_bare: bool, ink: str | None) -> list[Mark]:
        """Its own shape or underlay."""
        easel, frame = self._easel, self._easel.frame(at)
        element, box = easel.elements[at], easel.outer_box(at)
        if not frame:
            return []
        if not (at in easel.texts or element.content.image or easel.fill(at)):
            return placeholder(easel.elements[easel.own[at]], easel.scene.size)
        size = element.content.font_size or element.box.height / 2
        color = easel.words(at).color if is_bare else self._fill(at, frame, ink)
        shape = frame_shape(frame, box, size, color, easel.style, easel.rtl)
        return [outlined(shape, size) if is_bare else shape]

    def _fill(self, at: int, frame: Frame, ink: str | None) -> str:
        easel, fill = self._easel, self._easel.fill(at)
        if not fill:
            first = (ink or next(iter(self._inks), None)) if easel.style.button_fill == "ink" else None
            behind = easel.sample(easel.outer_box(at))
            fill = choose_fill(frame, [easel.elements[at]], behind, easel.palette, self._fills, first)
            if at in easel.own:
                easel.record(easel.own[at], color=fill)
            else:
                easel.record(at, underlay_color=fill)
        self._fills.append(fill)
        return fill

    def _content(self, at: int, backing: Sequence[Mark]) -> list[Mark]:
        """Of any element but a bare text."""
        easel, element = self._easel, self._easel.elements[at]
        if at in easel.texts:
            return self._label(at, backing)
        if element.content.image:
            easel.record(at, image=best_version(element, easel.scene), image_on_dark=None)
            align = alignments(easel.elements, easel.scene.size, easel.rtl)[at]
            return logo_marks(easel.elements[at], align, easel.scene, easel.palette, easel.style)
        if element.label == UNDERLAY:
            held = [e for e in held_by(element, easel.elements) if has_words(e.content) or e.content.image]
            if held or element.content.color:
                return [self._underlay(at, held)]
        return placeholder(element, easel.scene.size)

    def _label(self, at: int, backing: Sequence[Mark]) -> list[Mark]:
        """The words on a filled shape. Where the brief's own two colours clash, they get a plate."""
        easel = self._easel
        grounds = grounds_of(easel, [at], easel.scene_with(SceneLayer("", tuple(backing))))
        ink = common_ink(grounds, easel.palette)
        easel.record(at, color=easel.elements[at].content.color or ink or easel.palette.dark)
        words = easel.words(at)
        if ink:
            return [words]
        box = Box.around(words.ink()).grown(_PLATE_PADDING, _PLATE_PADDING)
        return [Shape(box, carrying_fill([words.color], easel.palette)), words]

    def _underlay(self, at: int, held: Sequence[Element]) -> Shape:
        easel, element = self._easel, self._easel.elements[at]
        box, (width, height) = element.box, easel.scene.size
        fill = element.content.color or choose_fill("plate", held, easel.sample(box), easel.palette, [], None)
        easel.record(at, color=fill)
        bleeds = min(box.left, box.top, width - box.right, height - box.bottom) < 1
        return Shape(box, fill, 0 if bleeds else panel_radius(easel, _UNDERLAY_RADIUS * min(box[2:])))

    def _ornament(self, upper: int, lower: int) -> tuple[Shape, ...]:
        """Only where the flow left room for it."""
        easel, style = self._easel, self._easel.style
        above, below = easel.elements[upper], easel.elements[lower]
        is_bare_text = upper in easel.texts and not easel.frame(upper)
        if not (is_bare_text and has_ornament(above.content.role, below.content.role, style)):
            return ()
        both, words = Box.around([above.box, below.box]), easel.words(lower)
        gap = Box.from_edges(both.left, above.box.bottom, both.right, below.box.top)
        if abs(gap.height - ORNAMENT_ROOM * plain_gap([easel.words(upper).size, words.size], style)) > 1:
            return ()
        return ornament(gap, words.size, easel.words(upper).align, words.color, style)
