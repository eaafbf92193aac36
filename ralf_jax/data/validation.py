"""A validation split for a source that has none."""

from collections.abc import Iterable

from ralf_jax.files.cache import digest

SHARE = 0.1
AT_MOST_ONE_IN = 5  # so a source of fewer keeps all to train on


def held_out(keys: Iterable[str]) -> set[str]:
    """Each key's own hash decides, so it keeps its side as a source grows, once the source is not tiny."""
    lots = {key: int(digest(key)[:8], 16) / 16**8 for key in keys}
    drawn = sum(1 for lot in lots.values() if lot < SHARE)
    return set(sorted(lots, key=lots.__getitem__)[: min(max(1, drawn), len(lots) // AT_MOST_ONE_IN)])
