"""Libraries and data sets from finished posters and layered designs that the tests make."""

import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from ralf_jax.cli.main import main
from ralf_jax.data import posters
from ralf_jax.data.dataset import Split
from ralf_jax.layout.boxes import to_edges
from ralf_jax.render.psd_file import PsdLayer, psd_bytes
from ralf_jax.retrieval.library import Library
from ralf_jax.sources import archive
from tests.data.test_building import GROUND, build, last_error
from tests.sources.test_designs import crello


def write_poster(file, top=60, words="SUMMER SALE"):
    """Returns the edges of its ink, in fractions."""
    image, font = Image.new("RGB", (400, 600), GROUND), ImageFont.load_default(48)
    ImageDraw.Draw(image).text((30, top), words, "black", font)
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file)
    return np.divide(ImageDraw.Draw(image).textbbox((30, top), words, font), (400, 600, 400, 600))


def library(source, out, model):
    return main(["library", "build", str(source), "--model", str(model), "--out", str(out)])


def test_a_messy_folder_gives_its_posters_and_only_new_files_are_read(
    tmp_path, tiny_model, capsys, monkeypatch
):
    folder, out = tmp_path / "posters", tmp_path / "posters/library"
    inks = [write_poster(folder / "2024/Spring.PNG", 400), write_poster(folder / "a.jpg")]
    shutil.copy(folder / "a.jpg", folder / "a (copy).jpg")
    write_poster(folder / "__MACOSX/b.jpg", 200)
    write_poster(folder / "blank.png", words="")
    for name in ("._a.jpg", "Thumbs.db", "broken.jpg", "broken.psd", "cut.psd", "print.pdf"):
        (folder / name).write_bytes(name.encode())
    assert library(folder, out, tiny_model) == 0
    output, found = capsys.readouterr(), Library.load(out)
    assert found.ids == ["2024/Spring.PNG", "a.jpg"] and "dropped 1 duplicates" in output.out
    named = re.findall(f"skipped {re.escape(str(folder))}/(.*?):", output.err)
    assert sorted(named) == ["a (copy).jpg", "blank.png", "broken.jpg", "broken.psd", "cut.psd", "print.pdf"]
    np.testing.assert_allclose(to_edges(found.layouts.boxes[:, 0]), inks, atol=0.03)
    assert (found.keys @ found.perception(Image.new("RGB", (400, 600), GROUND)).key).min() > 0.999  # erased
    assert Image.open(out / "sheet.png").size == (400, 200)

    calls = []
    for module, name in ((archive, "find_text"), (posters, "erase")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, real=real, name=name: calls.append(name) or real(*a))
    write_poster(folder / "new.png", 250)
    (folder / "a (copy).jpg").unlink()
    (folder / "a.jpg").rename(folder / "renamed.jpg")
    assert library(folder, out, tiny_model) == 0
    assert Library.load(out).ids == ["2024/Spring.PNG", "new.png", "renamed.jpg"]
    assert calls == ["find_text", "erase"] and "3 layouts, 1 of them new" in capsys.readouterr().out


def test_corrected_boxes_feed_back_and_are_never_overwritten(tmp_path, tiny_model, capsys):
    folder, out = tmp_path / "posters", tmp_path / "library"
    write_poster(folder / "sub/a.png")
    assert library(folder, out, tiny_model) == 0
    coco = json.loads((out / "boxes.json").read_text())
    logo = next(each["id"] for each in coco["categories"] if each["name"] == "logo")
    coco["annotations"].append({"image_id": 1, "category_id": logo, "bbox": [300, 510, 80, 60]})
    (out / "boxes.json").write_text(corrected := json.dumps(coco))
    assert library(out / "boxes.json", out, tiny_model) == 0
    found = Library.load(out)
    assert [found.labels[label] for label in found.layouts.labels[0, :2]] == ["text", "logo"]
    np.testing.assert_allclose(found.layouts.boxes[0, 1], [0.85, 0.9, 0.2, 0.1], atol=1e-6)
    assert library(folder, out, tiny_model) == 2 and "has been corrected" in last_error(capsys)
    assert (out / "boxes.json").read_text() == corrected

    (tmp_path / "posters/own.json").write_text(corrected.replace('"logo"', '"Sticker"'))
    assert library(tmp_path / "posters/own.json", tmp_path / "other", tiny_model) == 2
    assert "no 'sticker', only logo, text, underlay" in last_error(capsys)


@pytest.mark.parametrize(
    ("name", "message"), [("notes.txt", "holds no file"), ("blank.png", "no poster with")]
)
def test_an_empty_result_is_an_error(tmp_path, tiny_model, capsys, name, message):
    (tmp_path / "posters").mkdir()
    Image.new("RGB", (64, 64)).save(tmp_path / "posters" / name, "PNG")
    assert library(tmp_path / "posters", tmp_path / "out", tiny_model) == 2
    assert message in last_error(capsys) and not (tmp_path / "out").exists()


def test_a_psd_gives_a_clean_canvas_and_stands_in_for_its_export(tmp_path, tiny_model, capsys):
    ground, mark = Image.new("RGBA", (400, 600), GROUND), Image.new("RGBA", (80, 60), "red")
    write_poster(tmp_path / "work/Sale.jpg")
    layers = [PsdLayer("ground", ground), PsdLayer("Logo", mark, 20, 30), PsdLayer("dot", mark, 300, 500)]
    (tmp_path / "work/sale.PSD").write_bytes(psd_bytes(ground, layers))
    for builder in ("posters", "psd"):
        assert build(builder, tmp_path / "work", tmp_path / builder) == 0
        split = Split(tmp_path / builder, "train")
        assert (split.ids, split.labels) == (("sale.PSD",), ("embellishment", "logo"))
        assert (split.percept(0).canvas == GROUND).all()
        np.testing.assert_allclose(split.layouts.boxes[0, 0], [0.15, 0.1, 0.2, 0.1], atol=1e-3)
    assert library(tmp_path / "work", tmp_path / "library", tiny_model) == 0
    assert Library.load(tmp_path / "library").labels == ("logo",)
    output = capsys.readouterr()
    assert "dropped 1 elements of a label that the model lacks" in output.out
    assert "Sale.jpg: sale.PSD is read in its place" in output.err


def test_crello_keeps_its_splits(tmp_path):
    (tmp_path / "data").mkdir()
    crello(tmp_path / "data/train-00000-of-00001.parquet", 5)
    crello(tmp_path / "data/validation-00000-of-00001.parquet", 4)
    assert build("crello", tmp_path / "data", tmp_path / "out") == 0
    train, val = (Split(tmp_path / "out", name) for name in ("train", "val"))
    assert (len(train), len(val), train.labels[train.layouts.labels[2, 0]]) == (3, 3, "text")
    np.testing.assert_allclose(train.layouts.boxes[2, 0], [0.71, 0.2, 0.4, 0.2], atol=1e-2)
