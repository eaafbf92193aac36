"""What the retrieved layouts agree on. The model follows their look, but gives up their place too readily."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, UInt8

from ralf_jax.layout.boxes import area, to_edges
from ralf_jax.layout.element import LOGO, UNDERLAY, Element
from ralf_jax.layout.layouts import Layout

_AGREEMENT = 0.75  # the share that a mixed library reaches by chance; a habit grows from there
_TINT = 0.5  # how salient the other half is made to look
_NONE = -1


class Traits(NamedTuple):
    half: int  # that holds the texts: 0 top, 1 bottom
    edge: int  # that most of them share: 0 left, 1 centre, 2 right


class Habits:
    def __init__(self, layouts: Layout, labels: Sequence[str]) -> None:
        is_text = np.array([*(name not in (LOGO, UNDERLAY) for name in labels), False])[layouts.labels]
        found = [_traits(edges[own]) for edges, own in zip(to_edges(layouts.boxes), is_text, strict=True)]
        shares = (np.reshape(found, (-1, 2, 1)) == range(3)).sum(0) / max(1, len(found))
        self.count = float(np.median(layouts.present.sum(-1))) if found else np.inf  # of elements
        self._used = {labels[label] for label in layouts.labels[layouts.present]} or set(labels)
        self._usual = Traits(*shares.argmax(1))
        self._strengths = ((shares.max(1) - _AGREEMENT) / (1 - _AGREEMENT)).clip(0)

    def steering(self, saliency: UInt8[np.ndarray, "h w"]) -> UInt8[np.ndarray, "h w"]:
        """The map, with the half that the library does not use as a faint subject: a real one still wins."""
        lower = np.arange(len(saliency)) >= len(saliency) / 2
        tint = (lower != self._usual.half) * round(255 * _TINT * self._strengths[0])
        return np.maximum(saliency, tint[:, None].astype(np.uint8))

    def strangers(self, added: Sequence[Element]) -> int:
        """How many have a label that none of the retrieved layouts uses."""
        return sum(element.label not in self._used for element in added)

    def broken(self, elements: Sequence[Element], size: tuple[int, int]) -> dict[str, float]:
        boxes = [element.box for element in elements if element.label not in (LOGO, UNDERLAY)]
        edges = np.reshape([(box.left, box.top, box.right, box.bottom) for box in boxes], (-1, 4))
        differs = np.not_equal(_traits(edges / np.tile(size, 2)), self._usual)
        return dict(zip(("other_half", "other_edge"), (differs * self._strengths).tolist(), strict=True))


def _traits(edges: Float[np.ndarray, "texts 4"]) -> Traits:
    if not len(edges):
        return Traits(_NONE, _NONE)
    lines = np.stack([edges[:, 0], edges[:, ::2].mean(1), edges[:, 2]], -1)
    shared = ((abs(lines[:, None] - lines) < 0.01).sum(1) > 1).mean(0)
    is_low = edges[:, 1::2].mean(1) @ area(edges) > area(edges).sum() / 2
    return Traits(int(is_low), int(shared.argmax()) if shared.max() > 0.5 else _NONE)
