"""Why a poster may be worth a second look. It judges the finished scene, and knows nothing of the search."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from ralf_jax.layout.element import UNDERLAY, Box, Element, Role
from ralf_jax.poster.framing.options import SHARP
from ralf_jax.poster.framing.placement import Placement, gaps_around
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.framing.subject import Subject
from ralf_jax.poster.framing.voids import GAPING, picture_box, void
from ralf_jax.poster.view import View
from ralf_jax.render.backings import has_plate, is_backing
from ralf_jax.render.contrast import FAINT_LOGO
from ralf_jax.render.scene import Picture, Scene, Words
from ralf_jax.typeset.roles import group_of, reads_leftwards
from ralf_jax.typeset.scale import is_readable_logo
from ralf_jax.typeset.text import min_size

_SMALL_HEADLINE = 0.045  # of the root of the canvas's area
SMALL_TEXT = 9.5  # pixels, for all but the legal line
_ROUNDING, _HAIR = 0.05, 0.5  # pixels that do not count: of a type size, and of an overlap
_STRAY_PRICE = 2  # ems of the price, from it to its old price
_LOST = 0.05  # of the subject, out of frame or covered
_LOST_HEAD = 0.03
_CROWDED = 0.35  # two blocks this close, in legible sizes, all but touch
SOFT = 1.4 * SHARP  # an enlargement
_LEAST_PRINT_DPI = 120
_SMALL_PHOTO = 0.25, 0.75  # of the canvas or, if that is less, of the square on its shorter side
_SMALL_SUBJECT = 0.36  # the root of its bounds' area, over the canvas's span
_TALLER = 1.1  # words beside an inset, over its height
_PRESSED = 0.012  # of the canvas's shorter side
_TOUCHING, _LEAST_AIR = 0.75, 0.66  # see `Subject.touched`


def warnings_of(
    scene: Scene, placement: Placement, view: View, asked: Sequence[Element], left_out: Sequence[str]
) -> tuple[str, ...]:
    """`asked` are the elements before they were set."""
    elements = [layer.element for layer in scene.layers if layer.element]
    subject, size = view.subject, view.size
    return (
        *(f"{name!r} is optional, and was left out for lack of room" for name in left_out),
        *_of_the_type(scene, {element.id: element.content.font_size for element in asked}),
        *_of_the_order([element for element in elements if element.content.font_size]),
        *_of_the_spacing(elements, placement, scene.size),
        *of_the_photo(scene, elements, placement, subject),
        *_of_the_space(elements, placement, subject, size),
    )


def is_small(size: float, role: Role | None, canvas: tuple[int, int]) -> bool:
    least = _SMALL_HEADLINE * math.sqrt(math.prod(canvas)) if role == "headline" else 0
    return size < max(least, min_size(*canvas), 0 if role == "legal" else SMALL_TEXT) - _ROUNDING


def _of_the_type(scene: Scene, asked: dict[str, float | None]) -> Iterator[str]:
    contents = [layer.element.content for layer in scene.layers if layer.element]
    if not any(content.text or content.image for content in contents):
        return  # boxes alone are what was asked for
    for layer in scene.layers:
        if is_backing(layer):
            yield f"{layer.group!r} needed a panel behind it to be read"
        if not (element := layer.element) or element.label == UNDERLAY:
            continue
        last, role = layer.marks[-1], element.content.role
        if isinstance(last, Picture):
            if not is_readable_logo(*last.box[2:]):
                yield f"{element.id!r} is too small to read, at {last.box.width:.0f}x{last.box.height:.0f} px"
            if has_plate(layer):
                yield f"{element.id!r} needed a plate to show; give a version for this ground"
            elif last.clarity < FAINT_LOGO:
                yield f"{element.id!r} is faint; give a version for this ground"
        elif not element.content.text:
            yield f"{element.id!r} is an empty box"
        elif isinstance(last, Words):
            if is_small(last.size, role, scene.size):
                yield f"{element.id!r} is small, at {last.size:.0f} px"
            if last.size < (asked.get(element.id) or 0) - _ROUNDING:
                yield f"{element.id!r} fits its box only at {last.size:.0f} px, not its font_size"


def _of_the_order(texts: Sequence[Element]) -> Iterator[str]:
    first = {element.content.role: element for element in reversed(texts)}
    rtl = reads_leftwards([element.content for element in texts])

    def size(element: Element) -> float:
        return element.content.font_size or 0

    def is_before(a: Box, b: Box) -> bool:
        if a.top < b.bottom and b.top < a.bottom:
            return a.left >= b.right if rtl else a.right <= b.left
        return a.top < b.top

    if headline := first.get("headline"):
        for each in texts:
            if size(each) > size(headline) and each.content.role not in ("headline", "price"):
                yield f"{each.id!r} is larger than the headline"
            if each.content.role in ("subhead", "body", "legal") and is_before(each.box, headline.box):
                yield f"{each.id!r} is read before the headline"
    if (price := first.get("price")) and (old := first.get("old_price")):
        if size(old) >= size(price):
            yield f"{old.id!r} is as large as the price"
        if old.box.bottom <= price.box.top or old.box.gap(price.box) > _STRAY_PRICE * size(price):
            yield f"{old.id!r} is not beside or under the price"


def _of_the_spacing(
    elements: Sequence[Element], placement: Placement, size: tuple[int, int]
) -> Iterator[str]:
    shown = [element for element in elements if element.label != UNDERLAY]
    for a, b in combinations(shown, 2):
        is_one_block = group_of(a.content) and group_of(a.content) == group_of(b.content)
        if a.box.gap(b.box) < (-_HAIR if is_one_block else _CROWDED * min_size(*size)):
            yield f"{a.id!r} and {b.id!r} are crowded"
    for element in shown:
        if _HAIR < placement.filled.overlap(element.box).area < element.box.area - _HAIR:
            yield f"{element.id!r} lies across the edge of the photo"


def of_the_photo(
    scene: Scene, elements: Sequence[Element], placement: Placement, subject: Subject
) -> Iterator[str]:
    photo, shown = np.array(placement.photo.edges, float), placement.shown
    underlays = [element.box for element in elements if element.label == UNDERLAY]
    others = [element.box for element in elements if element.label != UNDERLAY]
    outer = underlays + [box for box in others if all(box.gap(each) >= 0 for each in underlays)]
    over = np.reshape([box.overlap(shown).edges for box in outer], (-1, 4))
    parts = [("solid", "kept", "the subject", _LOST)] if subject.is_found else []
    if subject.is_portrait:
        parts.append(("heads", "heads", "a head", _LOST_HEAD))
    for name, kept, what, most in parts:
        if (cut := 1 - subject.share(kept, photo, np.array(shown.edges, float))) > most:
            yield f"{cut:.0%} of {what} is out of frame"
        if (covered := subject.share(name, photo, over).sum()) >= most:
            yield f"{covered:.0%} of {what} is covered"
        elif name == "solid":
            yield from _touching(elements, placement, subject, scene.size)
    if subject.is_found and _is_pressed(subject, placement, min(scene.size)):
        yield "the subject is hard against the edge of the photo"
    zoom = placement.photo.width / subject.size[0]
    if scene.dpi and scene.dpi / zoom < min(_LEAST_PRINT_DPI, scene.dpi / SHARP):
        yield f"the photo has a low resolution: {scene.dpi / zoom:.0f} dpi at this size"
    elif not scene.dpi and zoom > SOFT:
        yield f"the photo has a low resolution: it is enlarged {zoom:.1f} times"
    if placement.filled.area < min(np.multiply(_SMALL_PHOTO, [math.prod(scene.size), min(scene.size) ** 2])):
        yield "the photo is small"


def _is_pressed(subject: Subject, placement: Placement, side: int) -> bool:
    """It is whole, but all but touches an edge that it is clear of in the photo itself."""
    bounds, frame = subject.bounds_on(placement.photo), placement.filled
    air = np.array(gaps_around(bounds, frame))
    left, top, right, bottom = subject.bounds.edges
    had_air = np.array([top, 1 - right, 1 - bottom, left]) > _PRESSED
    return not subject.is_portrait and bool((abs(air[had_air]) < _PRESSED * side).any())


def _touching(
    elements: Sequence[Element], placement: Placement, subject: Subject, size: tuple[int, int]
) -> Iterator[str]:
    photo, shown = (np.array(box.edges, float) for box in (placement.photo, placement.shown))
    on_it = [e for e in elements if (e.content.text or e.content.image) and e.box.gap(placement.filled) < 0]
    touched = subject.touched(
        photo, shown, np.reshape([each.box.edges for each in on_it], (-1, 4)), size, _LEAST_AIR
    )
    if touched.max(initial=0) > _TOUCHING:
        yield f"{on_it[touched.argmax()].id!r} is hard against the subject"


def _of_the_space(
    elements: Sequence[Element], placement: Placement, subject: Subject, size: Size
) -> Iterator[str]:
    inset, words = placement.filled, Box.around([each.box for each in elements] or [placement.filled])
    is_beside = words.right <= inset.left or inset.right <= words.left
    if is_beside and words.height > _TALLER * inset.height:
        yield "the photo is inset, and lower than the words beside it"
    seen = subject.bounds_on(placement.photo).overlap(placement.shown)
    if placement.feather and math.sqrt(seen.area) < _SMALL_SUBJECT * size.span:
        yield "the subject is small"
    if void([*(each.box for each in elements), picture_box(placement, subject)], size.safe_box) > GAPING:
        yield "much of the canvas is empty"
