"""The scorer over a sample of photos: each arrangement is judged with every photo in its frame."""

from collections.abc import Iterator, Sequence
from copy import copy

import numpy as np

from ralf_jax.layout.element import Box
from ralf_jax.poster.candidate import Candidate
from ralf_jax.poster.framing.divisions import Division
from ralf_jax.poster.framing.options import Framing
from ralf_jax.poster.offers import offered
from ralf_jax.poster.plan import Plan
from ralf_jax.poster.scoring.cut_faults import Faults
from ralf_jax.poster.scoring.scorer import Scorer, cost
from ralf_jax.poster.slots import Slots
from ralf_jax.poster.template.frames import costs_of, emphasised, options
from ralf_jax.poster.template.insets import insets
from ralf_jax.poster.view import View

_WIDE_SUBJECT = 0.85  # a quantile of the sample
_PANEL = 0.12, 0.38, 0.62, 0.88  # likewise, of the photos that judge everything; the rest judge only the best
_SHORTLIST = 12  # frames
_BARE_FRAME = 2  # how much more it matters that photos fill a frame, while another can still be chosen
_SAME_FRAME = 0.8  # of the larger's area, that two frames share


class Jury(Scorer):
    """It stands in for the scorer of the photo that the model sees. Each fault is a mean over photos."""

    def __init__(self, scorer: Scorer, views: Sequence[View], taken: Sequence[Box] = ()) -> None:
        """The frames that are `taken` by other looks are passed over where there are others."""
        super().__init__(scorer.view, scorer._precedent, scorer._is_own)
        self._members = [scorer.on(view) for view in sorted(views, key=lambda view: view.subject.narrowest)]
        self._panel, self._taken = list(dict.fromkeys(map(self._member, _PANEL))), taken
        self._fitted: dict[tuple[int, Box, Box], Framing] = {}
        self._moved: dict[tuple[Scorer, Slots], Slots] = {}
        self._spares: dict[tuple[Plan, float], list[Division]] = {}

    def framings(self, plan: Plan, share: float = 1) -> Iterator[Framing]:
        """A brief's constraints may rule out the whole shortlist."""
        yield from super().framings(plan, share)
        yield from self._fit(self.view, self._spares[plan, share])

    def offers(self, plan: Plan, share: float) -> tuple[list[Framing], Faults]:
        """The shortlist, as the whole sample judges it."""
        if (plan, share) not in self._offers:
            found = self._divisions(plan, share)
            if len(found) > _SHORTLIST:
                costs = cost(self._promise(self._panel, plan, found))
                found = [found[at] for at in np.argsort(costs, kind="stable")]
            found, self._spares[plan, share] = found[:_SHORTLIST], found[_SHORTLIST:]
            self._offers[plan, share] = self._fit(self.view, found), self._promise(self._members, plan, found)
        return self._offers[plan, share]

    def faults(self, candidates: Sequence[Candidate]) -> Faults:
        """As the panel judges them."""
        return _mean([self._faults(member, candidates) for member in self._panel])

    def finalists(self, candidates: Sequence[Candidate]) -> list[tuple[float, Candidate]]:
        """Best first, with their costs over the whole sample."""
        kinds: dict[object, Candidate] = {}
        for at in np.argsort(cost(self.faults(candidates)), kind="stable"):
            # Those that differ only by a few pixels would all fare alike.
            kinds.setdefault((candidates[at].slots, *candidates[at].aligns), candidates[at])
        best = list(kinds.values())[:_SHORTLIST]
        best.sort(key=lambda each: len(each.slots.plan.apart))  # those of one plan are judged together
        costs = cost(_mean([self._faults(member, best) for member in self._members]))
        return sorted(zip(costs.tolist(), best, strict=True), key=lambda each: each[0])

    def _member(self, quantile: float) -> Scorer:
        """By the width of their subjects."""
        return self._members[round(quantile * (len(self._members) - 1))]

    def _promise(self, members: Sequence[Scorer], plan: Plan, divisions: Sequence[Division]) -> Faults:
        return _mean([each.promise(plan, self._fit(each.view, divisions)) for each in members if divisions])

    def _faults(self, member: Scorer, candidates: Sequence[Candidate]) -> Faults:
        """With its photo in their frames."""
        new = list(dict.fromkeys(e.slots for e in candidates if (member, e.slots) not in self._moved))
        framings = self._fit(member.view, [slots.framing.division for slots in new])
        for slots, framing in zip(new, framings, strict=True):
            self._moved[member, slots] = moved = copy(slots)
            moved.framing = framing
        return member.faults([each._replace(slots=self._moved[member, each.slots]) for each in candidates])

    def _divisions(self, plan: Plan, share: float) -> list[Division]:
        # Beside the frames for a usual subject, those that hold nearly every one.
        views = self.view, self._member(_WIDE_SUBJECT).view
        offers = (self._framed(each) for view in views for each in offered(view, plan, share))
        found = list({(e.packing.scale, e.packing.rooms, e.rooms, e.window): e for e in offers}.values())
        if self.view.fit.photo:
            return found
        # A room that was made level with one photo's inset suits no other.
        found = [e for e in found if not e.is_column or e.rooms[0].height >= e.area.height] or found
        found += insets(found, plan.size.height)
        return [each for each in found if not self._is_taken(each.window)] or found

    def _framed(self, framing: Framing) -> Division:
        """With its frame as its window: the whole canvas, unless the photo lies beside a panel."""
        placement, division, _ = framing
        if self.view.fit.photo:
            return division._replace(window=placement.window)
        if placement.has_panel:
            return division
        return division._replace(window=Box(0, 0, *self.view.size[:2]))

    def _fit(self, view: View, divisions: Sequence[Division]) -> list[Framing]:
        """For each frame, the photo's best way to meet it."""
        keys = [(id(view), each.window, each.stage) for each in divisions]
        new = {
            key: options(view, each)
            for key, each in zip(keys, divisions, strict=True)
            if key not in self._fitted
        }
        if new:
            costs = costs_of(view, [each for found in new.values() for each in found])
            ends = np.cumsum([len(found) for found in new.values()])
            for (key, found), own in zip(new.items(), np.split(costs, ends), strict=False):
                self._fitted[key] = found[int(own.argmin())]
        return [
            Framing(own.placement._replace(room=Box.around(each.rooms)), each, own.stage)
            for own, each in zip(map(self._fitted.__getitem__, keys), divisions, strict=True)
        ]

    def _is_taken(self, frame: Box) -> bool:
        return any(
            frame.overlap(each).area > _SAME_FRAME * max(frame.area, each.area) for each in self._taken
        )


def _mean(faults: Sequence[Faults]) -> Faults:
    """Some faults are only of some photos, such as a portrait's."""
    names = dict.fromkeys(name for each in faults for name in each)
    sums = {name: np.sum([each[name] for each in faults if name in each], 0) for name in names}
    means = emphasised({name: total / len(faults) for name, total in sums.items()})
    return means | {name: _BARE_FRAME * means[name] for name in means.keys() & {"inset"}}
