"""The routes of the review page. No answer holds another reviewer's vote."""

from functools import lru_cache
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Query, Response
from fastapi.responses import FileResponse
from pydantic import AfterValidator, BaseModel, StrictBool

from ralf_jax.errors import InputError
from ralf_jax.pairs.dataset.questions import asked
from ralf_jax.pairs.dataset.records import DesignRecord, Sample, SplitName
from ralf_jax.pairs.dataset.store import LONGEST, Dataset
from ralf_jax.pairs.dataset.votes import Vote, cast, item_id, read_votes, reviewer_name
from ralf_jax.pairs.mason.prompts import QUESTION
from ralf_jax.pairs.metadata import Metadata
from ralf_jax.pairs.pictures import alone, outlined, png
from ralf_jax.server.base import PAGE, guarded_app
from ralf_jax.server.faults import Fault, blame
from ralf_jax.sources.drawing import render
from ralf_jax.sources.layers import LayeredDesign


def _named(typed: str) -> str:
    if not 1 <= len(name := reviewer_name(typed)) <= 60 or not name.isprintable():
        raise ValueError("a name has 1 to 60 printable characters")
    return name


_Reviewer = Annotated[str, AfterValidator(_named)]


class _Ballot(BaseModel):
    reviewer: _Reviewer
    correct: StrictBool
    plausible: StrictBool


def make_review_app(data: Dataset, split: SplitName = "test") -> FastAPI:
    items = {
        item_id(record, sample): (record, sample)
        for record in data.records()
        for sample in record.pairs
        if record.split == split and sample.purpose
    }
    if not items:
        raise InputError(f"{data.path}: the {split} split has no labelled pairs; see ralf pairs stats")
    app, read = guarded_app(), lru_cache(4)(data.design)

    def find(item: str) -> tuple[DesignRecord, Sample]:
        if item not in items:
            raise Fault(404, "there is no such pair; reload the page")
        return items[item]

    def design_of(record: DesignRecord) -> LayeredDesign:
        with blame("item"):
            return read(record.key)

    @app.get("/api/items")
    def listing(reviewer: Annotated[_Reviewer, Query()]) -> list[dict[str, Any]]:
        """Every pair's id, with this reviewer's own vote."""
        with blame("reviewer"):
            own = read_votes(data, reviewer)
        return [{"id": item, "vote": own[item][0] if own[item] else None} for item in items]

    @app.get("/api/items/{item}")
    def details(item: str) -> dict[str, Any]:
        record, sample = find(item)
        (query, partner), metadata = asked(record, sample), Metadata(design_of(record), "full")
        roles = {query: "query", partner: "partner"}
        return {
            "design": record.name,
            "type": sample.type,
            "question": QUESTION.format(query=metadata.names[query]),
            "answer": f"Layer {metadata.names[partner]}. {sample.purpose}",
            "labelled_by": sample.labelled_by,
            "layers": [
                metadata.fields(each) | {"role": roles.get(each.id)} for each in metadata.design.shown
            ],
        }

    @app.get("/api/items/{item}/{part}.png", response_class=Response)
    def picture(item: str, part: Literal["design", "outlined", "query", "partner"]) -> Response:
        record, sample = find(item)
        design = design_of(record)
        layers = [design.by_id[end] for end in asked(record, sample)]
        if part in ("query", "partner"):
            return Response(png(alone(layers[part == "partner"])), media_type="image/png")
        whole = render(design, longest=LONGEST)
        return Response(
            png(whole if part == "design" else outlined(whole, design, layers)), media_type="image/png"
        )

    @app.post("/api/items/{item}/vote", status_code=204)
    def vote(item: str, ballot: _Ballot) -> None:
        """It is on disk when this answers."""
        answer = find(item)[1].purpose
        with blame("vote"):
            cast(data, item, Vote(**ballot.model_dump(), answer=answer))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(PAGE / "review.html")

    return app
