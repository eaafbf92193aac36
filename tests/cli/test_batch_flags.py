import shlex
from argparse import ArgumentParser
from pathlib import Path

import pytest

from ralf_jax.cli.batch_flags import add_sizes, read_sizes
from ralf_jax.errors import InputError


def read(line):
    add_sizes(parser := ArgumentParser())
    sizes, files = read_sizes(parser.parse_args(shlex.split(line)).size)
    return [str(size) for size in sizes], files


@pytest.mark.parametrize(
    "line",
    [
        "--size 300x250,1200x628",
        "--size 1200x628 300x250",
        "--size=landscape --size 300x250 --size 300X250",
        "--size landscape, medium-rectangle,",
        "--size '1200 x 628' 'medium rectangle'",
        "--size 'Medium Rectangle 1200 x 628'",
        "--size 1200 x 628 medium rectangle",
    ],
)
def test_commas_spaces_and_repeats_say_the_same(line):
    assert read(line) == (["300x250", "1200x628"], [])


def test_files_may_follow_the_sizes(tmp_path):
    (bare := tmp_path / "no suffix").touch()
    line = f"--size story square 'a, b.jpg' 300x250.png '{bare}'"
    assert read(line) == (["1080x1080", "1080x1920"], [Path("a, b.jpg"), Path("300x250.png"), bare])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--size story sqare leaderboard", "'sqare'; did you mean 'square'"),
        ("--size story 10 x 10", "10x10: each side must be"),
        ("--size photo.jpg", "unknown size 'photo.jpg'"),
        ("--size ,", "is empty"),
        ("--size story --size reel", "1080x1920 is asked for twice"),
    ],
)
def test_a_word_that_is_no_size_is_named(line, cause):
    with pytest.raises(InputError, match=cause):
        read(line)
