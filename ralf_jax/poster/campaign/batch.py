"""One brief on many photos, written to a folder."""

import re
from collections.abc import Generator, Sequence
from pathlib import Path

import jax

from ralf_jax.files.outputs import OutputFolder, check_names
from ralf_jax.poster.brief import Brief
from ralf_jax.poster.campaign.jobs import Job, Settings, run_jobs
from ralf_jax.poster.campaign.overview import Outcome, Overview
from ralf_jax.poster.designer import Designer

_SIZED = re.compile(r"(.+)-[0-9]+x[0-9]+")


class Batch:
    """Faults that would fail every photo are refused before any work."""

    def __init__(self, photos: Sequence[Path], brief: Brief, out: Path, settings: Settings) -> None:
        check_names(photos)
        inputs = [*photos, *brief.assets, Path(brief.source)]
        self._photos = photos[jax.process_index() :: jax.process_count()]  # this host's share
        self._folder, self._overview = OutputFolder(out, inputs), Overview(out, inputs, jax.process_index())
        self._brief, self._settings = brief, settings
        if settings.sizes:
            self._overview.check()

    def __len__(self) -> int:
        return len(self._photos)

    def run(self, designer: Designer) -> Generator[Outcome]:
        settings, jobs = self._settings, [Job(photo.stem, photo, self._brief) for photo in self._photos]
        settings.check(designer, self._brief)
        # a.jpg at 300x250 and a-300x250.jpg at its own size have the same files, and may trade them.
        names = {job.name for job in jobs}
        for match in filter(None, map(_SIZED.fullmatch, names)):
            if match[1] in names:
                for name in match[0], match[1]:
                    self._folder.remove(name, keep=settings.file_names(name))
        outcomes = [Outcome(job.name, str(job.photo), None, "pending") for job in jobs]
        try:
            for index, outcome in enumerate(run_jobs(designer, jobs, settings, self._folder)):
                outcomes[index] = outcome
                yield outcome
        finally:
            has_written = any(outcome.files for outcome in outcomes)
            if has_written and settings.sizes:
                self._overview.write(outcomes)
            elif has_written:
                self._overview.remove()  # it may show posters that are gone
