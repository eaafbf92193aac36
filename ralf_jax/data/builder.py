"""The base TFDS builder. It writes ArrayRecord files, with no TensorFlow and no network."""

import abc
import contextlib
import importlib
import io
import pkgutil
import shutil
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from ralf_jax.data.plan import Options, Plan, Progress, fingerprint, resumable
from ralf_jax.data.records import Example
from ralf_jax.data.review import Review
from ralf_jax.errors import InputError
from ralf_jax.files.folders import write_folder
from ralf_jax.vision.perception import CANVAS_SIZE, MAP_GRID, PATCH_CHANNELS, PATCH_GRID

RECORDS = "records"  # the TFDS folder inside a data set's
SHARD = 1024

tfds.core.utils.gcs_utils._is_gcs_disabled = True  # or each builder asks a public bucket about itself


# A GeneratorBasedBuilder needs TensorFlow once a split passes a gigabyte.
class PosterBuilder(tfds.core.ShardBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """A source of posters. A subclass supplies `plan`."""

    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, plan: Plan, progress: Progress, data_dir: Path) -> None:
        self._plan, self._progress = plan, progress
        super().__init__(data_dir=data_dir, file_format="array_record")

    @classmethod
    @abc.abstractmethod
    def plan(cls, options: Options) -> Plan:
        """Checks the sources and lists the records to make, without making any."""

    @classmethod
    def build(cls, options: Options, out: Path) -> dict[str, Any]:
        """Writes the data set folder `out`, and returns its manifest."""
        review, plan = Review(options, out, "dataset"), cls.plan(options)
        manifest = {
            "builder": cls.name,
            "fingerprint": fingerprint((cls.name, options), plan.files),
            "labels": plan.labels,
            "slots": options.slots,
            **asdict(plan.perception or options.perception),
            **plan.notes,
            "splits": {split: len(jobs) for split, jobs in plan.jobs.items() if jobs},
            "dropped": dict(plan.dropped),
        }
        with resumable(plan, options, out) as progress, write_folder(out, "dataset", manifest) as draft:
            builder = cls(plan, progress, draft / "tfds")
            with contextlib.redirect_stdout(io.StringIO()):  # TFDS announces a download that is not one
                builder.download_and_prepare(
                    download_config=tfds.download.DownloadConfig(try_download_gcs=False)
                )
            Path(builder.data_path).rename(draft / RECORDS)
            shutil.rmtree(draft / "tfds")
            if plan.posters:
                manifest |= review.write(plan, draft)
        return manifest

    def _info(self) -> tfds.core.DatasetInfo:
        def tensor(dtype: type, *shape: int | None) -> tfds.features.Tensor:
            return tfds.features.Tensor(
                shape=shape, dtype=dtype, encoding="none" if None in shape else "bytes"
            )

        features = {
            "id": tfds.features.Text(),
            "group": tfds.features.Text(),
            "size": tensor(np.int32, 2),
            "canvas": tfds.features.Image(shape=(*CANVAS_SIZE[::-1], 3), encoding_format="png"),
            "saliency": tfds.features.Image(shape=(*CANVAS_SIZE[::-1], 1), encoding_format="png"),
            "clutter": tensor(np.float32, MAP_GRID, MAP_GRID),
            "patches": tensor(np.float32, PATCH_GRID, PATCH_GRID, PATCH_CHANNELS),
            **{name: tensor(np.int32, None) for name in ("counts", "styles", "labels")},
            **{name: tensor(np.float32, None) for name in ("key", "boxes", "lengths")},
        }
        return tfds.core.DatasetInfo(
            builder=self, features=tfds.features.FeaturesDict(features), disable_shuffling=True
        )

    def _shard_iterators_per_split(self, dl_manager: Any) -> dict[str, list[Any]]:
        return {
            split: [partial(self._shard, split, start) for start in range(0, len(jobs), SHARD)]
            for split, jobs in self._plan.jobs.items()
            if jobs
        }

    def _shard(self, split: str, start: int) -> Iterator[tuple[int, Example]]:
        jobs = self._plan.jobs[split][start : start + SHARD]
        return enumerate(self._progress.examples(split, jobs, start), start)


def find_builder(name: str) -> type[PosterBuilder]:
    """The builder that `data_builders/NAME.py` defines."""
    package = importlib.import_module("ralf_jax.data_builders")
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    if name not in names:
        raise InputError(f"builder: {name!r} is not one of {', '.join(names)}")
    return getattr(importlib.import_module(f"{package.__name__}.{name}"), f"Ralf{name.capitalize()}")
