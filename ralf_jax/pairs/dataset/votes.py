"""Reviewers' votes, one file for each, and what they decide."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from ralf_jax.folders import write_file
from ralf_jax.pairs.dataset.records import Record, Sample, digest
from ralf_jax.pairs.dataset.store import Dataset
from ralf_jax.sources.design_json import load_json
from ralf_jax.sources.poster import checked

REVIEWERS = 3
Verdict = Literal["kept", "dropped", "waiting"]


class Vote(BaseModel):
    reviewer: str
    correct: bool
    plausible: bool


def item_id(record: Record, sample: Sample) -> str:
    """Of a pair with its present answer, so no vote counts for words that its reviewer never saw."""
    return digest(record.key, sample.lower, sample.upper, sample.purpose)


def reviewer_name(typed: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", typed).casefold().split())


def cast(data: Dataset, item: str, vote: Vote) -> None:
    """It replaces the same reviewer's earlier vote."""
    vote = vote.model_copy(update={"reviewer": reviewer_name(vote.reviewer)})
    file = data.path / "votes" / digest(vote.reviewer) / f"{item}.json"
    write_file(file, json.dumps(vote.model_dump()).encode())


def read_votes(data: Dataset, reviewer: str | None = None) -> dict[str, list[Vote]]:
    """By item; everyone's, or one reviewer's."""
    votes, folder = defaultdict(list), "*" if reviewer is None else digest(reviewer_name(reviewer))
    for file in (data.path / "votes").glob(f"{folder}/[!.]*.json"):
        votes[file.stem].append(checked(Vote, load_json(file), str(file)))
    return votes


def verdict(sample: Sample, votes: Sequence[Vote]) -> Verdict:
    """A planted pair is known to be one, so it waits for nobody."""
    if not all(vote.correct for vote in votes):
        return "dropped"
    enough = len({vote.reviewer for vote in votes}) >= REVIEWERS
    return "kept" if enough or sample.found_by == "planting" else "waiting"
