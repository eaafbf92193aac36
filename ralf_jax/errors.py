"""The one exception that users are meant to see, and the wording of its messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from reprlib import repr as abridged
from typing import Any


class InputError(ValueError):
    """Bad input, or input past a limit. The message is one line naming the file, field and cause."""


def unknown(what: str, name: Any, known: Iterable[str]) -> str:
    """The cause to give for a name that is not among the known ones."""
    by_key = {choice.lower(): choice for choice in known}
    close = get_close_matches(str(name).lower(), by_key, n=1)
    hint = f"; did you mean {by_key[close[0]]!r}?" if close else ""
    return f"unknown {what} {abridged(name)}{hint} (known: {', '.join(by_key.values()) or 'none'})"


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts the file or field that is being read before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
