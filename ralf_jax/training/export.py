"""A self-contained model folder from a run's checkpoint, or from a model such as an imported one."""

from pathlib import Path

from ralf_jax.errors import InputError
from ralf_jax.files.folders import check_replaceable, read_manifest, write_folder
from ralf_jax.generators.model import LIBRARY, Model
from ralf_jax.generators.portable import SAMPLER, export_sampler
from ralf_jax.retrieval.library import Library
from ralf_jax.training.checkpoints import write_plain
from ralf_jax.training.remote import local_copy
from ralf_jax.training.workdir import Workdir


def export(workdir: str, out: Path, portable: bool = True, best: bool = False) -> int | None:
    """Returns the checkpoint's step, which an imported model lacks.

    `portable` adds what is read without this package."""
    check_replaceable(out, "model")
    source = local_copy(workdir)
    if (source / "model.json").exists():
        if best:
            raise InputError(f"--best: {workdir} is a model folder, which has one set of weights")
        model, step = Model.load(source), read_manifest(source, "model")["step"]
    else:
        model, step = Workdir(source).model(best)
    if model.config.reads_canvases:
        raise InputError(
            f"{workdir}: model.fusion: D reads its neighbours' canvases, which a library does not keep, "
            "so it can be evaluated but not exported"
        )
    with write_folder(out, "model", {**model.manifest, "step": step}) as draft:
        model.write_weights(draft)
        if model.config.neighbours:
            Library.load(source / LIBRARY).save(draft / LIBRARY)
        if portable:
            write_plain(draft / "orbax", {"generator": model.weights, "layout_encoder": model.layout_weights})
            (draft / SAMPLER).write_bytes(export_sampler(model).serialize())
    return step
