import pytest

from ralf_jax.errors import InputError
from ralf_jax.poster.brief import load_brief
from ralf_jax.poster.framing.sizes import Size, parse_size


def test_paper_is_named_or_measured_in_any_unit():
    spellings = ["A4", " a4 ", "A4-portrait", "210x297mm", "210 mm × 297 mm", "21x29.7CM", "21cmx297mm"]
    assert {parse_size(size) for size in spellings} == {Size(2480, 3508, dpi=300)}
    assert parse_size("A4 landscape") == parse_size("a4-landscape") == Size(3508, 2480, dpi=300)
    assert parse_size("Letter", 150) == parse_size("8.5x11in", 150) == Size(1275, 1650, dpi=150)
    assert parse_size("612x792pt", 72) == Size(612, 792, dpi=72)


def test_a_dpi_leaves_a_size_in_pixels_as_it_is():
    assert parse_size("1200x628px") == Size(1200, 628)
    assert parse_size("landscape", dpi=144) == Size(1200, 628, dpi=144)


def test_bleed_is_never_less_than_asked():
    assert parse_size("A5", bleed="3mm").bleed == 36  # 35.4
    assert parse_size("letter", 200, "0.125 in").bleed == 25
    assert parse_size((900, 600), bleed="3mm") == Size(900, 600, dpi=300, bleed=36)
    assert parse_size((900, 600), bleed="10px") == Size(900, 600, bleed=10)
    assert parse_size("A5", bleed="0").bleed == 0
    size = parse_size("A5", 150, "3mm")
    assert parse_size(size) == size


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["8.5x11"], "whole pixels"),
        (["210mmx300px"], "whole pixels"),
        (["0x297mm"], "each side"),
        (["leter"], "letter"),
        (["A4", 0], "dpi: must be from"),
        (["A4", 300, "3"], "bleed: '3' is not a length with its unit"),
        (["A4", 300, "-3mm"], "not a length"),
        (["A4", 300, "3in"], "over 50mm"),
        (["16000x400", 300, "3mm"], "each side"),
    ],
)
def test_a_bad_size_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        parse_size(*arguments)


@pytest.mark.parametrize("size", ["A0", "300x50cm"])
def test_paper_too_large_for_its_dpi_is_told_one_that_fits(size):
    with pytest.raises(InputError, match=r"at 300 dpi.*try a dpi of \d+$") as error:
        parse_size(size, bleed="5mm")
    dpi = int(str(error.value).split()[-1])
    assert parse_size(size, dpi, "5mm").dpi == dpi
    with pytest.raises(InputError):
        parse_size(size, dpi + 4, "5mm")


@pytest.mark.parametrize(("paper", "dpi"), [("A4", None), ("A4", 150), ("A0", 100), ("4x4in", 72)])
def test_a_paper_in_sizes_holds_at_any_dpi_and_not_on_a_screen(paper, dpi):
    brief = load_brief({"elements": ["text"], "sizes": {paper: {"align": "right"}}})
    size = parse_size(paper, dpi)
    assert brief.at(*size[:2], dpi=size.dpi).align == "right"
    assert brief.at(1080, 1080).align is None
