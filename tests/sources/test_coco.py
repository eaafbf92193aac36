import json
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.sources.coco import read_coco
from ralf_jax.sources.exports import find_exports


@pytest.fixture
def document():
    return {
        "images": [
            {"id": 7, "file_name": "a.jpg", "width": 200, "height": 300},
            {"id": 8, "file_name": "b.jpg", "width": None, "height": None},
        ],
        "annotations": [
            {"id": 1, "image_id": 7, "category_id": 1, "bbox": [10, 20, 30.5, 40]},
            {"id": 2, "image_id": 7, "category_id": 2, "bbox": [-2, 280, 50, 30]},
        ],
        "categories": [{"id": 0, "name": "posters"}, {"id": 1, "name": "Text "}, {"id": 2, "name": "LOGO"}],
    }


def export(folder, document, name="coco.json", images=".", encoding="utf-8"):
    for file in (folder / name, folder / images / "a.jpg", folder / images / "b.jpg"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    (folder / name).write_text(json.dumps(document), encoding=encoding)
    return folder / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_posters_are_read_with_the_labels_in_use(tmp_path, document, encoding):
    coco = read_coco(export(tmp_path, document, encoding=encoding))
    first, blank = coco.posters
    assert coco.labels == ("logo", "text")
    assert (first.id, first.size, first.labels) == ("7", (200, 300), ("text", "logo"))
    assert first.boxes.dtype == np.float32
    assert first.boxes.tolist() == [[10, 20, 30.5, 40], [-2, 280, 50, 30]]
    assert (blank.size, blank.labels, blank.boxes.shape) == (None, (), (0, 4))


def test_ids_match_whether_strings_or_numbers(tmp_path, document):
    document["images"][0]["id"] = "7"
    document["annotations"][0].update(image_id=7.0, category_id="1")
    assert read_coco(export(tmp_path, document)).posters[0].labels == ("text", "logo")


@pytest.mark.parametrize(
    ("name", "images", "file_name"),
    [
        ("train/_annotations.coco.json", "train", "a.jpg"),  # Roboflow
        ("annotations/instances_default.json", "images/default", "a.jpg"),  # CVAT
        ("annotations/instances_default.json", "images", "a.jpg"),
        ("annotations/instances_val2017.json", "val2017", "a.jpg"),  # COCO
        ("result.json", "images", "images\\a.jpg"),  # Label Studio
        ("result.json", "images", "/label-studio/data/upload/3/a.jpg"),
        ("coco.json", "images", "C:\\Users\\me\\a.jpg"),
    ],
)
def test_images_are_found_where_tools_put_them(tmp_path, document, name, images, file_name):
    document["images"][0]["file_name"] = file_name
    assert read_coco(export(tmp_path, document, name, images)).posters[0].image == tmp_path / images / "a.jpg"


@pytest.mark.parametrize(
    ("section", "field", "value", "cause"),
    [
        ("images", "file_name", "absent.jpg", "neither beside"),
        ("images", "file_name", "other/a.jpg", "both lead to"),
        ("images", "width", "wide", "integer"),
        ("categories", "name", " ", "empty"),
        ("categories", "id", 0, "also the id"),
        ("annotations", "image_id", 9, "no image"),
        ("annotations", "category_id", 9, "no category"),
        ("annotations", "bbox", None, "list"),
        ("annotations", "bbox", [1, 2, 3], "4 items"),
        ("annotations", "bbox", [1, 2, 3, float("nan")], "finite"),
        ("annotations", "bbox", [1, 2, -3, 4], "no area"),
        ("annotations", "bbox", [200, 2, 3, 4], "outside"),
    ],
)
def test_a_fault_names_file_field_and_cause(tmp_path, document, section, field, value, cause):
    document[section][1][field] = value
    with pytest.raises(InputError, match=rf"^.*coco\.json: {section}\[1\]\.{field}.*{cause}.*\Z"):
        read_coco(export(tmp_path, document))


@pytest.mark.parametrize(
    ("section", "entry", "counted"),
    [
        ("images", {"id": 9, "file_name": "absent.jpg"}, 1),
        ("images", {"id": 9, "file_name": "other/a.jpg"}, 1),
        ("images", {"id": 9}, 1),
        ("images", {"id": 8, "file_name": "b.jpg"}, 2),  # nothing says which of the two is meant
        ("annotations", None, 1),
        ("annotations", {"image_id": 7, "category_id": 1}, 1),
        ("annotations", {"image_id": 7, "category_id": 5, "bbox": [1, 2, 3, 4]}, 1),
        ("annotations", {"image_id": 5, "category_id": 1, "bbox": [1, 2, 3, 4]}, 1),
    ],
)
def test_a_faulty_entry_is_named_and_counted_and_costs_no_other(
    tmp_path, document, section, entry, counted, capsys
):
    document[section].append(entry)
    if section == "images":  # its box goes with it, and is not a second fault
        document["annotations"].append({"image_id": entry["id"], "category_id": 1, "bbox": [1, 2, 3, 4]})
    first = read_coco(export(tmp_path, document), dropped := Counter()).posters[0]
    assert (first.image.name, first.labels, dropped.total()) == ("a.jpg", ("text", "logo"), counted)
    assert f"coco.json: {section}[2]" in capsys.readouterr().err


def test_an_export_without_its_images_gets_one_line(tmp_path, document, capsys):
    with pytest.raises(InputError, match="neither beside"):
        read_coco(export(tmp_path, document, images="elsewhere"), Counter())
    assert not capsys.readouterr().err


def test_a_turned_box_becomes_the_upright_box_around_its_corners(tmp_path, document):
    for degrees in np.random.default_rng(0).uniform(0, 360, 8):
        document["annotations"][0].update(bbox=[60, 100, 80, 20], attributes={"rotation": degrees})
        corners = np.array([40 + 10j, 40 - 10j, -40 + 10j, -40 - 10j]) * np.exp(1j * np.radians(degrees))
        x, y = 100 + corners.real, 110 + corners.imag
        box = read_coco(export(tmp_path, document)).posters[0].boxes[0]
        np.testing.assert_allclose(box, [x.min(), y.min(), np.ptp(x), np.ptp(y)], atol=1e-3)


@pytest.mark.parametrize(
    "splits",
    [
        {"Train.JSON": "train", "validation.json": "val", "unannotated.json": "unannotated"},
        {"train/_annotations.coco.json": "train", "valid/_annotations.coco.json": "val"},
        {"_annotations.coco.json": "train"},
        {"annotations/instances_Validation.json": "val", "annotations/instances_Test.json": "test"},
        {"annotations/instances_default.json": "train", "annotations/instances_valentine.json": "train"},
        {"annotations/instances_train2017.json": "train", "annotations/instances_val2017.json": "val"},
        {"result.json": "train"},
        {"posters_train.json": "train", "posters_val.json": "val"},
        {},
    ],
)
def test_each_tools_folder_gives_its_splits(tmp_path, document, splits):
    (tmp_path / "test.json").write_text('{"width": 9, "height": 9, "layers": []}')  # a design
    for name in splits:
        export(tmp_path, document, name)
    assert find_exports(tmp_path) == {tmp_path / name: split for name, split in splits.items()}


def test_boxes_in_fractions_are_not_taken_for_pixels(tmp_path, document):
    for annotation in document["annotations"]:
        annotation["bbox"] = [0.1, 0.2, 0.5, 0.1]
    with pytest.raises(InputError, match="fractions"):
        read_coco(export(tmp_path, document))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'{"images": [', "line 1"), (b"\xff\xd8\xff", "UTF-8"), (b"[]", "not a COCO"), (b"{}", "images: ")],
)
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.json: .*{cause}"):
        read_coco(tmp_path / "a.json")


def test_real_film_posters(test_data):
    path = test_data / "film_posters" / "val.json"
    coco, raw = read_coco(path), json.loads(path.read_bytes())
    assert coco.labels == ("text",)
    assert len(coco.posters) == len(raw["images"])
    assert sum(len(poster.boxes) for poster in coco.posters) == len(raw["annotations"])
    with Image.open(coco.posters[0].image) as image:
        assert image.size == coco.posters[0].size
