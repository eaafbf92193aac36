"""PKU and CGL, from miniature copies in each real format."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from ralf_jax.cli.main import main
from ralf_jax.data.builder import find_builder
from ralf_jax.data.dataset import Split
from ralf_jax.data.plan import Options
from ralf_jax.errors import InputError
from ralf_jax.layout.boxes import to_edges
from ralf_jax.sources import parquet
from ralf_jax.sources.benchmarks import published
from ralf_jax.sources.benchmarks.pku import read_pku
from ralf_jax.vision.perception import BACKBONES
from tests.miniature import FORMS, INK, SIZE, Sample, write_cgl, write_pku

WRITERS = {"pku": write_pku, "cgl": write_cgl}
LABELS = {"pku": ("logo", "text", "underlay"), "cgl": ("embellishment", "logo", "text", "underlay")}
FEW = {"train": 3, "val": 1, "test": 1, "unannotated": 2}
ONE = {"train": 1, "val": 0, "test": 0, "unannotated": 0}
TEXT = "text", (50, 50, 400, 120)


def plan_of(name, miniature, **changes):
    options = Options((miniature.source,), BACKBONES["pixels"], splits=miniature.splits)
    return find_builder(name).plan(replace(options, **changes))


def elements_of(layout, labels):
    layout = layout.take(layout.present)
    pixels = (to_edges(layout.boxes) * np.tile(SIZE, 2)).round().astype(int)
    return sorted(
        (labels[label], tuple(box)) for label, box in zip(layout.labels, pixels.tolist(), strict=True)
    )


def small(image):
    return np.asarray(image.resize((240, 350), Image.Resampling.BICUBIC))


def listed(miniature, *ids):
    with open(miniature.splits / "train.txt", "a") as file:
        file.write("".join(f"\n{name}" for name in ids))
    return miniature


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", WRITERS)
def test_each_copy_gives_the_listed_splits_with_their_layouts_and_pictures(name, form, tmp_path):
    miniature, out = WRITERS[name](tmp_path, form, FEW), tmp_path / "out"
    command = ["data", "build", name, "--from", miniature.source, "--splits", miniature.splits, "--out", out]
    assert main([*map(str, command), "--backbone", "pixels"]) == 0
    prepared = name == "pku" or form == "ralf-style"  # CGL's owners give no inpainting and no maps
    groups = []
    for split_name, samples in miniature.samples.items():
        split = Split(out, split_name)
        groups += split.groups
        assert sorted(split.ids) == sorted(sample.id for sample in samples)
        assert split.labels == LABELS[name]
        assert len(split.layouts.labels) == (0 if split_name == "unannotated" else len(samples))
        for sample in samples:
            record = split.ids.index(sample.id)
            percept = split.percept(record)
            if sample.elements:
                assert elements_of(split.layouts.take(record), split.labels) == sorted(sample.elements)
            assert np.abs(percept.canvas - small(sample.canvas()).astype(int)).max() <= (
                0 if prepared else 25
            )
            if prepared:
                assert np.array_equal(percept.saliency, small(Image.fromarray(np.maximum(*sample.maps()))))
    assert len(set(groups)) == sum(FEW.values())
    notes = [split.manifest[key] for key in ("saliency", "eraser", "dropped")]
    assert notes == (["given:isnet", "given", {}] if prepared else ["border-contrast", "opencv", {}])
    assert split.manifest["copy"] == {"ralf-style": "hub, ralf-style", "default": "hub", "raw": "raw"}[form]


@pytest.mark.parametrize("form", ["ralf-style", "raw"])
def test_pku_follows_the_papers_filters_and_counts_each_cause(form, tmp_path):
    speck = "logo", (10, 10, 29, 30)  # 380 of 384,750 pixels
    extra = [
        Sample("100", [("text", (400, 120, 50, 50)), speck, ("logo", (-2, 0, 21, 20))]),
        Sample("183", [TEXT]),
        Sample("101", [TEXT, ("invalid", (0, 0, 100, 100))]),
        Sample("102", [("text", (50, 50, 517, 120))]),
        Sample("103", [speck]),
        Sample("104", [TEXT] * 11),
        Sample("105", [TEXT] * 10 + [speck]),
        Sample("106", [TEXT]),
    ]
    plan = plan_of("pku", listed(write_pku(tmp_path, form, ONE, extra), "100", "102", "105", "999"))
    assert plan.dropped == {
        "posters that the paper skips": 1,
        "posters with an invalid label": 1,
        "posters with a box off the canvas": 1,
        "posters with no element": 1,
        "posters with more than 10 elements": 1,
        "posters in no split list": 1,
        "listed ids that the source lacks": 1,
        "elements too small": 3,
    }
    records = {record.id: record for record in (job() for job in plan.jobs["train"])}
    assert set(records) == {"0", "100", "105"}
    assert elements_of(records["100"].layouts[0], plan.labels) == [("logo", (0, 0, 21, 20)), TEXT]


@pytest.mark.parametrize("form", ["default", "raw"])
def test_cgl_discards_highlighted_text(form, tmp_path):
    extra = [Sample("marked", [TEXT, ("highlighted text", (60, 60, 200, 110))])]
    plan = plan_of("cgl", listed(write_cgl(tmp_path, form, ONE, extra), "marked"), erase=False)
    assert plan.dropped == {"elements of highlighted text": 1}
    (record,) = (record for record in (job() for job in plan.jobs["train"]) if record.id == "marked")
    assert elements_of(record.layouts[0], plan.labels) == [TEXT]


def test_a_named_eraser_or_saliency_replaces_the_sources_own(tmp_path):
    miniature = write_pku(tmp_path, "raw", ONE)
    Image.new("RGB", SIZE, INK).save(miniature.source / "train/inpainted_poster/0_mask.png")
    for changes, eraser in (({}, "given"), ({"eraser": "opencv"}, "opencv"), ({"decoys": 1}, "opencv")):
        plan = plan_of("pku", miniature, **changes)
        assert plan.notes["eraser"] == eraser
        assert (plan.jobs["train"][0]().percept.canvas == INK).all(-1).any() == (eraser == "given")
    assert plan_of("pku", miniature, prefer_maps=False).perception == BACKBONES["pixels"]


@pytest.mark.parametrize(
    ("lost", "message"),
    [
        ("inpainted_poster/1_mask.png", r"1\.png: has no inpainted copy"),
        ("saliencymaps_pfpn/1_mask_pred.png", r"1\.png: has 1 of the 2 saliency maps"),
    ],
)
def test_a_half_unpacked_copy_is_not_quietly_mixed(lost, message, tmp_path):
    miniature = write_pku(tmp_path, "raw", {**ONE, "train": 2})
    (miniature.source / "train" / lost).unlink()
    with pytest.raises(InputError, match=message):
        plan_of("pku", miniature)


def test_a_poster_and_a_canvas_with_one_number_never_share_a_map(tmp_path):
    miniature, maps = write_pku(tmp_path, counts={**ONE, "unannotated": 1}), tmp_path / "maps"
    (maps / "unannotated").mkdir(parents=True)
    Image.new("L", SIZE, 30).save(maps / "0.png")
    with pytest.raises(InputError, match=r"could be the map of unannotated/0\.png or of 0\.png"):
        plan_of("pku", miniature, saliency_maps=(maps,))
    Image.new("L", SIZE, 90).save(maps / "unannotated/0.png")
    jobs = plan_of("pku", miniature, saliency_maps=(maps,)).jobs
    assert [jobs[split][0]().percept.saliency.max() for split in ("train", "unannotated")] == [30, 90]


def test_annotations_stored_as_a_list_of_records_read_the_same(tmp_path):
    miniature = write_pku(tmp_path, "default", ONE)
    file = miniature.source / "data" / "train-00000-of-00001.parquet"
    table, sample = pq.read_table(file), miniature.samples["train"][0]
    ids = {"text": 0, "logo": 1, "underlay": 2}
    rows = [{"poster_path": "train/0.png", "cls_elem": ids[k], "box_elem": box} for k, box in sample.elements]
    pq.write_table(table.drop_columns("annotations").append_column("annotations", pa.array([rows])), file)
    plan = plan_of("pku", miniature)
    assert elements_of(plan.jobs["train"][0]().layouts[0], plan.labels) == sorted(sample.elements)


TABLE = 'poster_path,total_elem,cls_elem,box_elem\ntrain/7.png,2,1.0,"[33, 592, 276, 622]"\n'


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE + "train/1478.png,1,,[]",  # a poster that the paper skips
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        "PKU rows,,,\n\n" + TABLE.replace("\n", "\n,,,\n"),
        "Box_Elem;CLS_ELEM; Poster_Path\n[33, 592, 276, 622];1;train\\7.png",
        TABLE.replace(",", "\t", 6),
    ],
)
def test_the_pku_table_as_people_save_it(text, tmp_path):
    (tmp_path / "Train_csv_9973.CSV").write_bytes(text.encode())
    (poster,) = read_pku(tmp_path).posters
    assert (poster.id, poster.labels) == ("7", ["text"])
    np.testing.assert_allclose(poster.edges, [[33 / 513, 592 / 750, 276 / 513, 622 / 750]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("1.0", "7"), "line 2: cls_elem: Input should be less than or equal to 3"),
        (TABLE.replace(", 622", ""), "line 2: box_elem: .*at least 4 items"),
        (TABLE.replace("592", "nan"), r"line 2: box_elem\[1\]: .*finite"),
    ],
)
def test_a_faulty_pku_row_is_named_and_counted(text, message, tmp_path, capsys):
    (tmp_path / "train_csv_9973.csv").write_text(text + TABLE.splitlines()[1])
    pool = read_pku(tmp_path)
    assert (+pool.dropped, pool.posters[0].labels) == ({"faulty boxes": 1}, ["text"])
    assert re.search(f"train_csv_9973.csv: {message}", capsys.readouterr().err)


@pytest.mark.parametrize("text", [TABLE.replace("box_elem", "box"), "a,b\n1,2"])
def test_another_table_is_refused(text, tmp_path):
    (tmp_path / "train_csv_9973.csv").write_text(text)
    with pytest.raises(InputError, match="has no header with"):
        read_pku(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bbox": [1, 2, 3]}, r"annotations\[0\]\[0\]: bbox: "),
        ({"category_id": 9}, r"annotations\[0\]\[0\]: category_id: "),
        ({"image_id": 77}, "annotations: image_id: no image has the id 77"),
    ],
)
def test_a_faulty_cgl_box_is_named_and_counted(change, message, tmp_path, capsys):
    miniature = write_cgl(tmp_path, "raw", ONE)
    file = miniature.source / "layout_test_6w_fixed_v2.json"
    document = json.loads(file.read_bytes())
    document["annotations"][0][0].update(change)
    file.write_text(json.dumps(document))
    assert plan_of("cgl", miniature).dropped["faulty boxes"] == 1
    assert re.search(f"{file.name}: {message}", capsys.readouterr().err)


def test_the_wrong_source_is_refused(tmp_path):
    pku, cgl = write_pku(tmp_path / "pku", "default", ONE), write_cgl(tmp_path / "cgl", "default", ONE)
    for name, miniature, message in [
        ("cgl", pku, "row 0: file_name: is required"),
        ("pku", cgl, "row 0: annotations: poster_path: is required"),
        ("pku", replace(pku, splits=cgl.splits), "holds no picture that the lists in .* name"),
        ("pku", replace(pku, source=pku.splits), "expected a folder with one train_csv_9973.csv"),
        ("cgl", replace(pku, source=pku.splits), "expected a folder with layout_train_6w_fixed_v2.json"),
        ("pku", replace(pku, source=Path("mistyped/pku")), "mistyped/pku: no such folder"),
    ]:
        with pytest.raises(InputError, match=message):
            plan_of(name, miniature)


def test_the_hub_copy_by_name_with_the_lists_from_the_authors_repository(tmp_path, monkeypatch):
    miniature, asked = write_pku(tmp_path, counts=FEW), []
    shutil.copytree(miniature.splits, tmp_path / "repository/data_splits/splits/pku")
    monkeypatch.setattr(published, "REPOSITORY", (tmp_path / "repository").as_uri())
    monkeypatch.setattr(published, "user_cache_path", lambda name: tmp_path / "cache")

    def download(name, **options):
        asked.append({"name": name, **options})
        return miniature.source

    monkeypatch.setattr(parquet, "snapshot_download", download)
    name = "creative-graphic-design/PKU-PosterLayout"
    plan = plan_of("pku", replace(miniature, source=Path(f"{name}@abc123"), splits=None))
    assert {split: len(jobs) for split, jobs in plan.jobs.items()} == FEW
    assert asked == [
        {"name": name, "repo_type": "dataset", "revision": "abc123", "allow_patterns": "ralf-style/*"}
    ]


def test_real_pku_rows_canvases_and_lists(test_data):
    folder = test_data / "pku"
    posters = {poster.id: poster for poster in read_pku(folder).posters}
    assert [len(poster.labels) for poster in posters.values()] == [3, 2, 5, 8, 2, 4]
    assert posters["1000"].labels == ["underlay", "text"]
    np.testing.assert_allclose(posters["1000"].edges[0] * np.tile(SIZE, 2), [393, 165, 486, 518])

    plan = find_builder("pku").plan(Options((folder,), BACKBONES["pixels"], splits=folder / "splits"))
    assert plan.notes["listed"] == {"train": 7734, "val": 1000, "test": 1000, "unannotated": 905}
    assert len(plan.jobs["unannotated"]) == 10
    record = plan.jobs["unannotated"][0]()
    files = f"saliencymaps_basnet/{record.id}.png", f"saliencymaps_pfpn/{record.id}_pred.png"
    maps = [Image.open(folder / "test" / name).convert("L") for name in files]
    assert np.array_equal(record.percept.saliency, small(Image.fromarray(np.maximum(*maps))))


def test_pku_in_the_folders_of_ralfs_authors(tmp_path):
    miniature = write_pku(tmp_path, "raw", FEW)
    before = {split: [job() for job in jobs] for split, jobs in plan_of("pku", miniature).jobs.items()}
    names = {"original_poster": "original", "inpainted_poster": "input", "image_canvas": "input"}
    names |= {"saliencymaps_basnet": "saliency_sub", "saliencymaps_pfpn": "saliency"}
    for folder in list(miniature.source.glob("t*/*")):
        shutil.move(folder, miniature.source / "image" / folder.parent.name / names[folder.name])
    for split, jobs in plan_of("pku", miniature).jobs.items():
        for job, record in zip(jobs, before[split], strict=True):
            assert all(map(np.array_equal, job().percept, record.percept))


@pytest.mark.parametrize("form", ["ralf-style", "raw"])
def test_cgls_unannotated_split_is_whatever_its_list_names(form, tmp_path):
    miniature = write_cgl(tmp_path, form, FEW, [Sample("labelled", [TEXT])])
    (miniature.source / "yinhe.json").unlink(missing_ok=True)
    with open(miniature.splits / "with_no_annotation.txt", "a") as file:
        file.write("\nlabelled")
    records = [job() for job in plan_of("cgl", miniature).jobs["unannotated"]]
    assert {each.id for each in records} == {
        "labelled",
        *(each.id for each in miniature.samples["unannotated"]),
    }
    assert not any(each.layouts for each in records)
