"""A self-contained model folder from a run's checkpoint."""

from pathlib import Path

from ralf_jax.errors import InputError
from ralf_jax.files.folders import check_replaceable, write_folder
from ralf_jax.generators.model import LIBRARY
from ralf_jax.generators.portable import SAMPLER, export_sampler
from ralf_jax.retrieval.library import Library
from ralf_jax.training.checkpoints import write_plain
from ralf_jax.training.remote import local_copy
from ralf_jax.training.workdir import Workdir


def export(workdir: str, out: Path, portable: bool = True, best: bool = False) -> int:
    """Returns the checkpoint's step. `portable` adds what is read without this package."""
    check_replaceable(out, "model")
    run = Workdir(local_copy(workdir))
    model, step = run.model(best)
    if model.config.reads_canvases:
        raise InputError(
            f"{workdir}: model.fusion: D reads its neighbours' canvases, which a library does not keep, "
            "so it can be evaluated but not exported"
        )
    with write_folder(out, "model", {**model.manifest, "step": step}) as draft:
        model.write_weights(draft)
        if model.config.neighbours:
            Library.load(run.library).save(draft / LIBRARY)
        if portable:
            write_plain(draft / "orbax", {"generator": model.weights, "layout_encoder": model.layout_weights})
            (draft / SAMPLER).write_bytes(export_sampler(model).serialize())
    return step
