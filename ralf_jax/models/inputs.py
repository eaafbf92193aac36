"""What a generator is given for a batch of canvases."""

from collections.abc import Mapping
from typing import NamedTuple

from jaxtyping import Bool, Float, Int

from ralf_jax.layout.boxes import Tensor
from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import Layout
from ralf_jax.layout.serialisation import Wording


class Inputs(NamedTuple):
    images: Mapping[str, Tensor]  # I and S, from `image_inputs`
    neighbours: Float[Tensor, "batch k layout_width"]  # F of each retrieved layout, nearest first
    has_neighbour: Bool[Tensor, "batch k"]
    condition: Condition
    canvases: Mapping[str, Tensor] | None = None  # the neighbours' images, [batch, k, ...], for fusion D
    asked: Condition | None = None  # the whole condition, where the network is told only a part of it
    # For the paper's constraint sequence. By default, `task_of` the condition and its `plain_wording`.
    task: Int[Tensor, " batch"] | None = None
    wording: Wording | None = None
    retrieved: Layout | None = None  # the neighbours themselves, [batch, k], for model.frozen_dropout

    @property
    def enforced(self) -> Condition:
        """What decoding holds a layout to."""
        return self.condition if self.asked is None else self.asked
