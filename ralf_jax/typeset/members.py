"""One member of a group: a text in its voice with the shape around it, or a logo."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ralf_jax.layout.element import Content, Role
from ralf_jax.typeset.scale import USUAL_LOGO_WEIGHT
from ralf_jax.typeset.style import Style
from ralf_jax.typeset.text import FLAW_COST, Lettering, Measured, Wrap, measure

Frame = Literal["button", "plate", "round", "burst", "tag", "label", "tight"]  # the last has no padding

TAG_POINT = 0.6  # ems
LOGO_PADDING = 0.28  # of a logo on a plate, over its shorter side

# Ems beside the words, and above their capitals.
_PADDING: dict[Frame, tuple[float, float]] = {
    "button": (1.2, 0.82),
    "plate": (0.5, 0.36),
    "tag": (0.45, 0.4),
    "label": (0.45, 0.36),
    "tight": (0, 0),
}
_DISCS: dict[Frame, float] = {"round": 1.3, "burst": 1.5}  # the diameter, over the diagonal of the words
_WRAPPED: dict[Role, float] = {"button": 4, "price": 3, "old_price": 3, "kicker": 0.8, "badge": 0.8}
_SQUEEZE, _SQUEEZED = 0.42, 0.5  # the share of its padding that a button gives up sooner than wrap; that flaw
_HEADLINE_LINE = 4.5  # ems: a headline in lines shorter than this is chopped


class Outline(NamedTuple):
    """One shape that a text can take, with its frame. Lengths are ems."""

    width: float
    height: float
    flaws: float
    wrap: Wrap


@dataclass(frozen=True, eq=False)
class Member:
    role: Role
    measured: Measured | None = None
    aspect: float = 0  # of a logo
    frame: Frame | None = None
    size: float | None = None  # pixels, where the brief sets it
    weight: float = USUAL_LOGO_WEIGHT  # of a logo

    @property
    def length(self) -> float:
        """Width over height on one line."""
        return self.measured.length if self.measured else self.aspect

    @cached_property
    def outlines(self) -> tuple[Outline, ...]:
        """The least flawed first, and among those the one with the fewest lines."""
        assert self.measured
        outlines = [self._outline(self.measured, wrap) for wrap in self.measured.wraps]
        if self.frame == "button":
            less = 2 * _PADDING["button"][0] * _SQUEEZE
            outlines += [
                each._replace(width=each.width - less, flaws=each.flaws + _SQUEEZED) for each in outlines
            ]
        if self.frame in _DISCS:
            return (min(outlines, key=lambda outline: outline.width * math.exp(FLAW_COST * outline.flaws)),)
        return tuple(sorted(outlines, key=lambda outline: (round(outline.flaws, 2), outline.height)))

    def fit(self, width: float, height: float, size: float | None = None) -> tuple[Outline, float]:
        """The best outline at `size` or, if none fits at that size, the one that comes out best."""
        fits = [(outline, min(width / outline.width, height / outline.height)) for outline in self.outlines]
        if size and (found := next((outline for outline, most in fits if most >= size - 1e-6), None)):
            return found, size
        return max(fits, key=lambda fit: fit[1] * math.exp(-FLAW_COST * fit[0].flaws))

    def largest_size(self, width: float, height: float) -> float:
        return max(min(width / outline.width, height / outline.height) for outline in self.outlines)

    def _outline(self, measured: Measured, wrap: Wrap) -> Outline:
        breaks = len(wrap.lines) - 1 - measured.text.count("\n")
        flaws = wrap.flaws + (0 if self.frame in _DISCS else _WRAPPED.get(self.role, 0.12) * breaks)
        if self.role == "headline":
            chopped = max(0, min(breaks, breaks + 1 - measured.length / _HEADLINE_LINE))
            flaws = wrap.flaws + 0.1 * breaks + 0.35 * chopped + 0.5 * max(0, breaks - 2)
        if self.frame is None:
            return Outline(wrap.width, wrap.height, flaws, wrap)
        height = centred_height(measured, wrap)
        if self.frame in _DISCS:
            side = _DISCS[self.frame] * math.hypot(wrap.width, height)
            return Outline(side, side, flaws, wrap)
        across, down = _PADDING[self.frame]
        capitals = (len(wrap.lines) - 1) * wrap.pitch + measured.cap_height
        width = wrap.width + 2 * across + (TAG_POINT if self.frame == "tag" else 0)
        return Outline(width, max(capitals + 2 * down, height + down / 2), flaws, wrap)


def centred_height(measured: Measured, wrap: Wrap) -> float:
    """The ems that hold the ink when its capitals are centred."""
    middle = ((len(wrap.lines) - 1) * wrap.pitch - measured.cap_height) / 2
    return 2 * max(middle - wrap.top, wrap.bottom - middle)


def text_member(content: Content, style: Style, frame: Frame | None = None) -> Member:
    """`content` has its words and its role. Its own fields win over the style's."""
    assert content.text and content.role
    voice, own = style.voice(content.role), content.font or ()
    lettering = Lettering(
        (own if isinstance(own, tuple) else (own,))
        or (style.headline_font if voice.font == "headline" else style.font,),
        content.weight or voice.weight,
        voice.italic,
        content.case or voice.case,
        voice.tracking if content.tracking is None else content.tracking,
        voice.leading,
        content.lang,
        content.direction,
    )
    return Member(content.role, measure(content.text, lettering), frame=frame, size=content.font_size)


def own_frame(role: Role | None, style: Style, is_square: bool) -> Frame | None:
    """The shape that a role brings. A round badge needs a square box, and in any other it is a label."""
    if role == "badge":
        return style.badge_shape if is_square or style.badge_shape not in _DISCS else "label"
    return "button" if role == "button" else None


def padding(frame: Frame) -> tuple[float, float]:
    return _PADDING[frame]


def is_disc(frame: Frame | None) -> bool:
    return frame in _DISCS
