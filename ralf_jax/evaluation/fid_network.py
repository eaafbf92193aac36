"""The network whose features FID, density and coverage compare: the authors', or one that is trained here.

Ours feeds no generator. It depends on the data set's training layouts alone, so all scores are on one scale.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Float
from pydantic import BaseModel

from ralf_jax.errors import InputError
from ralf_jax.evaluation.box_metrics import prepare
from ralf_jax.files.cache import Cache, cache_folder, digest
from ralf_jax.files.documents import checked
from ralf_jax.files.folders import read_arrays, read_manifest, write_arrays
from ralf_jax.generators.layout_features import LayoutFeatures, PretrainingConfig
from ralf_jax.layout.layouts import Layout
from ralf_jax.models.layout_encoder import LayoutEncoder

FID_FILE = "fid_network.safetensors"  # in a report, and in a data set that brings its own

_WIDTH, _LAYERS, _BATCH, _RATE = 64, 2, 64, 2e-3
_EPOCHS, _LEAST_STEPS, _MOST_STEPS = 80, 100, 3000
_SEED = 2**31 - 1  # no run's seed, so that the weights differ from those of its layout encoder


class FidOrigin(BaseModel, frozen=True):
    """What a network was trained on. One from version 0.1.0 recorded none of this."""

    labels: tuple[str, ...]
    layouts: int | None = None
    digest: str | None = None  # of those layouts
    steps: int | None = None
    published: bool = False  # it is the authors', whose figures can be set beside the paper's


@dataclass(frozen=True)
class FidNetwork:
    features: LayoutFeatures
    origin: FidOrigin

    @classmethod
    def of(cls, layouts: Layout, labels: Sequence[str]) -> "FidNetwork":
        """For a training split. It is trained once, resumes if stopped, and stays in the user's cache."""
        count = len(layouts.labels)
        steps = int(np.clip(_EPOCHS * count // _BATCH, _LEAST_STEPS, _MOST_STEPS))
        content = digest((layouts.labels.tobytes(), layouts.boxes.tobytes()))
        origin = FidOrigin(labels=tuple(labels), layouts=count, digest=content, steps=steps)
        file = Cache(cache_folder("fid"), __file__).path(origin, ".safetensors")
        if not file.exists():
            encoder, recipe = (
                LayoutEncoder(len(labels), _WIDTH, _LAYERS),
                PretrainingConfig(steps, _BATCH, _RATE),
            )
            features = LayoutFeatures.pretrain(encoder, layouts, recipe, _SEED, file.with_suffix(".progress"))
            cls(features, origin).save(file)
        return cls.load(file, labels)

    @classmethod
    def load(cls, file: Path, labels: Sequence[str]) -> "FidNetwork":
        """Refuses a network that was trained on other labels than these."""
        arrays = read_arrays(file)
        if "fid" not in arrays:
            raise InputError(f"{file}: is not an FID network; give a report's fid_network.safetensors")
        params = arrays["fid"]
        count = len(params["embedding"])
        if "origin" in arrays:
            origin = checked(FidOrigin, json.loads(arrays["origin"].tobytes()), str(file))
        else:
            origin = FidOrigin(labels=_unrecorded_labels(file, count, labels))
        if set(origin.labels) != set(labels):
            raise InputError(
                f"{file}: labels: it was trained on {', '.join(origin.labels)}, "
                f"but this data set has {', '.join(labels)}"
            )
        layers = sum(name.startswith("Attention") for name in params["PostNormEncoder_0"])
        return cls(LayoutFeatures(LayoutEncoder(count, len(params["summary"]), layers), params), origin)

    def save(self, file: Path) -> None:
        origin = np.frombuffer(self.origin.model_dump_json().encode(), np.uint8)
        write_arrays(file, {"fid": self.features.params, "origin": origin})

    def __call__(self, layouts: Layout, labels: Sequence[str]) -> Float[np.ndarray, "n width"]:
        """Elements of a label that it lacks are left out."""
        return self.features(prepare(layouts.relabelled(labels, self.origin.labels)))

    @property
    def hash(self) -> str:
        leaves = jax.tree.leaves(self.features.params)
        return hashlib.sha256(b"".join(np.asarray(leaf).tobytes() for leaf in leaves)).hexdigest()[:16]


def _unrecorded_labels(file: Path, count: int, wanted: Sequence[str]) -> tuple[str, ...]:
    """A report names the labels of its model and its data set together, so the network's are among those."""
    named = wanted
    if file.with_name("report.json").exists():
        named = read_manifest(file.parent, "report")["labels"]
    if count != len(wanted) or not set(wanted) <= set(named):
        known = f" among {', '.join(named)}" if named != wanted else ""
        raise InputError(
            f"{file}: labels: it was trained on {count}{known}, but this data set has {', '.join(wanted)}"
        )
    return tuple(wanted)
