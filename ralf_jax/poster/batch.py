"""One brief on many photos, written to a folder."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax

from ralf_jax.errors import InputError
from ralf_jax.poster.brief import Brief
from ralf_jax.poster.design import FORMATS, file_names, to_files
from ralf_jax.poster.designer import Designer, check_counts
from ralf_jax.poster.outputs import OutputFolder, check_names
from ralf_jax.poster.resolve import check_model
from ralf_jax.poster.values import unknown


class Batch:
    """Faults that would fail every photo are refused before any work."""

    def __init__(
        self,
        photos: Sequence[Path],
        brief: Brief,
        out: Path,
        formats: Collection[str],
        n: int,
        candidates: int,
        seed: int,
    ) -> None:
        for name in formats:
            if name not in FORMATS:
                raise InputError(f"format: {unknown('format', name, FORMATS)}")
        check_counts(n, candidates, seed)
        check_names(photos)
        self.photos = photos[jax.process_index() :: jax.process_count()]  # this host's share
        assets = [path for element in brief.elements for path in (element.image, element.font) if path]
        self._folder = OutputFolder(out, [*photos, *assets, Path(brief.source)])
        self._brief, self._formats, self._counts = brief, formats, (n, seed, candidates)

    def run(self, designer: Designer) -> Iterator[tuple[Path, list[str] | InputError]]:
        """Each photo, with its files' names or what was wrong with it. Each device takes one at a time."""
        check_model(self._brief, designer.model.labels, designer.model.config.slots)
        devices = jax.local_devices()

        def attempt(photo: Path, device: jax.Device) -> list[str] | InputError:
            try:
                with jax.default_device(device):
                    return self._write(designer, photo)
            except InputError as error:
                return error

        with ThreadPoolExecutor(len(devices)) as pool:
            for start in range(0, len(self.photos), len(devices)):
                photos = self.photos[start : start + len(devices)]
                yield from zip(photos, pool.map(attempt, photos, devices), strict=True)

    def _write(self, designer: Designer, photo: Path) -> list[str]:
        self._folder.check(photo.stem, file_names(photo.stem, self._counts[0], self._formats))
        designs = designer.generate(photo, self._brief, *self._counts)
        files = to_files(photo.name, photo.stem, designs, self._formats)
        self._folder.write(photo.stem, files)
        return list(files)
