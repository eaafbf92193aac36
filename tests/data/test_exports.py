"""What labelling tools and the Crello hub give, as they give it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ralf_jax.data.dataset import Split
from ralf_jax.layout.boxes import to_edges
from ralf_jax.retrieval.library import Library
from tests.data.test_building import build, build_library, last_error

CASES = Path(__file__).parents[1] / "cases"
ROBOFLOW = CASES / "coco-roboflow-folder"


def pixel_edges(layouts):
    return (to_edges(layouts.boxes[layouts.present]) * [240, 360, 240, 360]).round(2).tolist()


def as_cvat(folder):
    (folder / "annotations").mkdir(parents=True)
    for own, subset in {"train": "Train", "valid": "Validation", "test": "Test"}.items():
        shutil.copytree(ROBOFLOW / own, images := folder / "images" / subset)
        (images / "_annotations.coco.json").rename(folder / f"annotations/instances_{subset}.json")
    return folder


def as_label_studio(folder):
    shutil.copytree(ROBOFLOW / "train", folder / "images", ignore=shutil.ignore_patterns("*.json"))
    coco = json.loads((ROBOFLOW / "train/_annotations.coco.json").read_text())
    for image in coco["images"]:
        image["file_name"] = f"..\\..\\label-studio\\media\\upload\\4\\{image['file_name']}"
    (folder / "result.json").write_text(json.dumps(coco))
    return folder


@pytest.mark.parametrize(
    ("export", "splits"),
    [(lambda folder: ROBOFLOW, "train val test"), (as_cvat, "train val test"), (as_label_studio, "train")],
)
def test_an_export_gives_its_own_boxes_and_splits(export, splits, tmp_path, capsys):
    source = export(tmp_path / "export")
    assert build("coco", source, tmp_path / "out") == 0
    found = [Split(tmp_path / "out", name) for name in splits.split()]
    assert found[0].manifest["splits"] == dict.fromkeys(splits.split(), 3)
    assert len({group for split in found for group in split.groups}) == 3 * len(found)
    assert build_library(source, tmp_path) == 0
    for layouts in (Library.load(tmp_path / "lib").layouts, *(split.layouts for split in found)):
        assert pixel_edges(layouts) == [[20, 22, 200, 58]] * 3
    assert ("3 pictures of the val split" in capsys.readouterr().out) == ("val" in splits)


def test_a_picture_that_the_export_does_not_list_is_named(tmp_path, capsys):
    source = as_label_studio(tmp_path / "export")
    shutil.copy(source / "images/a.jpg", source / "late.jpg")
    assert build_library(source, tmp_path) == 0
    assert f"skipped {source / 'late.jpg'}: no COCO file" in capsys.readouterr().err


def test_a_broken_or_ambiguous_export_is_not_read_as_bare_posters(tmp_path, capsys):
    (as_label_studio(tmp_path / "export") / "result.json").write_text('{"images": [')
    assert build_library(tmp_path / "export", tmp_path) == 2
    assert "result.json: line 1" in last_error(capsys)
    assert build_library(CASES / "coco-one-bad-box", tmp_path) == 2
    assert "several COCO files (empty.json, zero.json)" in last_error(capsys)


@pytest.mark.parametrize("name", ["zero.json", "empty.json"])
def test_one_bad_box_is_named_and_counted(name, tmp_path, capsys):
    assert build_library(CASES / "coco-one-bad-box" / name, tmp_path) == 0
    output = capsys.readouterr()
    assert pixel_edges(Library.load(tmp_path / "lib").layouts) == [[20, 22, 200, 58]] * 3
    assert "dropped 1 faulty boxes" in output.out and f"{name}: annotations[3].bbox" in output.err


def test_cvats_rotation_is_applied(tmp_path):
    assert build_library(CASES / "coco-cvat-rotation/boxes.json", tmp_path) == 0
    assert pixel_edges(Library.load(tmp_path / "lib").layouts) == [[10, 110, 50, 310], [20, 22, 200, 58]]


def test_crellos_lost_texts_are_counted_each_time(tmp_path, capsys):
    for _ in ("read", "cached"):
        assert build("crello", CASES / "crello-uncounted", tmp_path / "out") == 0
        dropped = Split(tmp_path / "out", "train").manifest["dropped"]
        assert dropped == {"texts that are empty, covered or off the canvas": 3}
        assert "row 4: layer '2'" in capsys.readouterr().err


def test_a_design_is_read_again_when_a_picture_that_it_links_to_changes(tmp_path):
    ground = {"type": "image", "box": [0, 0, 200, 300], "image": "ground.png"}
    layers = [ground, {"type": "text", "box": [20, 20, 160, 40], "text": "Sale"}]
    (tmp_path / "a.json").write_text(json.dumps({"width": 200, "height": 300, "layers": layers}))
    for level in (90, 200):
        Image.new("L", (50, 50), level).save(tmp_path / "ground.png")
        assert build("crello", tmp_path / "a.json", tmp_path / "out") == 0
        assert np.median(Split(tmp_path / "out", "train").percept(0).canvas) == level
