"""A model labels the pairs in the paper's three stages, and describes layers for grounding questions."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from PIL import Image
from tqdm import tqdm

from ralf_jax.pairs.chat.cache import ask
from ralf_jax.pairs.chat.messages import Chat, Failure, Request
from ralf_jax.pairs.config import PromptStyle
from ralf_jax.pairs.dataset import prompts
from ralf_jax.pairs.dataset.records import Annotation, DesignRecord, Grounding, Sample
from ralf_jax.pairs.dataset.store import LONGEST, Dataset
from ralf_jax.pairs.dataset.votes import item_id, read_votes
from ralf_jax.pairs.hashing import dice
from ralf_jax.pairs.metadata import Metadata
from ralf_jax.pairs.pictures import alone
from ralf_jax.sources.drawing import render

GROUNDED = 0.2  # of a design's layers
Asked = TypeVar("Asked")
Parsed = TypeVar("Parsed")


def annotate_pairs(
    data: Dataset, chat: Chat, style: PromptStyle = "compact", limit: int | None = None, again: bool = False
) -> Counter[str]:
    """Those with no annotation or, with `again`, another model's. Counts the outcomes."""
    votes, counts = read_votes(data), Counter[str]()
    jobs = [
        (record, sample)
        for record in data.records()
        for sample in record.pairs
        if not sample.annotation or (again and sample.annotation.labelled_by != chat.name)
        if not (sample.purpose and votes[item_id(record, sample)])  # an answer that was reviewed stays
    ]
    jobs.sort(key=lambda job: job[1].failure is not None)
    for batch in _batches(jobs[:limit], chat.batch, "Pairs"):
        for (record, sample), result in zip(batch, _three_stages(data, chat, style, batch), strict=True):
            with data.edit(record.key) as stored:
                own = next(each for each in stored.pairs if each.pair == sample.pair)
                if isinstance(result, Failure):
                    own.failure = result.cause
                else:
                    own.annotation, own.failure = result, None
            counts["failed" if own.failure else own.state] += 1
    return counts


def annotate_layers(data: Dataset, chat: Chat, designs: int = 1000) -> Counter[str]:
    """A fifth of the layers of that many training designs. Counts what is described and what failed."""
    records, counts = [record for record in data.records() if record.split == "train"], Counter[str]()
    records.sort(key=lambda record: not record.grounding)  # so that a grown data set keeps its choice
    jobs = [(record, index) for record in records[:designs] for index in _unanswered(record)]
    for batch in _batches(jobs, chat.batch, "Layers"):
        layers = [data.design(record.key).shown[index] for record, index in batch]
        requests = [prompts.description(layer, alone(layer, LONGEST)) for layer in layers]
        replies = ask(chat, requests, partial(prompts.sentences, prompts.DESCRIPTION), data.replies)
        for (record, index), layer, reply in zip(batch, layers, replies, strict=True):
            outcome = {"failure": reply.cause} if isinstance(reply, Failure) else {"description": reply}
            with data.edit(record.key) as stored:
                stored.grounding[layer.id] = Grounding(index=index, labelled_by=chat.name, **outcome)
            counts["failed" if isinstance(reply, Failure) else "described"] += 1
    return counts


def _three_stages(
    data: Dataset, chat: Chat, style: PromptStyle, batch: Sequence[tuple[DesignRecord, Sample]]
) -> list[Annotation | Failure]:
    pairs = [sample.pair for _, sample in batch]
    metadata = [Metadata(data.design(record.key), style) for record, _ in batch]
    failures: dict[int, Failure] = {}

    def run(
        stage: str, requests: dict[int, Request], parse: Callable[[str], Parsed | None]
    ) -> dict[int, Parsed]:
        results, replies = {}, ask(chat, [*requests.values()], parse, data.replies)
        for row, reply in zip(requests, replies, strict=True):
            if isinstance(reply, Failure):
                failures[row] = Failure(f"{stage}, by {chat.name}: {reply.cause}")
            else:
                results[row] = reply
        return results

    def images(row: int) -> tuple[Image.Image, ...]:
        design = metadata[row].design
        return render(design, longest=LONGEST), *(alone(design.by_id[end], LONGEST) for end in pairs[row][1:])

    requests = {row: prompts.structure(metadata[row], pair) for row, pair in enumerate(pairs)}
    structures = run("structure", requests, partial(prompts.sentences, prompts.STRUCTURE))
    requests = {row: prompts.verification(pairs[row], text, images(row)) for row, text in structures.items()}
    verdicts = run("verification", requests, prompts.read_verdict)
    requests = {
        row: prompts.purpose(pairs[row], structures[row], seen)
        for row, (real, seen) in verdicts.items()
        if real
    }
    purposes = run("purpose", requests, partial(prompts.sentences, prompts.PURPOSE))
    return [
        failures.get(row)
        or Annotation(
            labelled_by=chat.name,
            structure=structures[row],
            verification=verdicts[row][1],
            purpose=purposes.get(row),
        )
        for row in range(len(batch))
    ]


def _unanswered(record: DesignRecord) -> list[int]:
    random, count = dice("grounding", record.key), sum(record.layers.values())
    chosen = random.sample(range(count), int(GROUNDED * count + random.random()))
    done = {each.index for each in record.grounding.values() if each.description}
    return [index for index in chosen if index not in done]


def _batches(jobs: Sequence[Asked], size: int, title: str) -> Iterator[Sequence[Asked]]:
    with tqdm(desc=title, total=len(jobs), disable=not jobs) as progress:
        for start in range(0, len(jobs), size):
            yield (batch := jobs[start : start + size])
            progress.update(len(batch))
