"""One bad file, record or box does not stop the rest: it is named and counted."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ralf_jax.errors import InputError
from ralf_jax.files.folders import WriteError

BAD_BOXES, BAD_PICTURES = "faulty boxes", "pictures that cannot be used"


def tell_skipped(fault: object) -> None:
    tqdm.write(f"ralf: skipped {fault}", file=sys.stderr)


def skip(dropped: Counter[str], cause: str, fault: object) -> None:
    """`fault` names the thing, and `cause` is the plural that it is counted under."""
    tell_skipped(fault)
    dropped[cause] += 1


@contextmanager
def skipping(dropped: Counter[str], cause: str) -> Iterator[None]:
    """Bad input ends the block, and no more."""
    try:
        yield
    except WriteError:
        raise
    except InputError as error:
        skip(dropped, cause, error)
