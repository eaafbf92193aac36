"""The words of a sample of rows: one brief that stands for them, and how well they fit a template."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from ralf_jax.errors import InputError
from ralf_jax.layout.element import Box
from ralf_jax.poster.brief import Brief, BriefElement
from ralf_jax.poster.designer import Designer
from ralf_jax.poster.drafts import Draft, spec_at, styles_for
from ralf_jax.poster.framing.divisions import usable_area
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.framing.voids import void
from ralf_jax.poster.scoring.framing_faults import emptiness
from ralf_jax.poster.scoring.scorer import cost
from ralf_jax.poster.template import Template
from ralf_jax.poster.template.frames import emphasised
from ralf_jax.poster.template.pouring import Filling, fill
from ralf_jax.typeset.packing import STRIP
from ralf_jax.typeset.roles import reads_leftwards
from ralf_jax.typeset.style import Style

_TRIED = 24  # briefs that are poured into each rival
_OWN_LAYOUT, _FLAGGED = 8.0, 4.0  # the costs of such rows
_SHRUNK = 3.0  # the weight of any other's shrinking and line breaks
_LOGO_BESIDE = 1.5  # the cost of a logo beside the words, which are level with it in few rows
_TWO_LINES, _ONE_LINE = "Day\nby day", 4.0  # a short headline, and the cost of having no room for it
_TIGHT = 0.75  # of its type size: a row that keeps less is a misfit


def standing_for(briefs: Sequence[Brief], quantile: float, rtl: bool) -> Brief:
    """With every element of those that read this way, each with words of this quantile of length."""
    briefs = [each for each in briefs if reads_leftwards(each.contents) == rtl] or briefs
    fullest = max(briefs, key=lambda brief: sum(1 for each in brief.elements if not each.omit))
    versions: dict[str | None, list[BriefElement]] = {}
    for brief in briefs:
        for each in (each for each in brief.elements if not each.omit):
            language = {"lang": each.lang or brief.lang, "direction": brief.direction_of(each)}
            versions.setdefault(each.id, []).append(each.model_copy(update=language if each.text else {}))
    order = {each.id: at for brief in (*briefs, fullest) for at, each in enumerate(brief.elements)}
    chosen = tuple(
        sorted(versions[name], key=_length)[round(quantile * (len(versions[name]) - 1))]
        for name in sorted(versions, key=order.__getitem__)
    )
    return fullest.model_copy(update={"elements": chosen, "lang": None, "direction": None})


def on_two_lines(brief: Brief) -> Brief:
    """With its headline broken at the middle word, so that a layout of it has room for that."""

    def broken(text: str) -> str:
        words = text.split(" ")
        middle = len(words) // 2
        return (
            text if "\n" in text or not middle else f"{' '.join(words[:middle])}\n{' '.join(words[middle:])}"
        )

    return _reworded(brief, broken)


def plainly_fits(designer: Designer, brief: Brief, size: Size, style: Style | None = None) -> bool:
    """Whether all of it flows into the canvas in the smallest type. Most rows need no slower test."""
    model = designer.model
    draft = Draft(spec_at(brief, size, model.labels), style or styles_for(brief, 0, 1)[0], size, (), True)
    with suppress(InputError):
        plan = draft.grouped
        is_plain = not draft.is_constrained and len(plan.groups) <= model.config.slots
        return is_plain and plan.packer.column(plan.scales[-1:], *plan.area[2:]) is not None
    return False


def suitability(
    template: Template, briefs: Sequence[Brief], size: Size, labels: Sequence[str], most: float = math.inf
) -> tuple[float, float]:
    """The mean cost of these words in it, and the share that are plainly too long. The longest is tried.

    The cost is infinite as soon as it is sure to pass `most`.
    """
    longest_first = sorted(briefs, key=lambda each: -sum(map(_length, each.elements)))
    tried, costs, misfits = longest_first[:: math.ceil(len(briefs) / _TRIED)], [], []
    for brief in tried:
        with suppress(InputError):  # such a row fails in any template
            filling = fill(template, brief, size, labels)
            costs.append(_cost(filling, template, size) if filling else _OWN_LAYOUT)
            misfits.append(not filling or bool(filling.left_out) or filling.wording.share < _TIGHT)
        if sum(costs) > most * len(tried):
            return math.inf, 1
    if not costs:
        return 0, 0
    if not _holds_two_lines(template, tried[-1], size, labels):
        return float(np.mean(costs)) + _ONE_LINE, 1
    return float(np.mean(costs)), np.count_nonzero(misfits) / len(misfits)


def _holds_two_lines(template: Template, brief: Brief, size: Size, labels: Sequence[str]) -> bool:
    """Of headline. Later rows may be longer, and other scripts taller."""
    with suppress(InputError):
        filling = fill(template, _reworded(brief, lambda _: _TWO_LINES), size, labels)
        return bool(filling and filling.wording.share >= _TIGHT)
    return False


def _reworded(brief: Brief, headline: Callable[[str], str]) -> Brief:
    elements = tuple(
        each.model_copy(update={"text": headline(each.text)})
        if each.role == "headline" and each.text
        else each
        for each in brief.elements
    )
    return brief.model_copy(update={"elements": elements})


def _cost(filling: Filling, template: Template, size: Size) -> float:
    arrangement, spec, words, left_out = filling
    own = _FLAGGED if left_out or words.shrunk else min(_SHRUNK * words.cost, _FLAGGED)
    area = usable_area(size, template.style, spec.inside)
    # The room that suits the longest words may gape round the usual ones.
    shown = [Box(*(arrangement.stage or arrangement.frame)), *(each.box for each in words.elements)]
    own += float(cost(emphasised({"void": np.array([emptiness(void(shown, area))])}))[0])
    logos = [each.box for each in words.elements if each.content.role == "logo"]
    room = Box(*arrangement.areas[0].box) if arrangement.areas else Box(0, 0, 0, 0)
    is_beside = any(box.top < room.bottom and room.top < box.bottom and box.gap(room) > 0 for box in logos)
    return own + (_LOGO_BESIDE if is_beside and area.width < STRIP * area.height else 0)


def _length(element: BriefElement) -> int:
    """Roughly, in letters. A Chinese or Japanese one is as wide as two."""
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in element.text or "")
