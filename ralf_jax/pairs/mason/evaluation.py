"""Scores the baselines and any models on the same questions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from ralf_jax.errors import InputError
from ralf_jax.pairs.chat.cache import ask
from ralf_jax.pairs.chat.messages import Chat, Failure
from ralf_jax.pairs.dataset.questions import Question
from ralf_jax.pairs.dataset.store import Dataset
from ralf_jax.pairs.mason import scores
from ralf_jax.pairs.mason.answerer import Answerer
from ralf_jax.pairs.mason.baselines import BASELINES
from ralf_jax.pairs.mason.prompts import Answer


def evaluate(
    data: Dataset, questions: Sequence[Question], models: Sequence[Answerer] = (), judge: Chat | None = None
) -> dict[str, Any]:
    """Replies are cached in the data set, so a stopped run resumes."""
    for model in models:
        if model.adapter and (seen := set(model.adapter.designs) & {each.key for each in questions}):
            raise InputError(
                f"{model.name}: was trained on {len(seen)} of the designs that it would be scored on"
            )
    hits = np.array(
        [_baseline_hits(data, each) for each in tqdm(questions, "Baselines", leave=False, disable=None)]
    )
    rows = [
        {"name": name, **scores.accuracy(questions, column.tolist())}
        for name, column in zip(BASELINES, hits.T, strict=True)
    ]
    # What a reason scores with no understanding. A judge that marks these as high as a model's is of no use.
    others = [each.purpose for each in (*questions[1:], questions[0])]
    control = {"name": "another pair's", **_reasons(data, questions, others, judge)} if models else None
    return {
        "control": control,
        "counts": {
            "types": Counter(each.type for each in questions),
            "sources": Counter(each.source for each in questions),
        },
        "questions": [each._asdict() for each in questions],
        "rows": rows + [_row(data, questions, model, judge) for model in models],
    }


def _baseline_hits(data: Dataset, question: Question) -> list[float]:
    design = data.design(question.key)
    picks = (pick(design, design.by_id[question.query]) for pick in BASELINES.values())
    return [sum(layer.id in question.accepted for layer in tied) / max(1, len(tied)) for tied in picks]


def _row(data: Dataset, questions: Sequence[Question], model: Answerer, judge: Chat | None) -> dict[str, Any]:
    answers = list(tqdm(_answers(data, questions, model), model.name, len(questions), leave=False))
    failures = [each for each in answers if isinstance(each, Failure)]
    if passing := [each.cause for each in failures if each.passing]:
        # Counting them as wrong would blame the model for its server.
        raise InputError(f"{model.name}: {len(passing)} questions got no answer ({passing[0]}); run it again")
    if len(failures) == len(answers):
        raise InputError(f"{model.name}: answered no question: {failures[0].cause}")
    given = [each if isinstance(each, Answer) else Answer(None, "") for each in answers]
    hits = [float(answer.partner in each.accepted) for answer, each in zip(given, questions, strict=True)]
    row = {"name": model.name, "model": model.chat.name, **scores.accuracy(questions, hits)}
    row["unanswered"] = [each.cause for each in failures]
    if model.adapter:
        seen = {*model.adapter.types}, {*model.adapter.sources}
        row["held_out"] = {
            "types": sorted(row["types"].keys() - seen[0]),
            "sources": sorted(row["sources"].keys() - seen[1]),
        }
    row |= _reasons(data, questions, [answer.reason for answer in given], judge)
    return row | {"answers": [answer._asdict() for answer in given]}


def _reasons(
    data: Dataset, questions: Sequence[Question], reasons: Sequence[str], judge: Chat | None
) -> dict[str, Any]:
    marks = {"judge": scores.judged(questions, reasons, judge, data.replies)} if judge else {}
    return {**scores.overlap(questions, reasons), **marks}


def _answers(data: Dataset, questions: Sequence[Question], model: Answerer) -> Iterator[Answer | Failure]:
    for start in range(0, len(questions), model.chat.batch):
        batch = questions[start : start + model.chat.batch]
        prompts = [model.prompts(data.design(question.key)) for question in batch]
        requests = [each.question(question.query) for each, question in zip(prompts, batch, strict=True)]
        # A reply that names no layer is a wrong answer, and gets no second try.
        replies = ask(model.chat, requests, lambda reply: reply or None, data.replies)
        for each, reply in zip(prompts, replies, strict=True):
            yield reply if isinstance(reply, Failure) else each.parse(reply)
