"""What a generator is given for a batch of canvases."""

from collections.abc import Mapping
from typing import NamedTuple

from jaxtyping import Bool, Float

from ralf_jax.layout.boxes import Tensor
from ralf_jax.layout.conditions import Condition


class Inputs(NamedTuple):
    images: Mapping[str, Tensor]  # I and S, from `image_inputs`
    neighbours: Float[Tensor, "batch k layout_width"]  # F of each retrieved layout, nearest first
    has_neighbour: Bool[Tensor, "batch k"]
    condition: Condition
    canvases: Mapping[str, Tensor] | None = None  # the neighbours' images, [batch, k, ...], for fusion D
    asked: Condition | None = None  # the whole condition, where the network is told only a part of it

    @property
    def enforced(self) -> Condition:
        """What decoding holds a layout to."""
        return self.condition if self.asked is None else self.asked
