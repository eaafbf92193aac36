"""Digests of what a poster depends on. They go by contents, never by where a file lies."""

import hashlib
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import jax
import numpy as np

from ralf_jax.files.cache import digest
from ralf_jax.poster.brief import Brief
from ralf_jax.poster.designer import Designer
from ralf_jax.poster.framing.sizes import named_size
from ralf_jax.poster.scoring.scorer import WEIGHTS_FILE
from ralf_jax.typeset.style import FOLDER, SHIPPED


def designer_digest(designer: Designer) -> str:
    model, library = designer.model, designer.library
    entries = library and (library.keys, library.layouts, library.lines, library.framings)
    arrays = [model.weights, model.layout_weights, entries]
    weights = hashlib.sha256()
    for array in jax.tree.leaves(arrays):
        weights.update(np.asarray(array).tobytes())
    taste = [file.read_bytes() for file in (WEIGHTS_FILE, *(FOLDER / f"{name}.json" for name in SHIPPED))]
    own = library and (list(library.ids), list(library.palette))
    return digest((version("ralf-jax"), model.manifest, own, weights.hexdigest(), taste))


def brief_digest(brief: Brief, file_digest: Callable[[Path], str]) -> str:
    # `sizes` holds paths as they were typed, so each variant is taken as it was read.
    variants = {"": brief} | {repr(named_size(name)): each for name, each in brief.variants.items()}
    fields = {size: each.model_dump(exclude={"sizes", "brand"}) for size, each in variants.items()}

    def contents(value: object) -> str:
        return file_digest(value) if isinstance(value, Path) else repr(value)

    return digest(json.dumps(fields, sort_keys=True, default=contents))
