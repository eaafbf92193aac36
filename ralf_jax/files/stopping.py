"""Ctrl-C, SIGTERM and a closed terminal end a run at a point of its own choosing."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tqdm import tqdm

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collects the signals that arrive in the block, and lets the first take its course afterwards."""
    caught: list[int] = []
    wanted = _SIGNALS if threading.current_thread() is threading.main_thread() else []
    previous = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in wanted
        if signal.getsignal(number) is not signal.SIG_IGN  # as under nohup
    }
    try:
        yield caught
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def say(line: str, is_fault: bool = False) -> None:
    """Prints past a progress bar. A terminal or pipe that has closed is no reason to lose work."""
    stream = sys.stderr if is_fault else sys.stdout
    with suppress(OSError):
        tqdm.write(f"ralf: {line}" if is_fault else line, file=stream)
        stream.flush()
