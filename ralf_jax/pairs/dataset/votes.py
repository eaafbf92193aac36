"""Reviewers' votes, each in a file of its own, and what they decide."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from time import time as now
from typing import Literal

from pydantic import BaseModel, Field

from ralf_jax.files.documents import checked, read_json
from ralf_jax.files.folders import write_file
from ralf_jax.pairs.dataset.records import NAME, DesignRecord, Sample
from ralf_jax.pairs.dataset.store import Dataset
from ralf_jax.pairs.hashing import digest

REVIEWERS = 3
Verdict = Literal["kept", "dropped", "waiting"]


class Vote(BaseModel):
    reviewer: str
    correct: bool
    plausible: bool
    answer: str | None = None  # the words that `plausible` is about; `correct` is about the pair
    time: float = Field(default_factory=now)


def item_id(record: DesignRecord, sample: Sample) -> str:
    return digest(record.key, sample.lower, sample.upper)


def reviewer_name(typed: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", typed).casefold().split())


def cast(data: Dataset, item: str, vote: Vote) -> None:
    """It replaces the same reviewer's earlier vote."""
    vote = vote.model_copy(update={"reviewer": reviewer_name(vote.reviewer)})
    file = data.path / "votes" / digest(vote.reviewer) / f"{item}.json"
    write_file(file, json.dumps(vote.model_dump()).encode())


def read_votes(data: Dataset, reviewer: str | None = None) -> dict[str, list[Vote]]:
    """By item, each reviewer's last; or only one reviewer's. Folders from elsewhere may lie at any depth."""
    files = (data.path / "votes").rglob(f"{NAME}.json")
    found = [(file.stem, checked(Vote, read_json(file, "vote"), str(file))) for file in files]
    last = {(item, vote.reviewer): vote for item, vote in sorted(found, key=lambda each: each[1].time)}
    votes = defaultdict(list)
    for (item, name), vote in last.items():
        if reviewer is None or name == reviewer_name(reviewer):
            votes[item].append(vote)
    return votes


def verdict(sample: Sample, votes: Sequence[Vote]) -> Verdict:
    """A planted pair is known to be one, so it waits for nobody."""
    if not all(vote.correct for vote in votes):
        return "dropped"
    enough = len({vote.reviewer for vote in votes}) >= REVIEWERS
    return "kept" if enough or sample.found_by == "planting" else "waiting"
