"""Finds the compositional pairs of a design."""

from ralf_jax.errors import InputError
from ralf_jax.pairs.evidence import confirms
from ralf_jax.pairs.rules import Pair, candidates, close_candidates
from ralf_jax.sources.layers import LayeredDesign

MAX_PAIRS = 1000  # in one design; the bare rules pair every two tiles of a mosaic


def mine(
    design: LayeredDesign, pixels: bool = True, filters: bool = True, layer: str | None = None
) -> list[Pair]:
    """What the paper's rules propose and, with `pixels`, the pixels confirm; with `layer`, only its own."""
    return [
        Pair(kind, lower.id, upper.id)
        for kind, lower, upper in candidates(design, filters)
        if layer in (None, lower.id, upper.id) and (not pixels or confirms(kind, lower, upper))
    ]


def pairs_of(design: LayeredDesign, layer: str) -> list[Pair]:
    """Of a layer that the user has chosen, however small or faint it is, and however close its shadow."""
    return mine(design, filters=False, layer=layer) + [
        Pair("overlaying", lower.id, upper.id)
        for lower, upper in close_candidates(design)
        if layer in (lower.id, upper.id) and confirms("overlaying", lower, upper)
    ]


def check_count(pairs: list[Pair]) -> list[Pair]:
    if len(pairs) > MAX_PAIRS:
        raise InputError(f"layers: they make {len(pairs)} pairs; the limit is {MAX_PAIRS}")
    return pairs
