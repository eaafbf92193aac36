"""What a build is asked for, and the list of the records that it will make."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeAlias

from ralf_jax.data.records import Record
from ralf_jax.errors import InputError
from ralf_jax.sources.poster import Poster
from ralf_jax.vision.perception import Perception

# Its record is reused while its arguments are the same, so they name every file that it reads.
Job: TypeAlias = partial[Record]


class PictureError(InputError):
    """Costs a job its record, and does not stop the build."""


@dataclass(frozen=True)
class Options:
    """What `ralf data build` was given. Each builder reads the fields that apply to it."""

    sources: tuple[Path, ...] = ()
    perception: Perception = field(default_factory=Perception)
    slots: int = 10
    seed: int = 0
    erase: bool = True
    decoys: int | None = None  # by default, some wherever the erasing is ours
    canvases: int = 2000
    layouts: int = 48
    eraser: str | None = None  # by default a source's own erased images are used, or else OpenCV
    splits: Path | None = None  # a folder of RALF's split lists; by default they are downloaded
    saliency_maps: tuple[Path, ...] = ()  # folders of given maps, in place of any that the source has
    prefer_maps: bool = True  # given maps, if there are any, replace the backbone's own saliency
    hold_out: bool = True  # a val split, from a source that has none
    attached: Mapping[str, bytes] = field(default_factory=dict)  # more files for the folder, by path


@dataclass(frozen=True)
class BuildPlan:
    labels: tuple[str, ...]
    jobs: Mapping[str, Sequence[Job]]  # for each split
    dropped: Counter[str] = field(default_factory=Counter)  # by cause
    perception: Perception | None = None  # where the source's maps make it differ from the options'
    notes: Mapping[str, object] = field(default_factory=dict)  # for the manifest
    posters: Mapping[str, Sequence[Poster]] = field(default_factory=dict)  # of each job, if they are real
    is_pure_python: bool = False  # its jobs hold the interpreter, so many run in processes, not threads
