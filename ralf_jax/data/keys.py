"""Retrieval keys by another embedder than the one that a data set was built with."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float
from tqdm import tqdm

from ralf_jax.files.cache import Cache, cache_folder
from ralf_jax.files.folders import read_arrays, write_arrays
from ralf_jax.vision import embedders
from ralf_jax.vision.perception import Percept

_CHUNK = 256


def embed_again(
    embedder: str, split: object, count: int, percept: Callable[[int], Percept]
) -> Float[np.ndarray, "records key"]:
    """`split` identifies what `percept` reads. Each chunk of keys is kept in the user's cache."""
    cache, parts = Cache(cache_folder("keys"), __file__), []
    for start in tqdm(range(0, count, _CHUNK), f"{embedder} keys", leave=False):
        chunk = list(range(start, min(start + _CHUNK, count)))
        file = cache.path((embedder, split, chunk))
        if not file.exists():
            keys = [embedders.EMBEDDERS[embedder](*percept(record)[:2]) for record in chunk]
            write_arrays(file, {"keys": np.array(keys, np.float32)})
        parts.append(read_arrays(file)["keys"])
    return np.concatenate(parts)
