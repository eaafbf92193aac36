"""A real poster as its source has it, before any filter."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import numpy as np
from jaxtyping import Float
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from ralf_jax.errors import InputError

if TYPE_CHECKING:  # the readers of pictures use `checked`
    from ralf_jax.sources.pictures import Picture

Box = Annotated[list[FiniteFloat], Field(min_length=4, max_length=4)]
Checked = TypeVar("Checked", bound=BaseModel)


@dataclass(frozen=True)
class Poster:
    """With no size and no elements, a bare canvas."""

    id: str
    image: "Picture | None"  # None if the source lacks it
    size: tuple[int, int] | None = None  # as its annotations have it
    labels: Sequence[str] = ()
    edges: Float[np.ndarray, "n 4"] = field(default_factory=lambda: np.zeros((0, 4)))  # fractions
    erased: "Picture | None" = None  # the source's own blank canvas
    maps: Sequence["Picture"] = ()  # the source's own saliency maps
    content: str = ""  # a hash of what it was read from, if its elements were found by us
    preview: Path | None = None  # then also a small picture of the finished poster

    @property
    def file(self) -> Path:
        picture = self.image or self.erased
        assert picture
        return picture if isinstance(picture, Path) else picture.file


@dataclass
class Pool:
    """All that a copy of a benchmark holds, whatever that copy's splits are."""

    copy: str  # "raw", "hub" or "hub, ralf-style"
    files: Sequence[Path]  # that hold the annotations
    posters: list[Poster] = field(default_factory=list)
    canvases: list[Poster] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)  # by cause


def whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def checked(model: type[Checked], values: Any, place: str) -> Checked:
    """`values` as a `model`, or an `InputError` that names `place`, the field and the cause."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        cause = "should be an object" if fault["type"] == "model_type" else fault["msg"].lower()
        raise InputError(": ".join(filter(None, (place, name[1:], cause)))) from error
