"""A miniature of the authors' archive. Its models have the real sizes, and synthetic weights."""

import io
import json
import zlib
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from PIL import Image

from tests.official_cases import GOLDEN, INPUTS

GAINS = {
    8: ("fc_bbox.weight", "emb_label.weight", "extractor.proj.weight"),
    4: ("to_q.weight",),
    2: ("multihead_attn.in_proj_weight", "head.net.4.weight", "head.1.weight"),
    0.5: ("bn3.weight", "out_proj.weight", "linear2.weight"),
    0.125: ("layout_adapter.net.4.weight", "task_emb.weight"),
}
LABELS = {"pku": ["logo", "text", "underlay"], "cgl": ["embellishment", "logo", "text", "underlay"]}
FOLDERS = {"pku": "pku10", "cgl": "cgl"}
TABLE = (
    "PRECOMPUTED_WEIGHT_DIR/retrieval_indexes/{}_{}_dreamsim_wo_head_table_between_dataset_indexes_top_k32.pt"
)
# Ids are not row numbers. Rows alternate between the neighbours of `a` and of `b`.
TRAIN = {str(900 - 7 * row): INPUTS["ab"[row % 2]]["neighbours"][row // 2] for row in range(32)}


def save(content, file):
    file.parent.mkdir(parents=True, exist_ok=True)
    pytest.importorskip("torch").save(content, file)


def state_dict(kind, dataset="pku"):
    """The weights that the golden values were made with."""
    torch, listing = pytest.importorskip("torch"), json.loads((GOLDEN / f"tensors-{kind}.json").read_bytes())
    shapes, tensors = listing["cgl_shapes"] if dataset == "cgl" else {}, {}
    for name, entry in listing["tensors"].items():
        shape = shapes.get(name, entry["shape"])
        if entry.get("kept"):
            tensors[name] = torch.zeros(shape, dtype=getattr(torch, entry["dtype"]))
            continue
        values = np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape)
        if len(shape) > 1:
            values *= np.sqrt(3 / np.prod(shape[1:]))
        else:
            values = 1 + 0.3 * values if name.endswith(("weight", "running_var")) else 0.05 * values
        gain = next((gain for gain, ends in GAINS.items() if name.endswith(ends)), 1)
        tensors[name] = torch.from_numpy((gain * values).astype(np.float32))
    return tensors


def write_model(cache, kind, task, dataset, tensors=None, **generator):
    folder = cache / "training_logs" / f"{kind}_{task}_{FOLDERS[dataset]}"
    save(state_dict(kind, dataset) if tensors is None else tensors, folder / "gen_final_model.pt")
    config = yaml.safe_load((GOLDEN / f"config-{kind}.yaml").read_bytes())
    config["dataset"]["name"] = dataset
    config["generator"].update(auxilary_task=task, **generator)
    (folder / "config.yaml").write_text(yaml.dump(config))
    return folder


def write_fid(cache, dataset):
    content = {
        "state_dict": state_dict("fidnet", dataset),
        "epoch": 7,
        "best_loss": np.float64(0.5),
        "optimizer": {},
    }
    save(content, cache / "PRECOMPUTED_WEIGHT_DIR/fidnet" / FOLDERS[dataset] / "model_best.pth.tar")


def write_data(cache, dataset):
    """The test split is the two golden inputs, and its table gives each its golden neighbours."""
    folder = cache / "dataset" / FOLDERS[dataset]
    folder.mkdir(parents=True)
    splits = {
        "train": [_row(name, given, dataset) for name, given in TRAIN.items()],
        "val": [_row(str(10 + at), given, dataset) for at, given in enumerate(INPUTS["fid_layouts"][:2])],
        "test": [_row(str(at), INPUTS[name]["target"], dataset, name) for at, name in enumerate("ab")],
        "with_no_annotation": [_row(name, {"labels": [], "boxes": []}, dataset) for name in ("900", "1")],
    }
    for split, rows in splits.items():
        shards = [rows[:20], rows[20:]] if split == "train" else [rows]
        for at, shard in enumerate(shards):
            file = folder / f"{split}-{at:05d}-of-{len(shards):05d}.parquet"
            pq.write_table(pa.Table.from_pylist(shard), file, row_group_size=8)
        table = defaultdict(list)
        for at, row in enumerate(rows):
            name = int(row["id"]) if dataset == "pku" else row["id"]
            table[name] = [*range(at % 2, 32, 2), *np.arange(1 - at % 2, 32, 2)]
        save(table, cache / TABLE.format(dataset, split))
    return folder


def _row(name, given, dataset, picture=None):
    if picture:
        pictures = [(GOLDEN / INPUTS[picture][kind]).read_bytes() for kind in ("canvas", "saliency")]
    else:
        pictures = [_png(Image.new(mode, (240, 350), int(name) % 200)) for mode in ("RGB", "L")]
    boxes = np.array(given["boxes"], np.float32).reshape(-1, 4)[::-1]  # the authors' are in no order
    return {
        "id": name,
        "image_width": 513,
        "image_height": 750,
        **{
            kind: {"bytes": data, "path": None}
            for kind, data in zip(("image", "saliency"), pictures, strict=True)
        },
        "label": [LABELS[dataset][label] for label in given["labels"][::-1]],
        **dict(zip(("center_x", "center_y", "width", "height"), boxes.T, strict=True)),
    }


def _png(image):
    image.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()
