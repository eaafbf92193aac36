"""Runs a build's jobs on Apache Beam. TFDS's own support only writes shards, the least part of the work."""

import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from ralf_jax.data.plan import Job
from ralf_jax.errors import InputError

# Beam's own default downloads a program and starts it. This one works within the process.
_RUNNER = "--runner=FnApiRunner"


def map_on_beam(
    make: Callable[[Path, Job], str | None],
    chunks: Sequence[Sequence[tuple[Path, Job]]],
    home: Path,
    flags: Sequence[str],
) -> list[str]:
    """Returns the faults that `make` reported. Workers must see the sources and `home` at the same paths."""
    try:
        import apache_beam as beam
    except ImportError:
        raise InputError("--beam: needs Apache Beam: pip install '.[beam]'") from None

    def faults(chunk: Sequence[tuple[Path, Job]]) -> list[str]:
        return [json.dumps(fault) for file, job in chunk if (fault := make(file, job))]

    options = beam.options.pipeline_options.PipelineOptions([_RUNNER, *flags])
    try:
        pipeline = beam.Pipeline(options=options)
    except ValueError as error:
        raise InputError(f"--beam: {' '.join(str(error).split())}") from error
    with tempfile.TemporaryDirectory(prefix=".", dir=home) as folder:
        with pipeline:
            jobs = pipeline | beam.Create(chunks).with_output_types(object)
            _ = jobs | beam.FlatMap(faults).with_input_types(object) | beam.io.WriteToText(f"{folder}/faults")
        lines = [line for file in Path(folder).glob("faults*") for line in file.read_bytes().splitlines()]
    return sorted(map(json.loads, lines))
