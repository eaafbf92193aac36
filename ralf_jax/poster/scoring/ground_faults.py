"""What is wrong with the ground under some boxes: the subject, clutter, or tones that no ink suits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from ralf_jax.layout.boxes import area, intersection, overlap
from ralf_jax.layout.element import Content
from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.scoring.cut_faults import Faults
from ralf_jax.poster.scoring.fade_faults import fade_faults
from ralf_jax.poster.view import View
from ralf_jax.render.color import contrast, luminance, rgb
from ralf_jax.render.contrast import BODY_CONTRAST, FAINT_LOGO, LOST_LOGO, shown_on, visibility_on, weight_of
from ralf_jax.render.fills import NEARLY_BEST
from ralf_jax.render.logos import Logo, versions_of
from ralf_jax.render.shading import MOST_FOR_A_LOGO, MURKY, PALE_COST, PLATE_COST
from ralf_jax.typeset.scale import USUAL_LOGO_WEIGHT

_COVERED = 0.05  # of the subject under the elements spoils a poster
_SEAM = 3.0  # a box across the photo's edge is worse than one on the subject, where a pin forces either
_SPREAD = 2.2  # standard deviations from a box's mean tone to its extremes
_MOTTLED = 0.1  # so far apart, they start to be clutter
_DULL = 0.53, 0.2  # the tone on which no ink stands out, and how far to either side that holds
_GREYS = np.linspace(0, 1, 12)
_GAMMA = 2.2
_MIDDLE = 0.18  # the luminance between a dark ink and a light one
_PALE_PANEL, _DARK_PANEL = 0.93, 0.12  # tones
_PLAIN_LOGO = 0.92  # of its best visibility, as on a usual panel
_PLATED = 0.5  # how faint a logo counts as, once it is lost and gets a plate
_VEIL_STEPS = 11
_FADE = 0.15  # of the root of the canvas's area: how far past the words a scrim is still plain to see


class Boxes(NamedTuple):
    """Several sets of boxes, padded with boxes of no area. The rest say how far each is of a kind, 0 to 1."""

    edges: Float[np.ndarray, "n k 4"]
    words: Float[np.ndarray, "n k"]  # bare words, which need a calm ground
    logos: Float[np.ndarray, "n k"]


class Ground:
    def __init__(self, view: View, contents: Sequence[Content]) -> None:
        self._subject, self._size = view.subject, view.size
        inks = [each.color for each in contents if each.color and each.role not in (None, "button", "badge")]
        self._inks = [float(luminance(rgb(ink))) for ink in inks[:1]] or [0.95, 0.012]
        logo = next((each for each in contents if each.image), Content())
        versions = versions_of(logo)
        shown = [shown_on(versions, grey**_GAMMA) for grey in _GREYS]
        self._logo = np.divide(shown, max(*shown, 1e-9))  # over its best on any ground
        self._tones = _panel_tones(self._inks, self._logo)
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
        veil, is_pale = self._scrim(low, high, on_ground * boxes.words, on_ground * boxes.logos)
        # From here on, the ground is as the scrim leaves it.
        shift = veil * (is_pale - tone)
        tone, spread, clutter = tone + shift, (1 - veil) * spread, (1 - veil) * clutter
        clutter = np.maximum(clutter, (spread - _MOTTLED) * on_photo)  # large shapes have few edges
        shows = np.interp([tone - spread / 2, tone + spread / 2], _GREYS, self._logo).mean(0)
        lost = ((_PLAIN_LOGO - shows) / (_PLAIN_LOGO - LOST_LOGO)).clip(0, 1)
        faint = np.where(lost < 1, np.interp(tone, _GREYS, self._faintness), _PLATED)
        around = overlap(
            edges + _FADE * math.sqrt(math.prod(self._size[:2])) * np.array([-1, -1, 1, 1]), shown
        )
        near = subject.share("kept", photo, around) * (on_photo > 0)
        weights = areas / areas.sum(-1, keepdims=True).clip(1e-9)
        matters = 1.0 if subject.is_found else 0.0
        return {
            **fade_faults(subject, self._size, placements, self._tones),
            "covered": matters * np.log1p(covered / _COVERED),
            "touching": (subject.touched(photo, shown, edges, self._size[:2]) * (on_ground > 0)).max(-1),
            "covered head": np.sqrt(heads / _COVERED).clip(0, 3),
            "crowded subject": matters
            * (4 * (halo * weights).sum(-1) + (halo * np.maximum(boxes.words, boxes.logos)).max(-1)),
            "clutter": 2 * (clutter * weights).sum(-1)
            + (clutter * np.maximum(boxes.words, boxes.logos)).max(-1),
            "scrim": 2 * veil.max(-1),
            "pale scrim": 4 * shift.clip(0).max(-1),
            "dark scrim": (3 * shift.clip(max=0).min(-1)) ** 2,
            "veiled subject": matters * 4 * (veil * near).max(-1),
            "dull ground": (np.exp(-(((tone - _DULL[0]) / _DULL[1]) ** 2)) * on_ground * boxes.words).max(-1),
            "lost logo": (lost * on_ground * boxes.logos).max(-1),
            "faint logo": (faint * on_ground * boxes.logos).max(-1),
            "seam": _SEAM * np.count_nonzero((on_ground > 0.01) & (on_ground < 0.99), -1),
        }

    def _scrim(
        self,
        low: Float[np.ndarray, "n k"],
        high: Float[np.ndarray, "n k"],
        words: Float[np.ndarray, "n k"],
        logos: Float[np.ndarray, "n k"],
    ) -> tuple[Float[np.ndarray, "n k"], Float[np.ndarray, "n 1"]]:
        """Its opacity over each box, and its tone: 0 for black, 1 for white. All boxes share one ink."""
        veils, costs = [], []
        for ink in self._inks:
            is_pale = ink <= _MIDDLE
            own = _veil(ink, low, high) * words
            logo = self._logo_veil((low + high) / 2, is_pale) * logos * words.any(-1, keepdims=True)
            is_plated = logo > MOST_FOR_A_LOGO
            veils.append(
                np.maximum(own.max(-1, keepdims=True) * (words + logos > 0), np.where(is_plated, 0, logo))
            )
            costs.append(
                veils[-1].max(-1) + np.where(is_plated.any(-1), PLATE_COST, 0) + (PALE_COST if is_pale else 0)
            )
        best = np.argmin(costs, 0)
        tones = np.where(np.less_equal(self._inks, _MIDDLE), 1.0, 0.0)
        return np.array(veils)[best, np.arange(len(best))], tones[best, None]

    def _logo_veil(self, tone: Float[np.ndarray, "n k"], is_pale: bool) -> Float[np.ndarray, "n k"]:
        """The opacity from which the logo is clear; 1 if it never is."""
        steps = np.linspace(0, 1, _VEIL_STEPS)
        tones = tone[..., None] + steps * ((1 if is_pale else 0) - tone[..., None])
        return np.where(np.interp(tones, _GREYS, self._logo) >= FAINT_LOGO, steps, 1).min(-1)


def _panel_tones(inks: Sequence[float], logo: Float[np.ndarray, " greys"]) -> list[float]:
    """Those that suit one of the inks, and the logo too if any does."""
    tones = [_PALE_PANEL if ink <= _MIDDLE else _DARK_PANEL for ink in inks]
    shown = np.interp(tones, _GREYS, logo)
    return [tone for tone, each in zip(tones, shown, strict=True) if each >= NEARLY_BEST * shown.max()]


def _faintness(logo: Logo) -> Float[np.ndarray, " greys"]:
    """How much contrast it loses on each ground, beside a panel. A thin or pale logo can spare less."""
    panel = max(_PALE_PANEL, _DARK_PANEL, key=lambda tone: visibility_on(logo, tone**_GAMMA))
    *ratios, best = np.log(contrast(np.median(logo.tones[0]), np.append(_GREYS, panel) ** _GAMMA))
    loss = (1 - np.divide(ratios, max(best, 1e-3))).clip(0)
    return 2 * loss * min(2, USUAL_LOGO_WEIGHT / max(weight_of(logo), 1e-3))


def _veil(ink: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The opacity of the scrim that an ink of this luminance would need."""
    if ink > _MIDDLE:
        most = max((ink + 0.05) / BODY_CONTRAST - 0.05, 0) ** (1 / _GAMMA)
        return ((high - most) / high.clip(1e-3)).clip(0)
    least = np.clip((ink + 0.05) * BODY_CONTRAST - 0.05, MURKY, 1) ** (1 / _GAMMA)
    return ((least - low) / (1 - low).clip(1e-3)).clip(0)
