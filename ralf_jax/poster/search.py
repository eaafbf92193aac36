"""Samples on the best framings until there are enough layouts that meet the brief."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle, islice
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float

from ralf_jax.decoding.sampler import Sampling
from ralf_jax.errors import InputError
from ralf_jax.generators.model import Model
from ralf_jax.layout.conditions import UNKNOWN
from ralf_jax.layout.element import Element
from ralf_jax.layout.layouts import EMPTY, stack
from ralf_jax.layout.tokens import BINS
from ralf_jax.models.inputs import Inputs
from ralf_jax.poster.candidate import Candidate
from ralf_jax.poster.check import violations
from ralf_jax.poster.drafts import Draft
from ralf_jax.poster.framing.percepts import avoiding, framed, mirrored
from ralf_jax.poster.plan import Level, Plan
from ralf_jax.poster.polish import set_loose_texts, snapped
from ralf_jax.poster.scoring.scorer import Scorer
from ralf_jax.poster.slots import Slots
from ralf_jax.poster.solve.problem import Problem, named
from ralf_jax.vision.perception import image_inputs

ROUND = 32  # candidates to a call, always, so that the sampler is compiled once
_FRAMINGS = 4  # that share a round
_SPARE_ROUNDS = 24
_SHRINKING = 1, 0.7, 0.45  # of the room that blocks may take, where other elements need the rest
# Tried in turn while few samples meet the brief: less faith in the model, and smaller boxes.
_ATTEMPTS = (
    Sampling(0.7, BINS, 0.05, 0.0),
    Sampling(1.0, BINS, 0.01, 0.0),
    Sampling(1.2, BINS, 0.0, 2.0),
    Sampling(2.0, BINS, 0.0, 6.0),
    Sampling(4.0, BINS, 0.0, 16.0),
    Sampling(12.0, BINS, 0.0, 50.0),
)


class _Trial(NamedTuple):
    slots: Slots
    problem: Problem
    inputs: Inputs


class Search:
    def __init__(
        self,
        model: Model,
        scorer: Scorer,
        neighbours: tuple[Float[np.ndarray, "k width"], Bool[np.ndarray, " k"]],
        seed: int,
        snap: bool,
    ) -> None:
        self._model, self._scorer, self._neighbours, self._seed, self._snap = (
            model,
            scorer,
            neighbours,
            seed,
            snap,
        )
        # A backbone that reads pixels is too slow to run for several framings at once.
        self._framings = _FRAMINGS if model.config.image == "patches" else 1

    def __call__(self, draft: Draft, wanted: int, least: int, framings: int) -> list[Candidate]:
        """Up to `wanted` valid samples on up to so many framings. It tries hard for `least`."""
        for plan in draft.plans(self._model.config.slots):
            for trials, rounds in self._settings(plan, draft, framings):
                if found := self._sampled(trials, rounds, wanted, least):
                    return [each._replace(left_out=draft.left_out) for each in found]
        return []

    def _settings(self, plan: Plan, draft: Draft, count: int) -> Iterator[tuple[list[_Trial], int]]:
        """Framings with ever more freedom, and how many rounds each may take beyond those asked for."""
        if plan.level == Level.LOOSE:
            trials = self._trials(plan, 1, count)
            if any(part.within for trial in trials for part in trial.slots.spec.parts):
                yield trials, 3
            yield self._trials(plan, 1, count, confined=False), _SPARE_ROUNDS
            return
        for share in _SHRINKING:
            yield (
                self._trials(plan, share, max(count, 1 if share == 1 else self._framings)),
                1 if draft.is_constrained else 4,
            )

    def _trials(self, plan: Plan, share: float, count: int, confined: bool = True) -> list[_Trial]:
        model, view, trials = self._model, self._scorer.view, []
        for framing in islice(self._scorer.framings(plan, share), 4 * self._framings + count):
            slots = Slots(plan, framing, model.config.slots, confined)
            try:
                problem = Problem(slots.spec, model, slots.reading_order, slots.gap)
            except InputError:  # the brief cannot be met on this framing
                continue
            if cause := model.trained_on.refusal(problem.condition):
                raise InputError(f"{plan.spec.source}: {cause}")
            has_room = confined and (plan.groups or view.is_sized)
            percept = framed(
                view.percept, framing.placement, view.size, framing.division.rooms if has_room else ()
            )
            percept = avoiding(mirrored(percept) if plan.rtl else percept, slots.spec.avoid, view.size)
            images = image_inputs(percept, model.config.image)
            trials.append(_Trial(slots, problem, Inputs(images, *self._neighbours, problem.condition)))
            if len(trials) == count:
                break
        return trials

    def _sampled(self, trials: Sequence[_Trial], spare: int, wanted: int, least: int) -> list[Candidate]:
        found: list[Candidate] = []
        if (
            trials
            and all(part.box for part in trials[0].slots.spec.parts)
            and not trials[0].slots.spec.add_more
        ):
            pins = (
                [Element(p.id, p.label, p.box, p.content) for p in trial.slots.spec.parts if p.box]
                for trial in trials
            )
            return list(
                filter(
                    None, (self._candidate(trial, each, 0) for trial, each in zip(trials, pins, strict=True))
                )
            )
        attempt, upcoming = 0, cycle(trials)
        for turn in range(-(-wanted // ROUND) + spare if trials else 0):
            batch, before = list(islice(upcoming, self._framings)), len(found)
            found += islice(self._round(batch, turn, attempt), wanted - before)
            if len(found) >= least and (turn + 1) * ROUND >= wanted:
                break
            if len(found) - before < 2:  # the last few attempts take turns
                attempt = attempt + 1 if attempt + 1 < len(_ATTEMPTS) else 2
        return found

    def _round(self, trials: Sequence[_Trial], turn: int, attempt: int) -> Iterator[Candidate]:
        rules = stack([trial.problem.rules(comfortable=attempt == 0) for trial in trials])
        shape = len(trials), ROUND // len(trials)
        keys = jax.random.split(jax.random.fold_in(jax.random.key(self._seed), turn), shape)
        samples = self._model.sample(
            stack([trial.inputs for trial in trials]), rules, keys, _ATTEMPTS[attempt]
        )
        seen: dict[tuple[int, bytes], Candidate | None] = {}
        for index, row in np.ndindex(shape[::-1]):
            trial, labels, boxes = trials[row], samples.labels[row, index], samples.boxes[row, index]
            # A generator that decodes without masks may ignore the labels, or place nothing.
            asked = trial.problem.condition.labels
            if (
                samples.valid[row, index]
                and ((labels == asked) | (asked == UNKNOWN)).all()
                and labels[0] != EMPTY
            ):
                key = id(trial), boxes.tobytes()
                if key not in seen:
                    placed = trial.problem.elements(labels, boxes)
                    seen[key] = self._candidate(trial, placed, float(samples.likelihood[row, index]))
                if candidate := seen[key]:
                    yield candidate

    def _candidate(self, trial: _Trial, placed: list[Element], likelihood: float) -> Candidate | None:
        slots, plan = trial.slots, trial.slots.plan
        if violations(trial.problem.spec, placed):
            return None
        if self._snap:
            lines = [*slots.rooms, slots.flipped(plan.area)] if plan.groups else []
            placed = snapped(trial.problem.spec, placed, lines, slots.gap)
        elements, aligns = slots.pour(placed)
        elements = named(elements)
        with suppress(InputError):  # a text that its box cannot hold
            if any(part.member for part in slots.spec.parts) or len(slots.loose) < len(plan.loose):
                elements = set_loose_texts(plan, elements, self._snap)
            if not violations(plan.spec, elements):
                return Candidate(elements, likelihood, slots, placed, aligns)
        return None
