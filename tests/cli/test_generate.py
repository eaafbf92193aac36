import json
import shutil
import subprocess
import sys

import pikepdf
import pytest
from PIL import Image

import ralf_jax
from ralf_jax.cli.main import main
from ralf_jax.poster.designer import Designer


@pytest.fixture
def generate(starter, monkeypatch, tmp_path):
    assert ralf_jax.load().model.config == starter.model.config
    monkeypatch.setattr(Designer, "load", lambda *_: starter)  # compiled once for all tests
    return lambda *words: main(["generate", *map(str, words), "--out", str(tmp_path / "out")])


def written(tmp_path):
    return sorted(path.name for path in (tmp_path / "out").glob("[!.]*"))


def test_it_writes_json_png_and_svg_at_the_photos_size(generate, examples, tmp_path):
    assert generate(examples / "rocket.jpg", "--elements", "Logo, text,text", "-n", 2) == 0
    assert written(tmp_path) == [
        "rocket-1.png",
        "rocket-1.svg",
        "rocket-2.png",
        "rocket-2.svg",
        "rocket.json",
    ]
    result, size = (
        json.loads((tmp_path / "out/rocket.json").read_text()),
        Image.open(examples / "rocket.jpg").size,
    )
    assert (result["image"], result["width"], result["height"]) == ("rocket.jpg", *size)
    assert Image.open(tmp_path / "out/rocket-2.png").size == size
    assert [element["label"] for element in result["layouts"][1]["elements"]] == ["logo", "text", "text"]


def test_print_files_have_the_papers_size_and_its_bleed(generate, examples, tmp_path, capsys):
    flags = [examples / "rocket.jpg", "--elements", "text", "-n", 1, "--format", "png,pdf", "--dpi", 127]
    assert generate(*flags, "--size", "A6", "landscape", "--bleed", "3mm") == 0
    image = Image.open(tmp_path / "out/rocket-740x525-1.png")  # 148 by 105 mm, at five pixels to each
    assert (image.size, image.info["dpi"]) == ((770, 555), pytest.approx((127, 127)))
    with pikepdf.open(tmp_path / "out/rocket-740x525-1.pdf") as pdf:
        millimetres = [float(edge) * 25.4 / 72 for edge in (*pdf.pages[0].TrimBox, *pdf.pages[0].MediaBox)]
    assert millimetres == pytest.approx([3, 3, 151, 108, 0, 0, 154, 111], abs=0.01)

    assert generate(*flags, "--bleed", "1mm") == 0
    width, height = Image.open(examples / "rocket.jpg").size
    assert Image.open(tmp_path / "out/rocket-1.png").size == (width + 10, height + 10)
    assert generate(*flags, "--bleed", "3") == 2 and "bleed: '3'" in capsys.readouterr().err


def test_other_sizes_formats_and_ranks_stay_until_pruned(generate, examples, tmp_path):
    photo, first = examples / "rocket.jpg", ["rocket-1.jpg", "rocket-2.jpg", "rocket.json"]
    assert generate(photo, "-n", 2, "--elements", "text", "--format", "json,jpg") == 0
    before = [(tmp_path / "out" / name).read_bytes() for name in first]
    assert generate(photo, "-n", 1, "--format", "saliency") == 0
    assert generate("--size", "300x250", photo, "-n", 1, "--format", "json") == 0
    assert [(tmp_path / "out" / name).read_bytes() for name in first] == before
    assert {"rocket-saliency.png", "rocket-300x250.json"} < set(written(tmp_path))
    assert generate(photo, "-n", 1, "--format", "jpg", "--prune") == 0
    assert written(tmp_path) == ["index.html", "report.csv", "rocket-1.jpg"]
    assert "300x250" not in (tmp_path / "out/report.csv").read_text()


def test_another_photo_of_the_same_name_is_refused(generate, examples, tmp_path, capsys):
    for folder, photo in (("shoes", "rocket.jpg"), ("bags", "coffee.jpg")):
        (tmp_path / folder).mkdir()
        shutil.copy(examples / photo, tmp_path / folder / "main.jpg")
    assert generate(tmp_path / "shoes/main.jpg", "--format", "json") == 0
    before = (tmp_path / "out/main.json").read_text()
    assert generate(tmp_path / "bags/main.jpg", "--format", "json") == 2
    assert str(tmp_path / "shoes/main.jpg") in capsys.readouterr().err
    assert (tmp_path / "out/main.json").read_text() == before


def test_a_placeholder_needs_rows_but_a_results_braces_are_words(generate, examples, tmp_path, capsys):
    brief, photo = tmp_path / "brief.json", examples / "rocket.jpg"
    brief.write_text(json.dumps([{"label": "text", "text": "From {price}"}]))
    assert generate(photo, "--brief", brief) == 2
    assert "needs --rows; for literal braces write {{price}}" in capsys.readouterr().err

    brief.write_text(json.dumps([{"label": "text", "text": "{{price}} {{{{"}]))
    posters = []
    for _ in range(2):
        assert generate(photo, "--brief", brief, "-n", 1, "--format", "json,png") == 0
        (layout,) = json.loads((tmp_path / "out/rocket.json").read_text())["layouts"]
        assert [element["text"] for element in layout["elements"] if "text" in element] == ["{price} {{"]
        posters.append((tmp_path / "out/rocket-1.png").read_bytes())
        brief.write_text(json.dumps(layout))
        shutil.rmtree(tmp_path / "out")
    assert posters[0] == posters[1]


def test_a_bad_photo_neither_stops_nor_changes_the_rest(generate, examples, tmp_path, capsys):
    (tmp_path / "broken.jpg").write_text("not a photo")
    assert generate(examples / "coffee.jpg", "--format", "json") == 0
    alone = (tmp_path / "out/coffee.json").read_text()
    assert (
        generate(
            examples / "rocket.jpg", tmp_path / "broken.jpg", examples / "coffee.jpg", "--format", "json"
        )
        == 2
    )
    assert written(tmp_path) == ["coffee.json", "rocket.json"]
    assert (tmp_path / "out/coffee.json").read_text() == alone
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "warning: " not in line)
    assert "broken.jpg" in line


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--elements", "text,lgoo"], "did you mean 'logo'"),
        (["--elements", ",".join(["text"] * 11)], "10 slots"),
        (["--format", "pgn"], "format"),
        (["-n", "0"], "n: must be from 1"),
        (["--seed", "-1"], "seed: must be from 0"),
        (["--brief", "missing.json"], "missing.json"),
        (["--colour", "red"], "unrecognized arguments"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(generate, examples, tmp_path, capsys, words, message):
    assert generate(examples / "rocket.jpg", examples / "coffee.jpg", *words) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_photos_that_share_a_name_are_refused(generate, examples, tmp_path):
    shutil.copy(examples / "coffee.jpg", tmp_path / "Rocket.jpg")
    assert generate(examples / "rocket.jpg", tmp_path / "Rocket.jpg") == 2
    assert not (tmp_path / "out").exists()


def test_the_starter_generates_without_tfds_or_pytorch(examples, tmp_path):
    program = (
        "import sys; from ralf_jax.cli.main import main; status = main(sys.argv[1:]);"
        "print(status, {'tensorflow_datasets', 'tensorflow', 'torch', 'grain'} & set(sys.modules))"
    )
    words = ["generate", examples / "rocket.jpg", "--out", tmp_path, "-n", "1"]
    result = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    assert result.stdout.splitlines()[-1] == "0 set()", result.stderr
