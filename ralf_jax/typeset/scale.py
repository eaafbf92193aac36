"""One type scale for a whole poster: from its headline's size follow all other sizes and gaps."""

import math
from typing import NamedTuple

from ralf_jax.layout.element import Role
from ralf_jax.typeset.style import Style

LEAST_LOGO = 14, 60  # pixels: a logo reaches the first on its shorter side, or the second on its longer

_SMALL_PRINT = 0.0185  # of the unit
# In sizes of the small print: what a role keeps however long the headline is, and so however small.
_KEPT: dict[Role, float] = {"kicker": 1.3, "subhead": 1.5, "body": 1.33, "price": 2.4, "legal": 1}
_KEPT_BY_OTHERS = 1.42
# Past what it keeps, the most that a role grows with a short, large headline.
_GROWTH: dict[Role, float] = {"legal": 1, "price": 2.6, "badge": 2.4, "button": 1.3}
_GROWTH_OF_OTHERS = 1.6
# The most that a role may be, over the headline's size.
_UNDER: dict[Role, float] = {"headline": 1, "price": 0.88, "legal": 0.5, "subhead": 0.62, "body": 0.56}
_UNDER_FOR_OTHERS = 0.64
USUAL_LENGTH = 18  # characters of a headline that gets the style's size; a shorter one gets more
_SMALL_AD_HEADLINE = 35  # on a small ad, the unit is taken to be this many sizes of the small print
_COMFORTABLE, _LEAST = 2.7, 1.35  # a headline's size, over the small print's and over the legible size
_STEP = 0.945
_LOGO_SIDE = 6.8  # of a square logo, in sizes of the small print
USUAL_LOGO_WEIGHT = 0.2  # the share of its box that a logo fills with ink of full strength
_LOGO_RANGE = 0.82, 1.25  # how far its weight may change its size
_GAP = 1.15, 0.26, 0.58  # between blocks: small-print sizes plus headline sizes, and the most of the latter


class Scale(NamedTuple):
    """Lengths are pixels. The unit is the root of the area that the poster's words may use."""

    headline: float
    full: float  # the headline's size where there is room enough
    small: float  # the small print's
    legible: float

    def size(self, role: Role, style: Style) -> float:
        if role == "headline":
            return self.headline
        kept = _KEPT.get(role, _KEPT_BY_OTHERS) * self.small
        most = kept * _GROWTH.get(role, _GROWTH_OF_OTHERS)
        if self.small == self.legible:  # on a small ad, what a role keeps is large already
            most = math.sqrt(most * kept)
        size = min(max(style.voice(role).size * self.headline, kept), most, ceiling(role) * self.headline)
        return max(round(size, 1), self.legible)

    def logo(self, aspect: float, weight: float) -> tuple[float, float]:
        """Its height, and the least that can be read. A long or heavy logo is lower, so all weigh alike."""
        least = min(LEAST_LOGO[0] / min(aspect, 1), LEAST_LOGO[1] / max(aspect, 1)) + 1
        side = _LOGO_SIDE * self.small * min(1, self.headline / (4.5 * self.small)) ** 0.4
        side *= min(max((USUAL_LOGO_WEIGHT / max(weight, 1e-3)) ** 0.3, _LOGO_RANGE[0]), _LOGO_RANGE[1])
        return max(least, side / aspect ** (0.56 if aspect > 1 else 0.4)), least

    def gap(self, style: Style) -> int:
        """Between two blocks."""
        wanted = _GAP[0] * self.small + _GAP[1] * self.headline
        return round(style.spacing * min(wanted, _GAP[2] * self.headline))

    @property
    def comfortable(self) -> float:
        """The least headline under which the other roles keep their sizes."""
        return min(_COMFORTABLE * self.small, self.full)

    @property
    def is_comfortable(self) -> bool:
        return self.headline >= self.comfortable - 0.05


def is_readable_logo(width: float, height: float) -> bool:
    return min(width, height) >= LEAST_LOGO[0] or max(width, height) >= LEAST_LOGO[1]


def ceiling(role: Role) -> float:
    return _UNDER.get(role, _UNDER_FOR_OTHERS)


def scales(
    style: Style, unit: float, legible: float, characters: float, most: float = math.inf
) -> list[Scale]:
    """From the largest to the smallest, for a headline of so many characters and of at most `most` pixels."""
    small = max(legible, round(_SMALL_PRINT * unit, 1))
    boost = min(max((USUAL_LENGTH / characters) ** 0.36, 0.55), 1.5)
    full = min(most, max(style.size * boost * max(unit, _SMALL_AD_HEADLINE * small), _COMFORTABLE * small))
    count = max(0, math.ceil(math.log(_LEAST * legible / full, _STEP)))
    return [Scale(round(full * _STEP**step, 1), full, small, legible) for step in range(count + 1)]
