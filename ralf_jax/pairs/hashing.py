"""Names and random draws that follow from contents. Stored data sets hold them, so they must not change."""

import hashlib
import random


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def dice(*parts: object) -> random.Random:
    """The same draws for the same parts, whatever else the data set holds."""
    return random.Random(digest(*parts))
