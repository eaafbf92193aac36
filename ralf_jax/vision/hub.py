"""Pretrained tensors from the Hugging Face hub, and strict loading into Flax trees."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors.numpy import load_file

from ralf_jax.errors import InputError

WEIGHTS = "model.safetensors"


def load_tensors(repo_id: str) -> dict[str, np.ndarray]:
    return load_file(fetch(repo_id, WEIGHTS))


def fetch(repo_id: str, name: str, revision: str | None = None) -> str:
    """The path of a repository's file. Once it is cached, the network is not touched."""
    path = try_to_load_from_cache(repo_id, name, revision=revision)
    if isinstance(path, str):
        return path
    try:
        return hf_hub_download(repo_id, name, revision=revision)
    except Exception as error:  # the client raises its transport's errors as well as its own
        command = f"hf download {repo_id} {name}" + (f" --revision {revision}" if revision else "")
        raise InputError(
            f"{repo_id}: cannot download {name} ({type(error).__name__}). On a machine that is "
            f"online, run `{command}` and copy its Hugging Face cache here "
            "(~/.cache/huggingface, or the folder that HF_HOME names)"
        ) from error


def fill(template: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Nests `tensors`, named "a/b/c", like `template`. Names and shapes must agree exactly."""
    wanted = flatten_dict(template, sep="/")
    faults = [f"{name} is missing" for name in wanted if name not in tensors]
    for name, tensor in tensors.items():
        if name not in wanted:
            faults.append(f"{name} is unexpected")
        elif tensor.shape != wanted[name].shape:
            faults.append(f"{name} has shape {tensor.shape}, not {wanted[name].shape}")
    if faults:
        raise ValueError("weights do not match the model: " + "; ".join(faults))
    return unflatten_dict(dict(tensors), sep="/")
