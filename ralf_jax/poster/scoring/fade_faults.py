"""What is wrong with a photo that fades into its panel: fog, or a subject that fades with it."""

from collections.abc import Sequence

import numpy as np

from ralf_jax.poster.framing.placement import Placement
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.framing.subject import Subject
from ralf_jax.poster.scoring.cut_faults import Faults, mattering
from ralf_jax.render.fills import fog
from ralf_jax.render.scene import SIDES

_DEPTHS = 0.3, 0.55, 0.8  # of the fade: the mean of the subject's shares within these is about what is veiled
_FADED = 0.02  # of a subject spoils a poster
_RUNNING_OFF = 0.15  # how much that matters on a side where the photo cuts off a person or a scene anyway


def fade_faults(
    subject: Subject, size: Size, placements: Sequence[Placement], tones: Sequence[float]
) -> Faults:
    """`tones` are those that a panel may have. A placement has the faults of the first side that fades."""
    faults = {name: np.zeros(len(placements)) for name in ("fog", "faded subject", "faded head")}
    firsts = {at: sides[0] for at, each in enumerate(placements) if (sides := each.faded_sides(size))}
    if not firsts:
        return faults
    rows, faded = list(firsts), [(placements[at], side) for at, side in firsts.items()]
    photo = np.array([each.photo.edges for each, _ in faded], float)[:, None]
    strips = np.array([[each.fading(side, depth).edges for depth in _DEPTHS] for each, side in faded], float)
    tone, squared = (subject.mean(name, photo, strips)[:, -1] for name in ("tone", "tone squared"))
    kept, heads = (subject.share(name, photo, strips).mean(-1).clip(0) for name in ("kept", "heads"))
    is_cut_off = subject.cut_off[[SIDES.index(side) for _, side in faded]]
    is_cut_off &= subject.is_portrait or subject.runs_across
    faults["fog"][rows] = np.min([fog(each, tone, squared - tone**2) for each in tones], 0)
    faults["faded subject"][rows] = mattering(subject) * np.log1p(
        np.where(is_cut_off, _RUNNING_OFF, 1) * kept / _FADED
    )
    faults["faded head"][rows] = np.sqrt(heads / _FADED).clip(0, 3)
    return faults
