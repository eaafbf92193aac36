"""From placed elements to a finished poster: type sizes, colours, backings and logos."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.layout.element import UNDERLAY, Align, Box, Element
from ralf_jax.render.alignment import alignment, held_by, is_button
from ralf_jax.render.color import BLACK, WHITE, contrast, luminance, rgb
from ralf_jax.render.contrast import BODY_CONTRAST, Span, readable, required_contrast, span_of, visibility
from ralf_jax.render.logos import Logo, load_logo
from ralf_jax.render.palette import Palette, brand_palette, distance, palette_of, sample
from ralf_jax.render.placeholder import placeholder
from ralf_jax.render.raster import draw_region
from ralf_jax.render.scene import ALONG, Bitmap, Mark, Picture, Scene, SceneLayer, Shape, Words
from ralf_jax.typeset.text import Lettering, Measured, measure, min_size

SUBORDINATE = 0.62  # the most that a later text's size may be, as a share of the headline's

_BACKING_PAD = (0.35, 0.16)  # ems beside and above the ink
_BUTTON_DISTANCE, _PANEL_DISTANCE = 0.16, 0.065  # in OKLab, from what is behind
_BUTTON_AREA = 0.08  # of the canvas; anything larger is a panel
_LOST_LOGO = 0.5  # the visibility under which a logo gets a plate


def compose(photo: Image.Image, elements: Sequence[Element], colors: Sequence[str] = ()) -> Scene:
    """`elements` run from back to front, with texts in order of importance. `colors` are a brand's."""
    composer = _Composer(photo, elements, brand_palette(colors) if colors else palette_of(photo))
    for element in elements:
        composer.layers.append(SceneLayer(element.id, tuple(composer.marks(element)), element))
    return Scene(photo.size, tuple(composer.layers))


def type_sizes(elements: Sequence[Element], canvas_size: tuple[int, int]) -> dict[str, float]:
    """The font size of each element that has text, by id. A backing can still take a little off."""
    sizes: dict[str, float] = {}
    for element in filter(_has_text, elements):
        sizes[element.id] = _fit(element, next(iter(sizes.values()), None), canvas_size)[1]
    return sizes


def lettering(font: Path | None, headline: bool) -> Lettering:
    fonts = (font,) if font else ()
    return Lettering(fonts, 700, leading=1.08) if headline else Lettering(fonts, leading=1.22)


def _fit(element: Element, headline: float | None, canvas_size: tuple[int, int]) -> tuple[Measured, float]:
    """`headline` is the headline's size, or None when this is the headline."""
    box, legible = element.box, min_size(*canvas_size)
    try:
        measured = measure(element.content.text or "", lettering(element.content.font, headline is None))
    except InputError as error:
        raise InputError(f"element {element.id!r}: {error}") from error
    size = float(measured.largest_size(box.width, box.height))
    if size < legible * 0.999:
        raise InputError(
            f"element {element.id!r}: the text fits its {box.width:.0f}x{box.height:.0f} box only at "
            f"{size:.1f} px, under the legible {legible:.1f} px; shorten it or give it more room"
        )
    size = max(measured.fit(box.width, box.height)[1], min(size, legible))
    if headline is not None:
        size = min(size, headline, max(SUBORDINATE * headline, legible))
    return measured, size


def _has_text(element: Element) -> bool:
    return bool(element.content.text and element.content.text.strip())


class _Composer:
    """Works from back to front, so that each choice sees what is really behind it."""

    def __init__(self, photo: Image.Image, elements: Sequence[Element], palette: Palette) -> None:
        self.photo, self.elements, self.palette = photo, elements, palette
        whole = Box(0, 0, *photo.size)
        self.layers = [SceneLayer("photo", (Bitmap(photo, whole, whole),))]
        self.headline: float | None = None
        self.button_colors: list[str] = []
        self.panel_colors: list[str] = []

    def marks(self, element: Element) -> list[Mark]:
        if _has_text(element):
            return self._text(element)
        if element.content.image:
            return self._picture(element, load_logo(element.content.image))
        if element.label == UNDERLAY:
            held = [e for e in held_by(element, self.elements) if _has_text(e) or e.content.image]
            if held or element.content.color:
                return [self._underlay(element, held)]
        return placeholder(element, self.photo.size)

    def _behind(self, box: Box) -> Image.Image:
        return draw_region(Scene(self.photo.size, tuple(self.layers)), box)

    def _text(self, element: Element) -> list[Mark]:
        box, palette, color = element.box, self.palette, element.content.color
        measured, size = _fit(element, self.headline, self.photo.size)
        wrap, _ = measured.fit(box.width, box.height, size)
        align = alignment(element, self.elements, self.photo.size)
        words = Words(box, measured, wrap, size, align, color or palette.light)

        behind: list[Span] = []
        for line in words.ink():
            tones = luminance(np.asarray(self._behind(line)))
            behind.append((float(tones.min()), float(tones.max())))
        inks = [color] if color else [palette.light, palette.dark, WHITE, BLACK]
        choices = [(palette.deep, 7.0)] if self.headline is None and not color else []
        choices += [
            (ink, r) for r in (BODY_CONTRAST, required_contrast(size, self.photo.size)) for ink in inks
        ]
        ink = next((ink for ink, ratio in choices if readable(ink, behind, ratio)), None)
        backing = []
        if ink:
            words = replace(words, color=ink)
        else:
            shape, words = self._backed(element, words, inks)
            backing.append(shape)
        self.headline = self.headline or words.size
        return [*backing, words]

    def _backed(self, element: Element, words: Words, inks: Sequence[str]) -> tuple[Shape, Words]:
        """Sets the words on a plate inside their box, smaller if the plate needs the room."""
        box, wrap = words.box, words.wrap
        fill = self._fill(box, [element], button=False)
        ink = max(inks, key=lambda ink: readable(ink, [span_of(fill)]))
        width, height = wrap.width + 2 * _BACKING_PAD[0], wrap.height + 2 * _BACKING_PAD[1]
        padded = min(box.width / width, box.height / height)
        size = min(words.size, max(padded, min_size(*self.photo.size)))
        plate = _within(box, min(width * size, box.width), min(height * size, box.height), words.align)
        inner = _within(plate, wrap.width * size, plate.height, "center")
        # Corners are rounded only as far as the padding goes, so no ink hangs over them.
        radius = min((plate.width - inner.width) / 2, 0.18 * size)
        return Shape(plate, fill, radius), replace(words, box=inner, size=size, color=ink)

    def _underlay(self, element: Element, held: Sequence[Element]) -> Shape:
        box, (width, height) = element.box, self.photo.size
        bleeds = min(box.left, box.top, width - box.right, height - box.bottom) < 1
        radius = 0 if bleeds else min(0.18 * min(box.width, box.height), 0.012 * max(width, height))
        button = is_button(element, self.elements) and box.area < _BUTTON_AREA * width * height
        return Shape(box, element.content.color or self._fill(box, held, button), radius)

    def _fill(self, box: Box, held: Sequence[Element], button: bool) -> str:
        """The first colour that carries what is held and stands out, trying those in use before new ones."""
        palette, behind = self.palette, sample(self._behind(box), 24)
        tone = float(np.median(luminance(behind)))
        dim = tone < 0.12
        if button:
            used, far, apart = self.button_colors, _BUTTON_DISTANCE, 2.6 if dim else 1.3
            fills = [*palette.accents, palette.light, palette.dark]
        else:
            used, far, apart = self.panel_colors, _PANEL_DISTANCE, 1.0
            fills = [palette.dark, palette.light] if dim else [palette.light, palette.tint, palette.dark]

        def merit(fill: str) -> tuple[int, bool]:
            stands_out = distance(fill, behind) >= far and contrast(span_of(fill)[0], tone) >= apart
            return sum(self._carries(fill, element) for element in held), bool(stands_out)

        used.append(max([*used, *fills, WHITE, BLACK], key=merit))
        return used[-1]

    def _carries(self, fill: str, element: Element) -> bool:
        content = element.content
        if content.image and not _has_text(element):
            return visibility(load_logo(content.image), luminance(rgb(fill)[None])) >= 0.6
        inks = [content.color] if content.color else [self.palette.light, self.palette.dark]
        return any(readable(ink, [span_of(fill)]) for ink in inks)

    def _picture(self, element: Element, logo: Logo) -> list[Mark]:
        align = alignment(element, self.elements, self.photo.size)
        box = _logo_box(element.box, logo.aspect, align)
        shown = visibility(logo, luminance(sample(self._behind(box), 12)))
        plates = {
            f: visibility(logo, luminance(rgb(f)[None])) for f in (self.palette.light, self.palette.dark)
        }
        fill = max(plates, key=plates.__getitem__)
        if shown >= min(_LOST_LOGO, plates[fill] / 2):
            return [Picture(box, logo)]
        pad = 0.16 * min(box.width, box.height)
        inner = _logo_box(
            _within(box, box.width - 2 * pad, box.height - 2 * pad, "center"), logo.aspect, "center"
        )
        return [Shape(box, fill, pad), Picture(inner, logo)]


def _within(box: Box, width: float, height: float, align: Align) -> Box:
    return Box(
        box.left + ALONG[align] * (box.width - width), box.top + (box.height - height) / 2, width, height
    )


def _logo_box(box: Box, aspect: float, align: Align) -> Box:
    """The largest box of whole pixels inside `box` that has this aspect ratio."""
    left, top = math.ceil(box.left), math.ceil(box.top)
    room = Box(left, top, math.floor(box.right) - left, math.floor(box.bottom) - top)
    width = min(room.width, room.height * aspect)
    fitted = _within(room, max(1, round(width)), max(1, round(width / aspect)), align)
    return Box(*map(math.floor, fitted))
