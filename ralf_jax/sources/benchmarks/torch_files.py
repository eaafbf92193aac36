"""Reads PyTorch files without running any code that they name."""

import pickle
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ralf_jax.errors import InputError
from ralf_jax.vision.extras import require


def require_torch() -> ModuleType:
    return require("torch", "torch", "ralf import")


def read_torch(file: Path) -> dict[Any, Any]:
    """The mapping that `file` holds. Its tensors are still PyTorch's."""
    torch = require_torch()
    try:
        with torch.serialization.safe_globals(_harmless()):
            content = torch.load(file, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise InputError(f"{file}: is damaged, or holds more than plain data, so it is not opened") from error
    except Exception as error:  # PyTorch raises whatever its parsers meet
        raise InputError(f"{file}: is not a whole PyTorch file ({type(error).__name__})") from error
    if not isinstance(content, dict):
        raise InputError(f"{file}: holds a {type(content).__name__}, and not a mapping")
    return content


def read_tensors(file: Path) -> dict[str, np.ndarray]:
    """A state dict, which may lie under `state_dict`."""
    content, torch = read_torch(file), require_torch()
    tensors = content.get("state_dict", content)
    if not isinstance(tensors, dict) or not all(map(torch.is_tensor, tensors.values())):
        raise InputError(f"{file}: is not a state dict of tensors")
    return {str(name): tensor.detach().float().numpy() for name, tensor in tensors.items()}


def _harmless() -> list[Any]:
    """What the authors' files may hold beside tensors. PyTorch fills no defaultdict, so it becomes a dict."""
    rebuilders = {"scalar": np.int64().__reduce__()[0], "_reconstruct": np.empty(0).__reduce__()[0]}
    return [
        (lambda *_: {}, "collections.defaultdict"),
        list,
        np.ndarray,
        np.dtype,
        *(type(np.dtype(code)) for code in ("i4", "i8", "f4", "f8")),
        *(
            (function, f"numpy.{core}.multiarray.{name}")
            for core in ("core", "_core")
            for name, function in rebuilders.items()
        ),
    ]
