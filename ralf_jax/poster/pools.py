"""Gathers a pool of candidates in each of a few styles, or says why there is none."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

import jax
import numpy as np

from ralf_jax.errors import InputError
from ralf_jax.poster.brief import Brief
from ralf_jax.poster.candidate import Candidate
from ralf_jax.poster.drafts import Draft, drafts, styles_for
from ralf_jax.poster.scoring.scorer import cost
from ralf_jax.poster.search import ROUND, Effort, Search
from ralf_jax.typeset.style import Style

_SAMPLES_PER_FRAMING, _MOST_FRAMINGS = 8, 12
_OF_A_BADGE, _MISPLACED = ("touching", "stray badge", "badge by a head"), 0.6
_STYLES_AT_ONCE = 2  # one's words are set while the model samples for the other
_LEAST_SHARE = 0.25  # of a round: with fewer valid samples than this, the search goes on


def gather(search: Search, brief: Brief, n: int, candidates: int) -> list[Candidate]:
    """In up to `n` styles. A style in which the words do not fit is passed over."""
    styles, device = styles_for(brief, search.seed, n), jax.config.values["jax_default_device"]
    effort = _effort(math.ceil(n / min(n, len(styles))), candidates)

    def attempt(style: Style) -> list[Candidate] | InputError:
        with jax.default_device(device):  # a new thread would forget it
            return _in_style(search, brief, style, effort)

    pools: list[list[Candidate]] = []
    faults = []
    threads = ThreadPoolExecutor(_STYLES_AT_ONCE)
    try:
        for found in chain(threads.map(attempt, styles[:n]), map(attempt, styles[n:])):
            if isinstance(found, InputError):
                faults.append(found)
            elif found:
                pools.append(found)
            elif not pools:  # such a search is long, and another style would hardly help
                raise InputError(
                    f"{brief.source}: the search found no layout that meets this brief on a "
                    f"{search.scorer.view.size} canvas, though it is not plainly contradictory; loosen it, "
                    "or try another seed"
                )
            if len(pools) == n:
                break
    finally:
        threads.shutdown(cancel_futures=True)
    if not pools:
        raise faults[0]
    return [candidate for pool in pools for candidate in pool]


def _in_style(search: Search, brief: Brief, style: Style, effort: Effort) -> list[Candidate] | InputError:
    """The error if the words do not fit, and nothing if no sample met the brief's constraints."""
    model = search.model
    try:
        found = drafts(brief, style, search.scorer.view.size, model.labels, model.config.slots)
    except InputError as error:
        return error
    if pool := next(
        filter(None, (_pool(search, draft, effort) for draft in _worth_trying(search, found))), None
    ):
        return pool
    return [] if found[-1].is_constrained else InputError(found[-1].no_room)


def _pool(search: Search, draft: Draft, effort: Effort) -> list[Candidate]:
    """Where the best has its badge hard by the subject, there are also some with the badge in the words."""
    pool = search(draft, effort)
    if pool and pool[0].slots.plan.apart:
        faults = search.scorer.faults(pool)
        best = cost(faults).argmin()
        if sum(faults[name][best] for name in _OF_A_BADGE) > _MISPLACED:
            return pool + search(replace(draft, badge_apart=False), effort)
    return pool


def _worth_trying(search: Search, found: Sequence[Draft]) -> Sequence[Draft]:
    """Where this photo leaves a draft only tiny type, or crams a small ad, a shorter one may promise more."""
    totals = []
    for draft in found:
        if draft.is_constrained or len(found) == 1 or not draft.grouped.packings:
            break
        framings, faults = search.scorer.offers(draft.grouped, 1)
        if not framings:
            break
        costs = cost(faults | {"left out": np.full(len(framings), len(draft.left_out))})
        totals.append(costs.min())
        best, scale = costs.argmin(), draft.grouped.scales[0]
        is_crammed = scale.small == scale.legible and faults["many lines"][best]
        if not (faults["tiny type"][best] or is_crammed):
            break
    return found[totals.index(min(totals)) :] if totals else found


def _effort(layouts: int, candidates: int) -> Effort:
    """For one style, which is to give so many layouts."""
    return Effort(
        wanted=max(layouts, candidates),
        least=max(layouts, int(_LEAST_SHARE * min(candidates, ROUND))),
        framings=min(math.ceil(candidates / _SAMPLES_PER_FRAMING), _MOST_FRAMINGS),
    )
