import json

import numpy as np
import pytest
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.sources.coco import read_coco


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
        ("images", "id", 7, "also the id"),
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
