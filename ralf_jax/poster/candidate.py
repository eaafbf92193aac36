"""One sample that meets its brief."""

from typing import NamedTuple

from ralf_jax.layout.element import Align, Element
from ralf_jax.poster.slots import Slots


class Candidate(NamedTuple):
    elements: list[Element]  # as `violations` takes them
    likelihood: float
    slots: Slots
    placed: list[Element]  # what the model placed in those slots, then what it added
    aligns: list[Align]  # of each group
    left_out: tuple[str, ...] = ()
