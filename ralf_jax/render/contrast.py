"""How well text and logos show against what is behind them."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from jaxtyping import Float

from ralf_jax.render.color import contrast, luminance, rgb
from ralf_jax.render.logos import Logo

BODY_CONTRAST, LARGE_CONTRAST = 4.5, 3.0
LOST_LOGO = 0.55  # the visibility under which a logo gets a plate
FAINT_LOGO = 0.72  # of how well it could show
_CLEAR_LOGO = 5.2, 3.0  # the contrast of a clear logo on a dark ground, and on a light one
_GLARE = 0.05  # of a screen, beyond what WCAG allows for
_OWN_GROUND = 0.6  # of its box: a logo that fills so much is a disc, a shield or a tile
_HEADROOM = 1.005  # so that rounding never leaves a ratio just short

LuminanceSpan = tuple[float, float]  # the darkest and the lightest luminance of an area


def required_contrast(size: float, canvas_size: tuple[int, int]) -> float:
    """WCAG's large text starts at 24 px; a big canvas is seen scaled down, so there it starts later."""
    return LARGE_CONTRAST if size >= max(24, 0.05 * min(canvas_size)) else BODY_CONTRAST


def span_of(color: str) -> LuminanceSpan:
    tone = float(luminance(rgb(color)))
    return tone, tone


def readable(color: str, behind: Iterable[LuminanceSpan], ratio: float = BODY_CONTRAST) -> bool:
    """Whether `color` reaches `ratio` against the worst luminance of every span."""
    tone = span_of(color)[0]
    return all(contrast(tone, min(max(tone, low), high)) >= ratio * _HEADROOM for low, high in behind)


@lru_cache(maxsize=256)
def visibility_on(logo: Logo, tone: float) -> float:
    """Against one luminance."""
    return visibility(logo, np.array([tone]))


def shown_on(versions: Sequence[Logo], tone: float) -> float:
    """The better version's visibility. A brand that has one for each ground has chosen their colours."""
    shown = max((visibility_on(each, tone) for each in versions), default=1)
    return min(1, shown / FAINT_LOGO) if len(versions) > 1 else shown


def weight_of(logo: Logo) -> float:
    """The share of its box that it fills, by how well it can show."""
    return logo.coverage * best_visibility(logo)


def best_visibility(logo: Logo) -> float:
    """On the better of black and white."""
    return max(visibility_on(logo, 0), visibility_on(logo, 1), 1e-9)


def visibility(logo: Logo, behind: Float[np.ndarray, " pixels"]) -> float:
    """From 0, for a logo lost against these luminances, to 1, for one that is clear all round."""
    outline, whole = logo.tones
    # Pale colours show well on a light ground, where dark ones at the same WCAG ratio sink into a dark one.
    on_light = np.interp(behind, [0.25, 0.5], np.log(_CLEAR_LOGO))
    enough = np.where(outline[:, None] < behind, on_light, math.log(_CLEAR_LOGO[0]))
    ratios = contrast(outline[:, None] + _GLARE, behind + _GLARE)
    scores = np.sort((np.log(ratios) / enough).clip(max=1), axis=None)
    score = scores[: len(scores) // 4].mean()  # the worst quarter: a bright emblem must not hide a lost name
    # A logo that brings its own ground reads by its inner contrast.
    inner = contrast(whole[[0, -1]], np.median(outline)).max() if logo.coverage >= _OWN_GROUND else 1
    return float(max(score, 0.8 * min(1, math.log(inner) / math.log(LARGE_CONTRAST))))
