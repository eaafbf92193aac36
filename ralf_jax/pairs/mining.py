"""Finds the compositional pairs of a design."""

from ralf_jax.pairs.evidence import confirms
from ralf_jax.pairs.rules import Pair, candidates
from ralf_jax.sources.layers import Design


def mine(design: Design, pixels: bool = True, filters: bool = True) -> list[Pair]:
    """What the paper's rules propose and, with `pixels`, the layers' pixels confirm."""
    return [
        Pair(kind, lower.id, upper.id)
        for kind, lower, upper in candidates(design, filters)
        if not pixels or confirms(kind, lower, upper)
    ]
