"""What is wrong with the ground under some boxes: the subject, clutter, or tones that no ink suits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from ralf_jax.layout.boxes import area, intersection, overlap
from ralf_jax.layout.element import Content
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.scoring.framing_faults import Faults
from ralf_jax.poster.view import View
from ralf_jax.render.color import contrast, luminance, rgb
from ralf_jax.render.contrast import BODY_CONTRAST, LOST_LOGO, visibility_on, weight_of
from ralf_jax.render.logos import Logo, load_logo
from ralf_jax.typeset.scale import USUAL_LOGO_WEIGHT

_COVERED = 0.05  # of the subject under the elements spoils a poster
_SEAM = 3.0  # a box across the photo's edge is worse than one on the subject, where a pin forces either
_SPREAD = 2.2  # standard deviations from a box's mean tone to its extremes
_DULL = 0.53, 0.2  # the tone on which no ink stands out, and how far to either side that holds
_GREYS = np.linspace(0, 1, 12)
_GAMMA = 2.2


class Boxes(NamedTuple):
    """Several sets of boxes, padded with boxes of no area. The rest say how far each is of a kind, 0 to 1."""

    edges: Float[np.ndarray, "n k 4"]
    words: Float[np.ndarray, "n k"]  # bare words, which need a calm ground
    logos: Float[np.ndarray, "n k"]


class Ground:
    def __init__(self, view: View, contents: Sequence[Content]) -> None:
        self._subject, self._size = view.subject, view.size[:2]
        inks = [each.color for each in contents if each.color and each.role not in (None, "button", "badge")]
        self._inks = [float(luminance(rgb(ink))) for ink in inks[:1]] or [0.95, 0.012]
        logo = next((each for each in contents if each.image), Content())
        versions = [load_logo(file) for file in (logo.image, logo.image_on_dark) if file]
        shown = [max((visibility_on(each, grey**_GAMMA) for each in versions), default=1) for grey in _GREYS]
        self._logo = np.divide(shown, max(*shown, 1e-9))  # over its best on any ground
        self._faintness = np.min([*map(_faintness, versions)] or [0 * _GREYS], 0)

    def faults(self, placements: Sequence[Placement], boxes: Boxes) -> Faults:
        subject, edges = self._subject, boxes.edges
        photo, shown, filled = (
            np.array([box.edges for box in each], float)[:, None]
            for each in zip(*((p.photo, p.shown, p.filled) for p in placements), strict=True)
        )
        areas = area(edges)
        on_photo, on_ground = (intersection(edges, each) / areas.clip(1e-9) for each in (shown, filled))
        part = np.where(on_photo[..., None] > 0, overlap(edges, shown), edges)
        halo, clutter = (subject.mean(name, photo, part) * on_photo for name in ("halo", "clutter"))
        covered, heads = (
            (subject.share(name, photo, part) * (on_photo > 0)).sum(-1) for name in ("solid", "heads")
        )
        tone = subject.mean("tone", photo, edges)
        spread = _SPREAD * np.sqrt((subject.mean("tone squared", photo, edges) - tone**2).clip(0))
        low, high = (tone - spread).clip(0, 1), (tone + spread).clip(0, 1)
        veil = np.min([_veil(ink, low, high) for ink in self._inks], 0) * on_ground
        lost = 1 - np.mean(
            [np.interp(each, _GREYS, self._logo) for each in (tone - spread / 2, tone + spread / 2)], 0
        )
        weights = areas / areas.sum(-1, keepdims=True).clip(1e-9)
        matters = 1.0 if subject.is_found else 0.0
        return {
            "covered": matters * np.log1p(covered / _COVERED),
            "touching": (subject.touched(photo, shown, edges, self._size) * (on_ground > 0)).max(-1),
            "covered head": np.sqrt(heads / _COVERED).clip(0, 3),
            "crowded subject": matters
            * (4 * (halo * weights).sum(-1) + (halo * np.maximum(boxes.words, boxes.logos)).max(-1)),
            "clutter": 2 * (clutter * weights).sum(-1)
            + (clutter * np.maximum(boxes.words, boxes.logos)).max(-1),
            "scrim": (veil * boxes.words).max(-1) * 2,
            "dull ground": (np.exp(-(((tone - _DULL[0]) / _DULL[1]) ** 2)) * on_ground * boxes.words).max(-1),
            "lost logo": ((lost / (1 - LOST_LOGO)).clip(0, 1) * on_ground * boxes.logos).max(-1),
            "faint logo": (np.interp(tone, _GREYS, self._faintness) * on_ground * boxes.logos).max(-1),
            "seam": _SEAM * np.count_nonzero((on_ground > 0.01) & (on_ground < 0.99), -1),
        }


def _faintness(logo: Logo) -> Float[np.ndarray, " greys"]:
    """How much of its best contrast it loses on each ground. A thin or pale logo can spare less."""
    ratios = np.log(contrast(np.median(logo.tones[0]), _GREYS**_GAMMA))
    return 2 * (1 - ratios / ratios.max()) * min(2, USUAL_LOGO_WEIGHT / max(weight_of(logo), 1e-3))


def _veil(ink: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The opacity of the scrim that an ink of this luminance would need."""
    if ink > 0.18:
        most = max((ink + 0.05) / BODY_CONTRAST - 0.05, 0) ** (1 / _GAMMA)
        return ((high - most) / high.clip(1e-3)).clip(0)
    least = min((ink + 0.05) * BODY_CONTRAST - 0.05, 1) ** (1 / _GAMMA)
    return ((least - low) / (1 - low).clip(1e-3)).clip(0)
