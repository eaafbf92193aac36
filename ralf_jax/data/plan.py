"""The work of making records, done so that a stopped build picks up where it was."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ralf_jax.data.records import Example, Record, to_example
from ralf_jax.errors import InputError
from ralf_jax.files.cache import code_digest, digest
from ralf_jax.sources.poster import Poster
from ralf_jax.vision.perception import Perception

Job = Callable[[], Record]

_THREADS = min(4, os.cpu_count() or 1)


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


@dataclass(frozen=True)
class Plan:
    labels: tuple[str, ...]
    jobs: Mapping[str, Sequence[Job]]  # for each split
    files: Sequence[Path]  # all that the jobs read
    dropped: Counter[str] = field(default_factory=Counter)  # by cause
    perception: Perception | None = None  # where the source's maps make it differ from the options'
    notes: Mapping[str, object] = field(default_factory=dict)  # for the manifest
    posters: Mapping[str, Sequence[Poster]] = field(default_factory=dict)  # of each job, if they are real


class Progress:
    """Runs jobs, and keeps each result in `folder` until the whole build is done."""

    def __init__(self, folder: Path, bar: tqdm) -> None:
        self._folder, self._bar = folder, bar

    def examples(self, split: str, jobs: Sequence[Job], start: int = 0) -> Iterator[Example]:
        """`start` is the place of the first of `jobs` in its split."""
        files = [self._folder / f"{split}-{start + index}.npz" for index in range(len(jobs))]
        pool = ThreadPoolExecutor(_THREADS)  # the backbone and the codecs release the interpreter
        try:
            for file in pool.map(_run, jobs, files):
                with np.load(file) as stored:
                    yield {name: _unpack(values) for name, values in stored.items()}
                self._bar.update()
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def resumable(plan: Plan, options: Options, out: Path) -> Iterator[Progress]:
    """Records from an earlier attempt at `out` are used if its files, options and code were the same."""
    home = out.resolve().with_name(f".{out.resolve().name}.unfinished")
    folder = home / fingerprint((options, plan.notes), plan.files)
    for stale in set(home.glob("*")) - {folder}:
        shutil.rmtree(stale)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: cannot write here: {error.strerror}") from error
    try:
        with tqdm(
            total=sum(map(len, plan.jobs.values())), desc=out.name, unit="record", mininterval=1
        ) as bar:
            yield Progress(folder, bar)
        shutil.rmtree(home)
    finally:
        with suppress(OSError):  # only an empty one goes
            folder.rmdir()
            home.rmdir()


def fingerprint(settings: object, files: Sequence[Path]) -> str:
    """Changes with the settings, with any of the files, and with the code that makes records."""
    states = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    package = Path(__file__).parents[1]
    return digest((settings, states, code_digest(package / "data", package / "sources")))[:16]


def _run(job: Job, file: Path) -> Path:
    if not file.exists():
        arrays = {name: _pack(value) for name, value in to_example(job()).items()}
        np.savez(file.with_suffix(".part.npz"), allow_pickle=False, **arrays)
        file.with_suffix(".part.npz").replace(file)
    return file


def _pack(value: bytes | str | np.ndarray) -> np.ndarray:
    return np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value)


def _unpack(values: np.ndarray) -> bytes | str | np.ndarray:
    return values.tobytes() if values.dtype == np.uint8 else values.item() if values.ndim == 0 else values
