"""Runs code that was written for training as a trained network runs, for a validation loss."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import flax.linen as nn


def inference() -> AbstractContextManager[Any]:
    """Networks that are traced within drop nothing out, and normalise by their stored statistics."""
    return nn.intercept_methods(_settled)


def _settled(method: Callable[..., Any], args: Any, kwargs: Any, context: Any) -> Any:
    if context.method_name != "__call__":
        return method(*args, **kwargs)
    if isinstance(context.module, nn.Dropout):
        return args[0]
    if isinstance(context.module, nn.BatchNorm):
        object.__setattr__(context.module, "use_running_average", None)
        return method(args[0], use_running_average=True)
    return method(*args, **kwargs)
