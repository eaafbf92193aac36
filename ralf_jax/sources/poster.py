"""A real poster as its source has it, before any filter."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np
from jaxtyping import Float
from pydantic import Field, FiniteFloat

from ralf_jax.sources.pictures import PictureRef

FourNumbers = Annotated[list[FiniteFloat], Field(min_length=4, max_length=4)]


@dataclass(frozen=True)
class Poster:
    """With no size and no elements, a bare canvas."""

    id: str
    image: PictureRef | None  # None if the source lacks it
    size: tuple[int, int] | None = None  # as its annotations have it
    labels: Sequence[str] = ()
    edges: Float[np.ndarray, "n 4"] = field(default_factory=lambda: np.zeros((0, 4)))  # fractions
    erased: PictureRef | None = None  # the source's own blank canvas
    maps: Sequence[PictureRef] = ()  # the source's own saliency maps
    content: str = ""  # a hash of what it was read from; a benchmark's posters have none
    preview: Path | None = None  # a small picture of the finished poster, if its elements were found by us
    group: str = ""  # shared by versions of one poster

    @property
    def file(self) -> Path:
        picture = self.image or self.erased
        assert picture
        return picture if isinstance(picture, Path) else picture.file


@dataclass
class Pool:
    """All that a copy of a benchmark holds, whatever that copy's splits are."""

    copy: str  # "raw", "hub" or "hub, ralf-style"
    posters: list[Poster] = field(default_factory=list)
    canvases: list[Poster] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)  # by cause
    reuses_ids: bool = False  # a canvas may have the id of another picture, which is a poster
