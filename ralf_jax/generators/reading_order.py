"""The paper's top-to-bottom order, for elements that have not been placed yet."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from ralf_jax.layout.conditions import UNKNOWN, Condition
from ralf_jax.layout.element import LOGO, TEXT, UNDERLAY
from ralf_jax.layout.relations import ABOVE, BELOW, COVERS, REGIONS


def reading_order(names: Sequence[str], condition: Condition) -> list[int]:
    """By what the condition says of heights; failing that, logos and then the rest as they are listed.

    An underlay starts above what it holds, so it comes just before that.
    """
    tops, leads = _tops(names, condition), _leading_underlays(names, condition)
    above = condition.relations[..., ABOVE] | condition.relations[..., BELOW].T
    waiting = sorted(set(range(len(names))) - set(leads.values()), key=lambda at: (tops[at], at))
    order: list[int] = []
    while waiting:
        first = next((at for at in waiting if not above[waiting, at].any()), waiting[0])
        waiting.remove(first)
        order += [leads[first], first] if first in leads else [first]
    return order


def _tops(names: Sequence[str], condition: Condition) -> Float[np.ndarray, " n"]:
    count = len(names)
    ranks = np.argsort(sorted(range(count), key=lambda at: names[at] != LOGO))
    tops, regions = (ranks + 0.5) / max(count, 1), condition.regions[:count]
    tops[[name == UNDERLAY for name in names]] = 1  # one that leads nothing has to hold what is in place
    tops = np.where(regions == UNKNOWN, tops, (regions + tops) / len(REGIONS))
    boxes = np.where(condition.has_box[:, None], condition.boxes, condition.rough)[:count]
    return np.where((condition.has_box | condition.has_rough)[:count], boxes[:, 1] - boxes[:, 3] / 2, tops)


def _leading_underlays(names: Sequence[str], condition: Condition) -> dict[int, int]:
    """The underlay of each element that has one. Those that name no element take the last free texts."""
    covers, placed = condition.relations[..., COVERS], condition.has_box | condition.has_rough
    leads = {int(held): int(underlay) for underlay, held in np.argwhere(covers)}
    bound = placed | covers.any(0) | covers.any(1)
    loose = [at for at, name in enumerate(names) if name == UNDERLAY and not bound[at]]
    free = [at for at, name in enumerate(names) if name != UNDERLAY and not bound[at]]
    free.sort(key=lambda at: (names[at] != TEXT, -at))
    return leads | dict(zip(free, loose, strict=False))
