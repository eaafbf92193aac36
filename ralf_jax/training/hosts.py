"""What host 0 hands to the other hosts of a run."""

import itertools
import json
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from jax.experimental import multihost_utils

_PATIENCE_MS = 7 * 24 * 3600 * 1000  # a host that has died is noticed sooner, by its heartbeat
_MEETINGS = itertools.count()


def wait_for_all() -> None:
    """Follows any work that a host does alone, since a collective gives up on a host that comes late."""
    ocp.multihost.get_barrier_sync_fn()(key=f"ralf-{next(_MEETINGS)}", timeout_ms=_PATIENCE_MS)


def from_host_0(tree: Any) -> Any:
    wait_for_all()
    return multihost_utils.broadcast_one_to_all(tree) if jax.process_count() > 1 else tree


def names_from_host_0(names: Sequence[str]) -> list[str]:
    """Only arrays can be sent, and every host must know their size."""
    text = np.frombuffer(json.dumps(names).encode(), np.uint8)
    sent = from_host_0(np.resize(text, int(from_host_0(len(text)))))
    return json.loads(sent.astype(np.uint8).tobytes())
