"""A style's buttons, badges and ornaments as marks."""

import math

from ralf_jax.layout.element import ALONG, Align, Box
from ralf_jax.render.scene import Shape
from ralf_jax.typeset.members import TAG_POINT, Frame
from ralf_jax.typeset.style import Style

_ROUNDED, _CUT = 0.36, 0.6  # a button's corners, in ems of its words
_PILL = 1.6  # ems; the radius of a pill of several lines stops here
_STROKE = 0.06  # ems
_RAYS, _RAY_DEPTH = 18, 0.13


def is_outlined(frame: Frame | None, style: Style) -> bool:
    return frame == "button" and style.button_shape in ("outline", "outline_pill")


def frame_shape(frame: Frame, box: Box, size: float, color: str, style: Style, rtl: bool) -> Shape:
    """Filled. `size` is that of the words in it."""
    half = min(box.width, box.height) / 2
    if frame == "round":
        return Shape(box, color, half)
    if frame == "burst":
        points = ((math.pi * at / _RAYS, 0.5 - _RAY_DEPTH / 2 * (at % 2)) for at in range(2 * _RAYS))
        corners = tuple((0.5 + reach * math.sin(a), 0.5 - reach * math.cos(a)) for a, reach in points)
        return Shape(box, color, corners=corners)
    if frame == "tag":
        point = min(0.4, 1.25 * TAG_POINT * size / box.width)
        corners = (0, 0.5), (point, 0), (1, 0), (1, 1), (point, 1)
        return Shape(box, color, corners=tuple((1 - x if rtl else x, y) for x, y in corners))
    if frame == "button" and style.button_shape == "cut":
        x, y = (min(0.4, _CUT * size / side) for side in box[2:])
        return Shape(box, color, corners=((0, 0), (1, 0), (1, 1 - y), (1 - x, 1), (0, 1)))
    if frame == "button" and style.button_shape in ("pill", "outline_pill"):
        return Shape(box, color, min(half, _PILL * size))
    return Shape(box, color, min(half / 2, _ROUNDED * size) if has_round_corners(style) else 0)


def outlined(shape: Shape, size: float) -> Shape:
    return Shape(shape.box, shape.color, shape.radius, opacity=0, border=max(1, round(_STROKE * size)))


def has_round_corners(style: Style) -> bool:
    return style.button_shape in ("rounded", "pill", "outline_pill")


def ornament(gap: Box, size: float, align: Align, color: str, style: Style) -> tuple[Shape, ...]:
    """In the middle of the gap under a headline. `size` is that of the text after it."""
    length, weight = {
        "rule": (2.4 * size, 0.08),
        "hairline": (3.6 * size, 0.035),
        "line": (gap.width, 0.045),
        "bar": (2.6 * size, 0.26),
        "diamond": (5 * size, 0.035),
    }[style.ornament]
    width, height = round(min(length, gap.width)), max(1, round(weight * size))
    left, top = (
        round(gap.left + ALONG[align] * (gap.width - width)),
        round(gap.top + (gap.height - height) / 2),
    )
    if style.ornament != "diamond":
        return (Shape(Box(left, top, width, height), color),)
    side = 0.42 * size
    arm, middle = width / 2 - side, Box(left + width / 2, top + height / 2, 0, 0)
    return (
        Shape(Box(left, top, arm, height), color),
        Shape(middle.grown(side / 2, side / 2), color, corners=((0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5))),
        Shape(Box(left + width - arm, top, arm, height), color),
    )
