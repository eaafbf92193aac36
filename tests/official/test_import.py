"""From a miniature of the authors' archive to folders, reports and tables."""

import json
import shutil
import zipfile

import numpy as np
import pytest
import yaml

from ralf_jax.cli.main import main
from ralf_jax.data.dataset import Split
from ralf_jax.evaluation.fid_network import FidNetwork
from ralf_jax.files.folders import read_arrays
from ralf_jax.generators.model import Model
from ralf_jax.retrieval.library import Library
from scripts import reproduce
from tests.miniature import write_pku
from tests.official import archive
from tests.official_cases import INPUTS, LABELS, case


def run(*words):
    return main(list(map(str, words)))


def test_the_data_has_the_exact_boxes_and_the_tables_as_ids(imported, no_torch):
    train = Split(imported / "data/pku", "train")
    assert list(train.ids) == list(archive.TRAIN)
    for row, given in enumerate(archive.TRAIN.values()):
        boxes = train.layouts.boxes[row, : len(given["boxes"])]
        assert np.array_equal(boxes[::-1], np.float32(given["boxes"]))
    lists = yaml.safe_load((imported / "data/pku/neighbours/test.yaml").read_bytes())
    assert [archive.TRAIN[name] for name in lists["1"][:16]] == INPUTS["b"]["neighbours"]
    assert not Split(imported / "data/pku", "unannotated").counts.any()


def test_from_the_archive_to_a_table(cache, tmp_path):
    words = ["--released", cache, "--out", tmp_path, "--tables", "1", "5", "--generators", "ralf"]
    reproduce.main([*map(str, words), "--evaluate=--no-shm --seeds 1 --top-k 1"])
    text = (tmp_path / "tables.md").read_text()
    table = text.split("## ")[1]
    assert "| RALF (ours) |" in table and "| RALF (paper) | 0.119 |" in table and "published lists" in table
    assert "| FID ↓ |" in table  # with no asterisk
    assert "there is no ralf_uncond_cgl" in text and "there is no ralf_cwh_pku10" in text

    (report,) = tmp_path.glob("score-*")
    layouts = read_arrays(report / "layouts.safetensors")
    for at, name in enumerate("ab"):
        greedy = case("unconstrained", name)["greedy"]
        assert layouts["labels"][0, at].tolist() == greedy["labels"]
        np.testing.assert_allclose(layouts["boxes"][0, at], greedy["boxes"], atol=1e-6)
    theirs = FidNetwork.load(next(tmp_path.glob("imported-*/fid/pku10.safetensors")), LABELS)
    assert json.loads((report / "scores.json").read_bytes())["protocol"]["fid_network"] == theirs.hash


def test_a_model_alone_has_cgls_sizes_and_says_what_it_retrieves(tmp_path, capsys):
    folder = archive.write_model(tmp_path, "ralf", "chw", "cgl")
    assert run("import", folder / "gen_final_model.pt", "--out", tmp_path / "out") == 0
    assert "retrieves the starter's layouts" in capsys.readouterr().out
    out = tmp_path / "out/models/ralf_cwh_cgl"
    model = Model.load(out)
    assert (model.trained_on.tasks, model.labels) == (("sizes",), tuple(archive.LABELS["cgl"]))
    assert len(Library.load(out / "library").for_model(model.labels, model.perception)) > 16


def test_a_zip_and_then_a_part_of_it_keep_the_neighbours_and_the_fid_network(tmp_path):
    data, out = archive.write_data(tmp_path / "cache", "cgl"), tmp_path / "out"
    archive.write_fid(tmp_path / "cache", "cgl")
    with zipfile.ZipFile(tmp_path / "cache.zip", "w") as packed:
        for file in (tmp_path / "cache").rglob("*"):
            packed.write(file, file.relative_to(tmp_path))
    for source in (tmp_path / "cache.zip", data):
        assert run("import", source, "--out", out) == 0
        assert len(list(out.glob("data/cgl/neighbours/*.yaml"))) == 4
        assert FidNetwork.load(
            out / "data/cgl/fid_network.safetensors", archive.LABELS["cgl"]
        ).origin.published
    assert not list(out.glob(".unpacked*"))


def test_pku_from_another_copy_gets_the_published_lists_and_the_fid_network(cache, tmp_path):
    pku = write_pku(tmp_path, counts={"train": 2, "val": 1, "test": 1, "unannotated": 1})
    given = ["--pku", pku.source, "--splits", pku.splits, "--neighbour-lists", pku.neighbours]
    assert run("import", cache / "PRECOMPUTED_WEIGHT_DIR/fidnet", "--out", tmp_path / "out", *given) == 0
    data = tmp_path / "out/data/pku"
    assert (data / "neighbours/test.yaml").read_text() == (pku.neighbours / "test.yaml").read_text()
    assert (data / "fid_network.safetensors").exists() and len(Split(data, "train")) == 2


class Touching:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return open, (str(self.file), "w")


def test_each_faulty_part_is_named_and_the_rest_is_imported(cache, tmp_path, capsys):
    source, few = tmp_path / "cache", archive.state_dict("fidnet")
    shutil.copytree(cache / "PRECOMPUTED_WEIGHT_DIR/fidnet", source / "fidnet")
    archive.save({}, source / "fidnet/other/model_best.pth.tar")
    archive.write_model(source, "autoreg", "c", "pku", {"weight": Touching(tmp_path / "ran")})
    archive.write_model(source, "autoreg", "cwh", "pku", few)
    archive.write_model(source, "autoreg", "uncond", "pku", {})
    archive.write_model(source, "autoreg", "relation", "pku", {"decoder.emb.weight": few["emb_label.weight"]})
    archive.write_model(source, "ralf", "c", "pku", {}, use_multitask=True)
    archive.write_model(source, "ralf", "cwh", "pku", {}, _target_="models.RetrievalAugmentedLayoutDM")
    cut = archive.write_model(source, "ralf", "partial", "pku", few) / "gen_final_model.pt"
    cut.write_bytes(cut.read_bytes()[:5000])
    (archive.write_data(source, "cgl") / "train-00000-of-00002.parquet").unlink()
    assert run("import", source, "--out", tmp_path / "out") == 2
    told = capsys.readouterr().err
    for line in (
        "autoreg_c_pku10/gen_final_model.pt: is damaged, or holds more than plain data",
        "emb_label.weight: is no part of this model",
        "autoreg_uncond_pku10/gen_final_model.pt: lacks",
        "decoder.emb.weight: its shape (3, 256) does not fit",
        "config.yaml: generator.use_multitask: is True",
        "ralf_cwh_pku10 is left out",
        "other/model_best.pth.tar is left out",
        "ralf_partial_pku10/gen_final_model.pt: is not a whole PyTorch file",
        "has 1 of the 2 parquet files of train",
        "7 of its parts could not be imported",
    ):
        assert line in told
    assert not (tmp_path / "ran").exists() and not (tmp_path / "out/models").exists()
    assert (tmp_path / "out/fid/pku10.safetensors").exists()


def test_a_table_of_another_data_set_is_refused(tmp_path, capsys):
    archive.write_data(tmp_path / "cache", "cgl")
    archive.save({"0": [32]}, tmp_path / "cache" / archive.TABLE.format("cgl", "test"))
    assert run("import", tmp_path / "cache", "--out", tmp_path / "out") == 2
    told = capsys.readouterr()
    assert "names a row past the 32" in told.err and "no neighbours for test" in told.out


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone", "no such file"), ("cut.zip", "not a whole zip"), (".", "nothing was imported")],
)
def test_what_is_not_the_archive_is_refused(name, message, tmp_path, capsys):
    pytest.importorskip("torch")
    (tmp_path / "cut.zip").write_bytes(b"PK\3\4")
    assert run("import", tmp_path / name, "--out", tmp_path / "out") == 2
    assert message in capsys.readouterr().err


def test_without_pytorch_the_extra_is_named(tmp_path, no_torch, capsys):
    assert run("import", tmp_path, "--out", tmp_path / "out") == 2
    assert "pip install '.[torch]'" in capsys.readouterr().err
