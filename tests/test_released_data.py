"""Everything that version 0.1.0 stored still opens, whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file

import ralf_jax
from ralf_jax.cli.main import main
from ralf_jax.data.dataset import Split
from ralf_jax.pairs.dataset.questions import questions
from ralf_jax.pairs.dataset.store import Dataset


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("released") / "0.1.0", tmp_path / "stored")


def ralf(*words):
    assert main(list(map(str, words))) == 0


def read(file):
    return json.loads(file.read_text())


def test_the_run_resumes_and_exports_the_model_that_it_exported_then(stored, tmp_path):
    # The optimiser's own count is at the schedule's end, where the rate is 0. So two more steps leave the
    # weights as they were only if both they and the optimiser's state were restored.
    (stored / "run/checkpoints/200").rename(stored / "run/checkpoints/198")
    ralf("train", "--config", "tiny", "--workdir", stored / "run")
    ralf("export", stored / "run", "--out", tmp_path / "model")
    assert read(tmp_path / "model/model.json")["step"] == 200
    for name in ("weights.safetensors", "library/entries.safetensors"):
        then, now = (load_file(folder / "model" / name) for folder in (stored, tmp_path))
        assert now.keys() == then.keys()
        for array in then:
            np.testing.assert_allclose(now[array], then[array], atol=1e-7, err_msg=array)


def test_the_model_generates_from_its_own_library(stored):
    designs = ralf_jax.load(stored / "model").generate(stored / "photo.png", ["logo", "text"], n=2)
    assert [sorted(element.label for element in each.elements) for each in designs] == [["logo", "text"]] * 2
    known = read(stored / "model/library/library.json")["ids"]
    assert len(set(designs[0].references) & set(known)) == 4


def test_the_starter_generates_from_the_library(stored):
    (design,) = ralf_jax.load(library=stored / "library").generate(stored / "photo.png", ["text"], n=1)
    assert [element.label for element in design.elements] == ["text"]
    assert design.references and set(design.references) <= set(read(stored / "library/library.json")["ids"])


def test_the_result_is_drawn_again(stored, tmp_path):
    (layout,) = read(stored / "result.json")["layouts"]
    (stored / "layout.json").write_text(json.dumps(layout))
    ralf("generate", stored / "photo.png", "--brief", stored / "layout.json", "--out", tmp_path / "out")
    (again,) = read(tmp_path / "out/photo.json")["layouts"]

    def placed(each):
        return {part["id"]: (part["label"], part["box"], part.get("text")) for part in each["elements"]}

    assert placed(again) == placed(layout)
    assert {name: again["fit"][name] for name in layout["fit"]} == layout["fit"]
    assert Image.open(tmp_path / "out/photo-1.png").size == (300, 250)
    assert ">Shop now<" in (tmp_path / "out/photo-1.svg").read_text()


@pytest.mark.parametrize(
    ("folder", "name", "records"),
    [("dataset", "train", 9), ("dataset", "val", 3), ("run/.shapes", "train", 50), ("run/.shapes", "val", 2)],
)
def test_every_record_of_a_data_set_is_read(stored, folder, name, records):
    split = Split(stored / folder, name)
    assert (len(set(split.ids)), split.labels) == (records, ("logo", "text", "underlay"))
    assert split.counts.all() and (split.layouts.boxes[split.layouts.present] > 0).all()
    assert {split.percept(record).canvas.shape for record in range(records)} == {(350, 240, 3)}


def test_every_design_and_pair_of_the_pairs_data_set_is_read(stored):
    data, files = Dataset(stored / "pairs"), sorted((stored / "pairs/records").iterdir())
    assert len(files) == 2
    for record in map(read, files):
        assert len(data.design(record["key"]).shown) == sum(record["layers"].values())
        asked = [each for each in questions(data, record["split"]) if each.key == record["key"]]
        assert {frozenset((each.query, each.partner)) for each in asked} == {
            frozenset((pair["lower"], pair["upper"])) for pair in record["pairs"]
        }
