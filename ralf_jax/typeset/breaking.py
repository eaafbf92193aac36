"""Where a text may break, and its best-balanced breaks for each number of lines."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from icu4py.breakers import LineBreaker
from jaxtyping import Float

# Unicode allows a break after a hyphen and between Korean syllables, but both are inside a word.
_INSIDE_WORD = re.compile(r"[-\u2010]\S|[\uac00-\ud7a3]\w|\w[\uac00-\ud7a3]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\ud800-\udfff\ufeff\ufffe\uffff]")


def tidy(text: str) -> str:
    """Keeps line breaks as "\\n", collapses spaces and tabs, and drops control characters."""
    lines = (re.sub(r"[ \t]+", " ", _UNPRINTABLE.sub("", line)).strip() for line in text.splitlines())
    return "\n".join(lines).strip()


def break_points(text: str) -> list[int]:
    """The offsets at which a line may start or end, both ends of the text included."""
    points = [0]
    for piece in LineBreaker(text, "und@lb=strict"):
        points.append(points[-1] + len(piece))
    return [at for at in points if at == 0 or not _INSIDE_WORD.fullmatch(text[at - 1 : at + 1])]


def balanced_wraps(text: str, advances: Float[np.ndarray, " chars"], most: int) -> Iterator[Sequence[str]]:
    """The lines of `text` for each possible line count up to `most`, fewest first."""
    points = np.array(break_points(text))
    pen = np.concatenate([[0], np.cumsum(advances)])
    trimmed = np.array([len(text[:at].rstrip(" ")) for at in points])
    first = np.array([text.count("\n", 0, at) for at in points])
    last = np.array([text.count("\n", 0, max(at - 1, 0)) for at in points])
    allowed = (points[:, None] < points) & (first[:, None] == last)
    # A high power makes the longest line nearly all that counts, and still evens out the others.
    cost = np.where(allowed, (pen[trimmed] - pen[points][:, None]) ** 8, np.inf)

    best, choices = np.where(points == 0, 0.0, np.inf), []
    for _ in range(min(most, len(points) - 1)):
        totals = best[:, None] + cost
        best = totals.min(0)
        choices.append(totals.argmin(0))
        if np.isfinite(best[-1]):
            path = [len(points) - 1]
            for choice in reversed(choices):
                path.append(choice[path[-1]])
            yield [text[start:stop].strip(" \n") for start, stop in pairwise(points[path[::-1]])]
