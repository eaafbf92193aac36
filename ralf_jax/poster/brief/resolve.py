"""Turns a brief into a Spec for one canvas and one model."""

from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import chain, count, cycle
from typing import Any, cast

from ralf_jax.decoding.rules import MAX_AVOID
from ralf_jax.errors import InputError, naming, unknown
from ralf_jax.layout.element import LOGO, UNDERLAY, Box, Content, Element
from ralf_jax.poster.brief import Brief, BriefElement
from ralf_jax.poster.brief.brand import LogoVersions
from ralf_jax.poster.brief.spec import PairKind, Part, Region, Relation, Spec
from ralf_jax.render.alignment import own_underlays
from ralf_jax.render.logos import load_logo
from ralf_jax.typeset.roles import with_roles

_SLACK = 1e-6  # pixels; "5%" and "95%" must add up to the canvas

CanvasSize = tuple[int, int]


def resolve(brief: Brief, width: int, height: int, labels: Sequence[str]) -> Spec:
    """`labels` are the model's. Raises InputError for what this canvas or model cannot take."""
    brief = brief.at(width, height)
    check_model(brief, labels)
    with naming(brief.source):
        return _resolve(brief, (width, height), labels)


def check_model(brief: Brief, labels: Sequence[str]) -> None:
    """Raises InputError for what this model cannot take on any canvas."""
    with naming(brief.source):
        if len(brief.avoid) > MAX_AVOID:
            raise InputError(f"avoid: {len(brief.avoid)} boxes, but the limit is {MAX_AVOID}")
        for index, element in enumerate(brief.elements):
            _label(element.label, labels, f"elements[{index}].label")
            if element.underlay:
                _label(UNDERLAY, labels, f"elements[{index}].underlay")


def _resolve(brief: Brief, canvas: CanvasSize, labels: Sequence[str]) -> Spec:
    parts = _with_roles([_part(brief, index, canvas, labels) for index in range(len(brief.elements))], brief)
    position = {part.id: index for index, part in enumerate(parts)}
    for index, element in enumerate(brief.elements):
        if element.underlay:
            content = Content(color=element.underlay_color or brief.underlay_color)
            parts.append(Part(_unused(f"{element.id}-underlay", parts), UNDERLAY, content, covers=index))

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


def _part(brief: Brief, index: int, canvas: CanvasSize, labels: Sequence[str]) -> Part:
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
            load_logo(content.image_on_dark or content.image)
        except InputError as error:
            raise InputError(f"{field}.image: {error}") from None
    return Part(str(element.id), label, content, size, box, near, aspect=aspect)


def _content(element: BriefElement, brief: Brief) -> Content:
    if element.label == UNDERLAY:
        return Content(color=element.color or brief.underlay_color, group=element.group)
    if element.label == LOGO or element.image:
        image = element.image or brief.logo
        light, dark = (image.on_light, image.on_dark) if isinstance(image, LogoVersions) else (image, None)
        return Content(
            image=light, image_on_dark=dark, align=element.align, role=element.role, group=element.group
        )
    own: dict[str, Any] = {field.name: getattr(element, field.name, None) for field in fields(Content)}
    own |= {name: own[name] or getattr(brief, name) for name in ("color", "align", "lang")}
    own["direction"] = brief.direction_of(element)
    has_shape = element.role in ("button", "badge") and not element.underlay
    fill = element.underlay_color or (brief.underlay_color if element.role == "button" else None)
    own["underlay_color"] = fill if has_shape else None
    return Content(**own)


def _with_roles(parts: Sequence[Part], brief: Brief) -> list[Part]:
    """And with the brief's fonts, which go by role."""
    pins = [at for at, part in enumerate(parts) if part.box]
    hugged = own_underlays([Element(p.id, p.label, p.box) for p in parts if p.box])
    backed = {at for at, element in enumerate(brief.elements) if element.underlay}
    backed |= {pins[at] for at in hugged}
    found = []
    for part, content in zip(parts, with_roles([part.content for part in parts], backed), strict=True):
        font = content.font or (brief.headline_font if content.role == "headline" else None) or brief.font
        found.append(replace(part, content=replace(content, font=font) if content.text else content))
    return found


def _label(name: str, labels: Sequence[str], field: str) -> str:
    """The model's own spelling of a label."""
    for label in labels:
        if label.strip().lower() == name:
            return label
    raise InputError(f"{field}: {unknown('label', name, labels)}")


def _unused(name: str, parts: Sequence[Part]) -> str:
    taken = {part.id for part in parts}
    return next(n for n in chain([name], (f"{name}{number}" for number in count(2))) if n not in taken)


def _pixels(lengths: Sequence[float | str], extents: CanvasSize) -> tuple[float, ...]:
    """Lengths alternate between the two axes. Rounding keeps "33.3%" of 1000 at exactly 333."""
    return tuple(
        round(float(length.rstrip("%")) * extent / 100, 9) if isinstance(length, str) else length
        for length, extent in zip(lengths, cycle(extents))
    )


def _sized(lengths: Sequence[float | str], canvas: CanvasSize, field: str) -> tuple[float, ...]:
    """Pixels of a size or a box, both of which end in a width and a height."""
    pixels = _pixels(lengths, canvas)
    width, height = pixels[-2:]
    if min(width, height) < 1 - _SLACK:
        hint = '; lengths are pixels, so write a share as "10%"' if min(width, height) > 0 else ""
        raise InputError(f"{field}: {width:g}x{height:g} is under one pixel{hint}")
    return pixels
