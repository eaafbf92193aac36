"""One photo and one brief, made in every size and written to a folder."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import jax

from ralf_jax.errors import InputError, unknown
from ralf_jax.files.outputs import OutputFolder
from ralf_jax.poster.brief import Brief
from ralf_jax.poster.brief.resolve import check_model
from ralf_jax.poster.campaign.overview import Outcome, Proof
from ralf_jax.poster.design import FORMATS, file_names, to_files
from ralf_jax.poster.designer import Designer, check_counts
from ralf_jax.poster.framing.sizes import Size
from ralf_jax.poster.review import doubts

_FOR_BROWSERS = "webp", "jpg", "png", "svg"  # the lightest first


@dataclass(frozen=True)
class Settings:
    """What is the same for every photo of a run."""

    formats: Sequence[str] = ("json", "png", "svg")
    sizes: Sequence[Size] = ()
    n: int = 4
    candidates: int = 32
    seed: int = 0
    max_kb: int | None = None

    def __post_init__(self) -> None:
        for name in self.formats:
            if name not in FORMATS:
                raise InputError(f"format: {unknown('format', name, FORMATS)}")
        check_counts(self.n, self.candidates, self.seed)
        for index, size in enumerate(self.sizes):
            if str(size) in map(str, self.sizes[:index]):
                raise InputError(f"size: {size} is asked for twice, and both would have the same file names")
        if self.max_kb is not None and self.max_kb < 1:
            raise InputError(f"max-kb: must be at least 1, not {self.max_kb}")
        if self.max_kb and not {"jpg", "webp"} & set(self.formats):
            raise InputError("max-kb: limits jpg and webp files, so add one of them to --format")

    def stems(self, name: str) -> dict[str, Size | None]:
        return {f"{name}-{size}": size for size in self.sizes} or {name: None}

    def file_names(self, name: str) -> list[str]:
        return [file for stem in self.stems(name) for file in file_names(stem, self.n, self.formats)]

    def check(self, designer: Designer, brief: Brief) -> None:
        """Raises InputError for a brief that no photo could meet."""
        if not self.sizes:
            check_model(brief, designer.model.labels, designer.model.config.slots)
        for size in self.sizes:
            designer.problem(designer.spec(brief, size))


class Job(NamedTuple):
    name: str
    photo: Path
    brief: Brief
    row: int | None = None


def run_jobs(
    designer: Designer, jobs: Iterable[Job], settings: Settings, folder: OutputFolder
) -> Iterator[Outcome]:
    """In order. Each device has two jobs at a time, so that one is laid out while the other is encoded."""

    def attempt(job: Job, device: jax.Device) -> Outcome:
        try:
            with jax.default_device(device):
                return _make(designer, job, settings, folder)
        except InputError as error:
            return Outcome(job.name, str(job.photo), job.row, "failed", str(error))

    workers, ahead = 2 * jax.local_device_count(), 0
    running: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for job, device in zip(jobs, cycle(jax.local_devices())):
            running.append(pool.submit(attempt, job, device))
            if len(running) > ahead:
                outcome = running.popleft().result()
                if outcome.status == "made":  # until then one at a time, so that nothing is compiled twice
                    ahead = workers - 1
                yield outcome
        yield from (future.result() for future in running)


def _make(designer: Designer, job: Job, settings: Settings, folder: OutputFolder) -> Outcome:
    folder.check(job.name, settings.file_names(job.name))
    whole, proofs = designer.look(job.photo), []
    files: dict[str, bytes] = {}
    for stem, size in settings.stems(job.name).items():
        view = designer.fit(whole, size, job.brief)
        designs = designer.lay_out(view, job.brief, settings.n, settings.seed, settings.candidates)
        files |= to_files(job.photo.name, stem, designs, settings.formats, settings.max_kb)
        picture = next((f"{stem}-1.{kind}" for kind in _FOR_BROWSERS if kind in settings.formats), None)
        proofs.append(Proof(*view.image.size, picture, designs[0].score, doubts(view, designs[0])))
    folder.write(job.name, files)
    return Outcome(job.name, str(job.photo), job.row, "made", "", list(files), proofs)
