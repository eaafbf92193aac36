"""Turns a brief into a Spec for one canvas and one model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count, cycle
from typing import cast

from ralf_jax.decoding.rules import MAX_AVOID
from ralf_jax.errors import InputError, unknown
from ralf_jax.layout.element import LOGO, UNDERLAY, Box, Content
from ralf_jax.poster.brief import Brief, BriefElement
from ralf_jax.poster.brief.spec import PairKind, Part, Region, Relation, Spec
from ralf_jax.render.logos import load_logo

_SLACK = 1e-6  # pixels; "5%" and "95%" must add up to the canvas

Canvas = tuple[int, int]


def resolve(brief: Brief, width: int, height: int, labels: Sequence[str], slots: int) -> Spec:
    """`labels` and `slots` are the model's. Raises InputError for what this canvas or model cannot take."""
    brief = brief.at(width, height)
    check_model(brief, labels, slots)
    with _naming(brief):
        return _resolve(brief, (width, height), labels)


def check_model(brief: Brief, labels: Sequence[str], slots: int) -> None:
    """Raises InputError for what this model cannot take on any canvas."""
    kept = [element for element in brief.elements if not element.omit]
    listed, implied = len(kept), sum(bool(element.underlay) for element in kept)
    with _naming(brief):
        if listed + implied > slots:
            counting = f', counting {implied} from "underlay": true,' if implied else ""
            raise InputError(
                f"elements: {listed + implied} elements{counting} but the model has {slots} slots"
            )
        if len(brief.avoid) > MAX_AVOID:
            raise InputError(f"avoid: {len(brief.avoid)} boxes, but the limit is {MAX_AVOID}")
        for index, element in enumerate(brief.elements):
            _label(element.label, labels, f"elements[{index}].label")


@contextmanager
def _naming(brief: Brief) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{brief.source}: {error}") from None


def _resolve(brief: Brief, canvas: Canvas, labels: Sequence[str]) -> Spec:
    parts = [_part(brief, index, canvas, labels) for index in range(len(brief.elements))]
    position = {part.id: index for index, part in enumerate(parts)}
    for index, element in enumerate(brief.elements):
        if element.underlay:
            label = _label(UNDERLAY, labels, f"elements[{index}].underlay")
            content = Content(color=element.underlay_color or brief.underlay_color)
            parts.append(Part(_unused(f"{element.id}-underlay", parts), label, content, covers=index))

    relations, regions = [], []
    for subject, kind, other in dict.fromkeys(brief.relations):
        if kind == "in":
            regions.append((position[subject], cast(Region, other)))
        else:
            relations.append(Relation(position[subject], cast(PairKind, kind), position[other]))

    top, right, bottom, left = _pixels(cast(tuple, brief.margin), canvas[::-1])
    if min(canvas[0] - left - right, canvas[1] - top - bottom) < 1:
        raise InputError(f"margin: leaves no room on the {canvas[0]}x{canvas[1]} canvas")
    return Spec(
        *canvas,
        parts=tuple(parts),
        relations=tuple(relations),
        regions=tuple(regions),
        avoid=tuple(Box(*_sized(box, canvas, f"avoid[{index}]")) for index, box in enumerate(brief.avoid)),
        margin=(top, right, bottom, left),
        add_more=brief.add_more,
        source=brief.source,
    )


def _part(brief: Brief, index: int, canvas: Canvas, labels: Sequence[str]) -> Part:
    element, field = brief.elements[index], f"elements[{index}]"
    label = _label(element.label, labels, f"{field}.label")
    box = Box(*_sized(element.box, canvas, f"{field}.box")) if element.box else None
    near = Box(*_sized(element.near, canvas, f"{field}.near")) if element.near else None
    size = cast(tuple[float, float], _sized(element.size, canvas, f"{field}.size")) if element.size else None
    if box and min(box.left, box.top, canvas[0] - box.right, canvas[1] - box.bottom) < -_SLACK:
        sides = ", ".join(f"{side:g}" for side in box)
        raise InputError(f"{field}.box: [{sides}] reaches off the {canvas[0]}x{canvas[1]} canvas")
    if box and size and max(abs(box.width - size[0]), abs(box.height - size[1])) > _SLACK:
        raise InputError(f"{field}.size: differs from the size of its box, {box.width:g}x{box.height:g}")
    aspect, content = None, _content(element, brief)
    if content.image and not (size or box or near):
        try:
            aspect = load_logo(content.image).aspect
        except InputError as error:
            raise InputError(f"{field}.image: {error}") from None
    return Part(str(element.id), label, content, size, box, near, aspect=aspect)


def _content(element: BriefElement, brief: Brief) -> Content:
    if element.label == UNDERLAY:
        return Content(color=element.color or brief.underlay_color)
    defaults = element if element.label == LOGO or element.image else brief  # the brief's are for texts
    is_headline = element is next((each for each in brief.elements if each.text), None)
    return Content(
        text=element.text,
        image=element.image or (brief.logo if element.label == LOGO else None),
        font=element.font or (brief.headline_font if is_headline else None) or defaults.font,
        color=element.color or defaults.color,
        align=element.align or defaults.align,
    )


def _label(name: str, labels: Sequence[str], field: str) -> str:
    """The model's own spelling of a label."""
    for label in labels:
        if label.strip().lower() == name:
            return label
    raise InputError(f"{field}: {unknown('label', name, labels)}")


def _unused(name: str, parts: Sequence[Part]) -> str:
    taken = {part.id for part in parts}
    return next(n for n in chain([name], (f"{name}{number}" for number in count(2))) if n not in taken)


def _pixels(lengths: Sequence[float | str], extents: Canvas) -> tuple[float, ...]:
    """Lengths alternate between the two axes. Rounding keeps "33.3%" of 1000 at exactly 333."""
    return tuple(
        round(float(length.rstrip("%")) * extent / 100, 9) if isinstance(length, str) else length
        for length, extent in zip(lengths, cycle(extents))
    )


def _sized(lengths: Sequence[float | str], canvas: Canvas, field: str) -> tuple[float, ...]:
    """Pixels of a size or a box, both of which end in a width and a height."""
    pixels = _pixels(lengths, canvas)
    width, height = pixels[-2:]
    if min(width, height) < 1 - _SLACK:
        hint = '; lengths are pixels, so write a share as "10%"' if min(width, height) > 0 else ""
        raise InputError(f"{field}: {width:g}x{height:g} is under one pixel{hint}")
    return pixels
