"""One run holds an output folder at a time. The hosts that share a run hold it together."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ralf_jax.errors import InputError
from ralf_jax.files.folders import holding
from ralf_jax.files.receipts import upgrade


@contextmanager
def hold(out: Path, records: Path, run: str, host: int) -> Iterator[None]:
    """Each host locks a file of its own, named after `run`. The system frees it if the process is killed."""
    if os.path.lexists(out) and not os.path.isdir(out):
        raise InputError(f"{out}: is not a folder")
    locks = records / "locks"
    made = [folder for folder in (locks, *locks.parents) if not os.path.lexists(folder)]
    own, gate = locks / f"{run}-{host}.lock", locks / "gate"
    with ExitStack() as stack:
        try:
            locks.mkdir(parents=True, exist_ok=True)
            with FileLock(gate):  # or two runs that start together could turn each other away
                for other in locks.glob("*.lock"):
                    if not other.name.startswith(f"{run}-"):
                        with holding(out, other):  # refuses if that run is still going
                            pass
                        other.unlink(missing_ok=True)
                stack.enter_context(holding(out, own))
                upgrade(records)
        except OSError as error:
            raise InputError(f"{out}: cannot write here: {error.strerror}") from error
        try:
            yield
        finally:
            with suppress(OSError):  # a run that wrote nothing leaves no folder behind
                if records in made and set(records.glob("*/*")) <= {own, gate}:
                    own.unlink()
                    gate.unlink(missing_ok=True)
                    for folder in made:
                        folder.rmdir()
