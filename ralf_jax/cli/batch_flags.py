"""Flags of the commands that fill an output folder: --size and --prune."""

import argparse
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ralf_jax.errors import InputError

if TYPE_CHECKING:
    from ralf_jax.poster.framing.sizes import Size

_Parser = Callable[[str], "Size"]

_MOST_WORDS = 6  # of one size, such as 1200 x 628
_SUFFIX = re.compile(r"\.[A-Za-z]\w*$")


def add_sizes(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "--size",
        required=required,
        nargs="+",
        action="append",
        default=[],
        metavar="WxH",
        help="or a preset, such as story or A4, or 210x297mm; separate several by commas or spaces",
    )


def add_prune(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--prune",
        action="store_true",
        help="then delete superseded/, and these inputs' files that are not asked for; edited files stay",
    )


def read_sizes(
    flags: Sequence[Sequence[str]], dpi: int | None = None, bleed: str | None = None
) -> tuple[list["Size"], list[Path]]:
    """The sizes in each --size's words, and the files that followed them on the command line."""
    from ralf_jax.poster.framing.sizes import parse_size

    parse = partial(parse_size, dpi=dpi, bleed=bleed)
    sizes: dict[str, Size] = {}
    files = []
    for first, *others in flags:
        files += [Path(word) for word in others if _is_file(word, parse)]
        text = " ".join([first, *(word for word in others if not _is_file(word, parse))])
        if not (found := [size for part in re.split("[,;]", text) for size in _sizes(part.split(), parse)]):
            raise InputError("--size: is empty")
        for size in found:
            if sizes.setdefault(str(size), size) != size:
                raise InputError(f"size: {size} is asked for twice, and both would have the same file names")
    return sorted(sizes.values()), files


def _is_file(word: str, parse: _Parser) -> bool:
    return not _leading_size([word], parse) and bool(os.path.isfile(word) or _SUFFIX.search(word))


def _sizes(words: list[str], parse: _Parser) -> Iterator["Size"]:
    while words:
        # Where no size starts, the words up to the next one go to the parser for its account of the fault.
        starts = (at for at in range(1, len(words)) if _leading_size(words[at:], parse))
        count = _leading_size(words, parse) or next(starts, len(words))
        yield parse(" ".join(words[:count]))
        words = words[count:]


def _leading_size(words: list[str], parse: _Parser) -> int:
    """The most of the first words that make one size."""
    for count in range(min(len(words), _MOST_WORDS), 0, -1):
        with suppress(InputError):
            parse(" ".join(words[:count]))
            return count
    return 0
