"""Where each part of a brief can be, or which of its constraints conflict."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from ralf_jax.errors import InputError
from ralf_jax.layout.element import UNDERLAY
from ralf_jax.poster.brief.spec import Spec
from ralf_jax.poster.solve.edges import CENTRE, END, SIZE, START, ContradictionError
from ralf_jax.poster.solve.propagation import Constraint, Propagation


class Limits(NamedTuple):
    """Every layout that meets the brief lies inside these, to within 1e-6 pixels. Axis 0 is x."""

    low: Float[np.ndarray, "n 2 2"]  # [part, axis, start or end edge]
    high: Float[np.ndarray, "n 2 2"]
    centre: Float[np.ndarray, "n 2 2"]  # [part, axis, least or most]
    size: Float[np.ndarray, "n 2 2"]
    area: Float[np.ndarray, "n 2"]


def limits(spec: Spec, smallest: Sequence[tuple[float, float]], explain: bool = True) -> Limits:
    """`smallest[i]` is the least width and height of part i. Raises InputError for a contradictory brief.

    Packing boxes is NP-hard, so a brief that passes may still have no layout. One that fails has none.
    With `explain`, the error names a minimal set of constraints that conflict, which takes longer.
    """
    if not spec.parts:
        none = np.zeros((0, 2, 2))
        return Limits(none, none, none, none, np.zeros((0, 2)))

    def conflicts(constraints: list[Constraint]) -> bool:
        try:
            Propagation(spec, smallest, constraints)
        except ContradictionError:
            return True
        return False

    constraints = list(_constraints(spec, smallest))
    try:
        found = Propagation(spec, smallest, constraints)
    except ContradictionError:
        culprits = "; ".join(
            constraint.words for constraint in (_minimal(constraints, conflicts) if explain else constraints)
        )
        raise InputError(
            f"{spec.source}: contradictory on a {spec.width}x{spec.height} canvas: {culprits}"
        ) from None
    ends = np.stack([found.edges.span(START), found.edges.span(END)], axis=2)
    return Limits(ends[..., 0], ends[..., 1], found.edges.span(CENTRE), found.edges.span(SIZE), found.area)


def _minimal(kept: list[Constraint], conflicts: Callable[[list[Constraint]], bool]) -> list[Constraint]:
    """Drops constraints while the rest still conflict: in long runs first, and at last one by one."""
    run = len(kept)
    while run > 1:
        run //= 2
        for start in reversed(range(0, len(kept), run)):
            rest = kept[:start] + kept[start + run :]
            if conflicts(rest):
                kept = rest
    return kept


def _constraints(spec: Spec, smallest: Sequence[tuple[float, float]]) -> Iterator[Constraint]:
    names = [repr(part.id) for part in spec.parts]
    # With add_more, the model can add something for an underlay to hold.
    must_hold = not spec.add_more and any(part.label != UNDERLAY for part in spec.parts)
    for at, (part, name, least) in enumerate(zip(spec.parts, names, smallest, strict=True)):
        if part.box:
            yield Constraint("box", at, f"{name} box {_listed(part.box)}")
        if part.size:
            yield Constraint("size", at, f"{name} size {_listed(part.size)}")
        if part.near:
            yield Constraint("near", at, f"{name} near {_listed(part.near)}")
        if part.within:
            yield Constraint("within", at, f"{name} within {_listed(part.within)}")
        if part.aspect:
            yield Constraint("aspect", at, f"{name} keeps its image's aspect ratio, {part.aspect:.3g}:1")
        if max(least) > 1:
            yield Constraint("text", at, f"the text of {name} needs {least[0]:.4g}x{least[1]:.4g} pixels")
        if part.covers is not None:
            yield Constraint("covers", at, f"{names[part.covers]} has an underlay")
        elif must_hold and part.label == UNDERLAY and not part.box and not part.near:
            yield Constraint("holds", at, f"the underlay {name} needs an element of its own to hold")
    for at, (subject, kind, other, _) in enumerate(spec.relations):
        yield Constraint("relation", at, f"{names[subject]} {kind} {names[other]}")
    for at, (subject, region) in enumerate(spec.regions):
        yield Constraint("region", at, f"{names[subject]} in {region}")
    for at, box in enumerate(spec.avoid):
        yield Constraint("avoid", at, f"avoid {_listed(box)}")
    if any(spec.margin):
        sides = f"{spec.margin[0]:g}" if len(set(spec.margin)) == 1 else _listed(spec.margin)
        yield Constraint("margin", 0, f"margin {sides}")
    yield Constraint("apart", 0, "elements may not overlap")


def _listed(lengths: Sequence[float]) -> str:
    return f"[{', '.join(f'{length:g}' for length in lengths)}]"
