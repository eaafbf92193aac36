"""A refusal, with the field of the request that caused it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel, Field

from ralf_jax.errors import InputError

# How the messages about a brief begin: with a field's path, or with an element's id.
_IN_BRIEF = re.compile(r"brief: (?:element '(?P<id>[^']+)'|(?P<path>[a-z_]+[\w.\[\]]*)): ")


class Refusal(BaseModel):
    detail: str = Field(description="The cause, in one line.")
    field: str | None = Field(default=None, description="Such as photo, size or brief.elements[2].text.")
    element: str | None = Field(default=None, description="The id of the element at fault, if one is.")


class Fault(Exception):
    def __init__(
        self, status: int, detail: str, field: str | None = None, element: str | None = None
    ) -> None:
        self.status, self.refusal = status, Refusal(detail=detail, field=field, element=element)


@contextmanager
def blame(field: str, hidden: str = "") -> Iterator[None]:
    """Lays an InputError at `field`, or at the part of the brief that it names. `hidden` is cut out of it."""
    try:
        yield
    except InputError as error:
        detail = str(error).replace(hidden, "").encode(errors="replace").decode()
        if not (match := _IN_BRIEF.match(detail)):
            raise Fault(422, detail.removeprefix(f"{field}: "), field) from None
        place = f"brief.{match['path'] or 'elements'}"
        raise Fault(422, detail[match.end() :], place, match["id"]) from None
