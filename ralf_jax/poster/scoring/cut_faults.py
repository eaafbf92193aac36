"""What a framing cuts off its subject.

A product cannot be cut. A portrait can be cut further where the photo cuts it off, and a bust at its
shoulders too. A scene that runs off two of the photo's edges can be cut anywhere, at a cost.
"""

import numpy as np
from jaxtyping import Float

from ralf_jax.layout.boxes import area, intersection
from ralf_jax.layout.element import Box
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.framing.subject import BoxEdges, Subject

Faults = dict[str, Float[np.ndarray, " n"]]

_CUT = 0.05  # of the subject out of frame spoils a poster
_MOSTLY = 0.6  # of a portrait's height: one that is mostly head and chest has no hands to lose
_HALF_LOST = 0.3, 0.3  # of any subject: where this fault starts, and how much more spoils a poster
_WITHOUT_A_SUBJECT = 0.15  # how much its faults matter then, since a crop loses nothing in particular
_SIDES = np.array([True, False, True, False])


def cut_faults(subject: Subject, size: Size, photo: BoxEdges, shown: BoxEdges) -> Faults:
    cut_off = np.roll(subject.cut_off, 1)  # left, top, right, bottom
    is_portrait, is_scene, nothing = subject.is_portrait, subject.is_close_up, np.zeros(len(photo))
    is_bust = is_portrait and cut_off[3] and subject.bust.height > _MOSTLY * subject.bounds.height
    is_faceless = subject.is_faceless(size.height)  # then only the upper half of the figure is wanted

    def lost(name: str, is_open: np.ndarray | bool = False) -> Float[np.ndarray, " n"]:
        return (1 - subject.share(name, photo, np.where(is_open, photo, shown))).clip(0)

    kept, heads = lost("kept"), lost("heads")
    newly = lost("kept", is_scene | (is_portrait & (cut_off | [is_bust, False, is_bust, is_faceless])))
    further = (kept - newly).clip(0)
    # What runs right across the photo is no less whole for being a little narrower.
    narrowed = (kept - lost("kept", _SIDES & subject.runs_across)).clip(0, further.clip(max=_HALF_LOST[0]))
    sides = np.tile(photo[:, 2:] - photo[:, :2], 2)
    needed = np.tile(photo[:, :2], 2) + sides * _needed(subject, bool(is_bust), is_faceless).edges
    spared = np.where(cut_off & is_scene, photo, shown)
    safe, matters = np.array(size.safe_box.edges, float), mattering(subject)
    return {
        "cut body" if is_portrait else "cut": matters * _loss(newly),
        "cut further": matters * _loss(further if is_portrait else narrowed) / 2,
        "cut scene": nothing if is_portrait else matters * _loss(further - narrowed) / 2,
        "cut bounds": matters * (1 - intersection(needed, spared) / area(needed)) / (4 * _CUT),
        "cut head": np.sqrt(heads / _CUT).clip(0, 3) if is_portrait else nothing,
        "half lost": matters * ((kept - _HALF_LOST[0]) / _HALF_LOST[1]).clip(0),
        "under controls": (1 - kept - subject.share("kept", photo, safe)).clip(0),
        "hidden head": (1 - heads - subject.share("heads", photo, safe)).clip(0),
    }


def mattering(subject: Subject) -> float:
    return 1 if subject.is_found else _WITHOUT_A_SUBJECT


def _needed(subject: Subject, is_bust: bool, is_faceless: bool) -> Box:
    """In fractions of the photo. A person's arms weigh little, but are missed."""
    if not subject.is_portrait:
        return subject.bounds
    if is_faceless:
        return subject.half_figure
    return (
        subject.bust
        if is_bust
        else subject.bust._replace(left=subject.bounds.left, width=subject.bounds.width)
    )


def _loss(share: Float[np.ndarray, " n"]) -> Float[np.ndarray, " n"]:
    """The first of the subject to be lost counts the most, and the rest still counts."""
    return np.log1p(share / _CUT) + 2 * share
