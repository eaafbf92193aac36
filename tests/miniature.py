"""Miniature PKU and CGL folders in the real formats, with split lists and neighbour lists.

pku = write_pku(tmp_path / "pku")
ralf data build pku --from {pku.source} --splits {pku.splits} --backbone pixels --out DIR
"""

import csv
import io
import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from PIL import Image, ImageDraw

SIZE = 513, 750
COUNTS = {"train": 12, "val": 6, "test": 6, "unannotated": 3}
FORMS = ("ralf-style", "default", "raw")  # the hub's two parquet copies, and the owners' files
INK = 255, 0, 255  # of the elements, which no canvas holds

_PICTURE = pa.struct({"bytes": pa.binary(), "path": pa.string()})
_CGL_IDS = {"logo": 1, "text": 2, "underlay": 3, "embellishment": 4, "highlighted text": 5}
_PKU_IDS = {"invalid": 0, "text": 1, "logo": 2, "underlay": 3}


@dataclass
class Sample:
    """One poster, or with no elements a canvas. Its subject is two rectangles, one in each saliency map."""

    id: str
    elements: list = field(default_factory=list)  # a label, and left, top, right, bottom in pixels
    seed: int = 0

    @property
    def subject(self):
        left, top = np.random.default_rng(self.seed).integers((40, 250), (250, 400)).tolist()
        return (left, top, left + 100, top + 200), (left + 100, top, left + 200, top + 200)

    def canvas(self):
        ground = tuple(np.random.default_rng(self.seed).integers(150, 240, 3).tolist())
        return _paint(Image.new("RGB", SIZE, ground), self.subject, (20, 60, 40))

    def poster(self):
        return _paint(self.canvas(), [box for _, box in self.elements], INK)

    def maps(self):
        return [_paint(Image.new("L", SIZE), [box], 255) for box in self.subject]


@dataclass(frozen=True)
class Miniature:
    source: Path  # for --from
    splits: Path  # for --splits
    neighbours: Path  # for data.neighbour_lists
    samples: dict  # each split's list of `Sample`


def write_pku(folder, form="ralf-style", counts=COUNTS, extra=()):
    """`extra` samples go in the source, and in no list. Canvases share the first posters' numbers."""
    samples = _samples(counts, ("logo",), lambda number, bare: str(number))
    posters, canvases = _pooled(samples, extra), samples["unannotated"]
    source = Path(folder, "source")
    (_pku_raw if form == "raw" else _pku_hub)(source, posters, canvases, form)
    return _with_lists(source, samples)


def write_cgl(folder, form="ralf-style", counts=COUNTS, extra=()):
    """`extra` samples go in the source, and in no list."""

    def name(number, bare):
        return f"O1CN01{number:05d}_!!{2200 + number}-0-{'yinhe' if bare else 'alimamazszw'}"

    samples = _samples(counts, ("logo", "embellishment"), name)
    posters, canvases = _pooled(samples, extra), samples["unannotated"]
    source = Path(folder, "source")
    (_cgl_raw if form == "raw" else _cgl_hub)(source, posters, canvases, form)
    return _with_lists(source, samples)


def _samples(counts, marks, name):
    samples, number = {}, 0
    for split in ("train", "val", "test"):
        numbers = range(number, number := number + counts[split])
        samples[split] = [Sample(name(n, False), _elements(n, marks), n) for n in numbers]
    samples["unannotated"] = [Sample(name(n, True), [], number + n) for n in range(counts["unannotated"])]
    return samples


def _elements(number, marks):
    left, top, width = np.random.default_rng([number, 1]).integers((30, 70, 200), (120, 110, 350)).tolist()
    elements = [
        ("text", (left, top, left + width, top + 60)),
        (marks[number // 2 % len(marks)], (20 + number % 40, 15, 120, 55)),
        ("underlay", (left - 10, 650, left + 170, 720)),
        ("text", (left, 665, left + 160, 705)),
    ]
    return elements[: (4, 2, 4, 1)[number % 4]]


def _pooled(samples, extra):
    """Shuffled, since a source's own splits are not RALF's."""
    posters = [*samples["train"], *samples["val"], *samples["test"], *extra]
    return [posters[row] for row in np.random.default_rng(0).permutation(len(posters))]


def _with_lists(source, samples):
    splits, neighbours = source.with_name("splits"), source.with_name("neighbours")
    train, rng = [sample.id for sample in samples["train"]], np.random.default_rng(0)
    for split, members in samples.items():
        stem = "with_no_annotation" if split == "unannotated" else split
        _write(splits / f"{stem}.txt", "\n".join(sample.id for sample in members))
        # As in the published lists, a training poster is at times its own neighbour.
        lists = {sample.id: rng.permutation(train)[:16].tolist() for sample in members}
        _write(neighbours / f"{stem}.yaml", yaml.dump(lists))
    return Miniature(source, splits, neighbours, samples)


def _pku_raw(source, posters, canvases, form):
    table = io.StringIO()
    rows = csv.writer(table, lineterminator="\n")
    rows.writerow(["poster_path", "total_elem", "cls_elem", "box_elem"])
    for sample in posters:
        for label, box in sample.elements:
            rows.writerow([f"train/{sample.id}.png", len(sample.elements), float(_PKU_IDS[label]), list(box)])
        names = "original_poster/{}", "inpainted_poster/{}_mask"
        names += "saliencymaps_basnet/{}_mask", "saliencymaps_pfpn/{}_mask_pred"
        for name, image in zip(names, (sample.poster(), sample.canvas(), *sample.maps()), strict=True):
            _write(source / "train" / f"{name.format(sample.id)}.png", _png(image))
    for sample in canvases:
        names = "image_canvas/{}", "saliencymaps_basnet/{}", "saliencymaps_pfpn/{}_pred"
        for name, image in zip(names, (sample.canvas(), *sample.maps()), strict=True):
            _write(source / "test" / f"{name.format(sample.id)}.png", _png(image))
    _write(source / "train_csv_9973.csv", table.getvalue())
    _write(source / "test_csv_905.csv", "poster_path\n" + "".join(f"{each.id}.png\n" for each in canvases))


def _pku_hub(source, posters, canvases, form):
    styled = form == "ralf-style"
    maps = ("saliency_map", "saliency_map_sub") if styled else ("basnet_saliency_map", "pfpn_saliency_map")
    numbers = pa.list_(pa.int32())
    annotations = {"poster_path": pa.list_(pa.string()), "total_elem": numbers}
    annotations |= {"cls_elem": pa.list_(pa.int64()), "box_elem": pa.list_(numbers)}
    schema = {"image_id": pa.int32()} if styled else {}
    schema |= dict.fromkeys(("original_poster", "inpainted_poster", "canvas", *maps), _PICTURE)
    schema["annotations"] = pa.struct(annotations)

    def row(number, sample, bare):
        values = {"image_id": number, **dict(zip(maps, map(_cell, sample.maps()), strict=True))}
        if bare:
            return values | {"canvas": _cell(sample.canvas())}
        count = len(sample.elements)
        return values | {
            "original_poster": _cell(sample.poster()),
            "inpainted_poster": _cell(sample.canvas()),
            "annotations": {
                "poster_path": [f"train/{sample.id}.png"] * count,
                "total_elem": [count] * count,
                "cls_elem": [(_PKU_IDS[label] - 1) % 4 for label, _ in sample.elements],
                "box_elem": [list(box) for _, box in sample.elements],
            },
        }

    rows = [row(number, sample, False) for number, sample in enumerate(posters)]
    bare = [row(number, sample, True) for number, sample in enumerate(canvases)]
    _write_shards(
        source, styled, ("train", "validation", "test") if styled else ("train",), rows, bare, schema
    )


def _cgl_raw(source, posters, canvases, form):
    names = "Logo", "文字", "衬底", "符号元素", "强调突出子部分文字"
    categories = [{"id": n, "name": name, "supercategory": name} for n, name in enumerate(names, 1)]
    for document, folder, samples in (
        ("layout_train_6w_fixed_v2.json", "layout_imgs_6w_1", posters[3:]),
        ("layout_test_6w_fixed_v2.json", "layout_imgs_6w_2", posters[:3]),
        ("yinhe.json", "yinhe_imgs", canvases),
    ):
        images, annotations = [], []
        for number, sample in enumerate(samples):
            _write(source / folder / f"{sample.id}.png", _png(sample.poster()))
            images.append({"id": number, **_cgl_image(sample)})
            annotations.append(
                [
                    {"image_id": number, "category_id": _CGL_IDS[label], **_cgl_box(box)}
                    for label, box in sample.elements
                ]
            )
        content = {"images": images, "annotations": annotations, "categories": categories}
        _write(source / document, json.dumps(content, ensure_ascii=False))


def _cgl_hub(source, posters, canvases, form):
    styled, number = form == "ralf-style", pa.int64()
    pictures = ("original_poster", "inpainted_poster", "saliency_map", "saliency_map_sub")
    pictures = pictures if styled else ("image",)
    category = pa.struct({"category_id": number, "name": number, "supercategory": pa.string()})
    annotations = {"area": number, "bbox": pa.list_(number), "category": category}
    schema = {"image_id": number, "file_name": pa.string(), "width": number, "height": number}
    schema |= dict.fromkeys(pictures, _PICTURE)
    schema["annotations"] = pa.struct({name: pa.list_(kind) for name, kind in annotations.items()})

    def row(number, sample):
        images = sample.poster(), sample.canvas(), *sample.maps()
        boxes = [_cgl_box(box) for _, box in sample.elements]
        annotations = {name: [box[name] for box in boxes] for name in ("area", "bbox")}
        annotations["category"] = [
            {"category_id": _CGL_IDS[label], "name": _CGL_IDS[label] - 1, "supercategory": label}
            for label, _ in sample.elements
        ]
        cells = dict(zip(pictures, map(_cell, images), strict=False))
        return {"image_id": number, **_cgl_image(sample), **cells, "annotations": annotations}

    rows, bare = ([row(*each) for each in enumerate(samples)] for samples in (posters, canvases))
    _write_shards(source, styled, ("train", "validation", "test")[: 3 if styled else 2], rows, bare, schema)


def _cgl_image(sample):
    return {"file_name": f"{sample.id}.png", "width": SIZE[0], "height": SIZE[1]}


def _cgl_box(box):
    left, top, right, bottom = box
    return {"area": (right - left) * (bottom - top), "bbox": [left, top, right - left, bottom - top]}


def _write_shards(source, styled, splits, rows, bare, schema):
    parts = {split: rows[start :: len(splits)] for start, split in enumerate(splits)}
    parts["no_annotation" if styled else "test"] = bare
    folder = source / ("ralf-style" if styled else "data")
    folder.mkdir(parents=True)
    for split, members in parts.items():
        table = pa.Table.from_pylist(members, pa.schema(schema))
        pq.write_table(table, folder / f"{split}-00000-of-00001.parquet", row_group_size=3)


def _paint(image, boxes, colour):
    for left, top, right, bottom in boxes:
        corners = min(left, right), min(top, bottom), max(left, right), max(top, bottom)
        ImageDraw.Draw(image).rectangle(corners, colour)
    return image


def _png(image):
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def _cell(image):
    return {"bytes": _png(image), "path": None}


def _write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
