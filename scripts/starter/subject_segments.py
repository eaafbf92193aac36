"""Step 1 of the subject head: cuts each training picture into segments, and finds its people's heads.

    python -m scripts.starter.subject_segments DATA --work runs/subject [--workers 8]

DATA holds photos/, cutouts/ and products/. Run it again after a stop, and it picks up.
It needs torch, torchvision, transformers 5, timm and facenet-pytorch, which the product does not.
"""

import argparse
import io
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import torch
from facenet_pytorch import MTCNN
from jaxtyping import Bool, Float
from PIL import Image
from torch.nn.functional import interpolate
from tqdm import tqdm
from transformers import DetrForObjectDetection, Sam2Model

from scripts.starter.pictures import MASK_SIDE, on_grey, outline, training_pictures

SAM, DETR = "facebook/sam2.1-hiera-tiny", "facebook/detr-resnet-50"
SAM_SIDE, DETR_SIDE = 1024, 640
DEVICE = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
POINTS = 9  # along each side of the grid of prompts
MAX_BOXES, MAX_SEGMENTS = 20, 56
MIN_QUALITY = 0.6  # SAM's own estimate of its IoU
MIN_STABILITY = 0.85  # the IoU of a mask cut at logits of 1 and of -1
MIN_AREA, SAME_IOU = 0.002, 0.9
SURE_PERSON, SURE_THING, SURE_FACE = 0.9, 0.7, 0.93
FURNITURE = {"dining table", "bed", "couch", "bench", "chair"}  # more often the setting than the subject


@cache
def _teachers() -> tuple[Any, Any, Any]:
    torch.set_num_threads(1)
    torch.set_float32_matmul_precision("high")
    sam, detr = Sam2Model.from_pretrained(SAM), DetrForObjectDetection.from_pretrained(DETR)
    return sam.to(DEVICE), detr.to(DEVICE), MTCNN(min_face_size=24, device=DEVICE)


def _pixels(image: Image.Image, side: int) -> torch.Tensor:
    values = torch.tensor(np.asarray(image), device=DEVICE).permute(2, 0, 1)[None] / 255
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=DEVICE)[..., None, None]
    return (interpolate(values, (side, side), mode="bilinear") - mean) / std


def _detect(image: Image.Image) -> tuple[Float[torch.Tensor, "n 4"], np.ndarray, np.ndarray]:
    """The likeliest boxes, and which are surely people and things. An unsure box is still a good prompt."""
    detr = _teachers()[1]
    found = detr(pixel_values=_pixels(image, DETR_SIDE))
    scores, classes = found.logits[0].softmax(-1)[:, :-1].max(-1)
    scores, best = scores.topk(MAX_BOXES)
    centres, sizes = found.pred_boxes[0, best].split(2, -1)
    names = np.array([detr.config.id2label[index] for index in classes[best].tolist()])
    scores = scores.cpu().numpy()
    people = (names == "person") & (scores > SURE_PERSON)
    things = ~np.isin(names, ["person", *FURNITURE]) & (scores > SURE_THING)
    return torch.cat([centres - sizes / 2, centres + sizes / 2], -1).clamp(0, 1), people, things


def _segment(image: Image.Image, boxes: Float[torch.Tensor, "n 4"]) -> tuple[np.ndarray, np.ndarray]:
    """One mask for each box, and the distinct stable masks of all boxes and of a grid of points."""
    sam = _teachers()[0]
    ask = partial(sam, image_embeddings=sam.get_image_embeddings(_pixels(image, SAM_SIDE)))
    steps = (torch.arange(POINTS, device=DEVICE) + 0.5) * SAM_SIDE / POINTS
    points = torch.cartesian_prod(steps, steps)[None, :, None]
    boxed = ask(input_boxes=SAM_SIDE * boxes[None], multimask_output=False)
    pointed = ask(input_points=points, input_labels=torch.ones_like(points[..., 0], dtype=torch.int))
    logits = torch.cat([each.pred_masks.flatten(0, 2) for each in (boxed, pointed)])
    quality = torch.cat([each.iou_scores.flatten() for each in (boxed, pointed)])
    logits = interpolate(logits[None], (MASK_SIDE, MASK_SIDE), mode="bilinear")[0]
    masks = logits > 0
    flat = masks.flatten(1).float()
    shared, areas = flat @ flat.T, flat.sum(1)
    same = (shared > SAME_IOU * (areas[:, None] + areas - shared)).cpu().numpy()
    stable = (logits > 1).sum((1, 2)) > MIN_STABILITY * (logits > -1).sum((1, 2))
    good = (stable & (quality > MIN_QUALITY) & (areas > MIN_AREA * MASK_SIDE**2)).cpu().numpy()
    kept: list[int] = []
    for index in quality.argsort(descending=True).tolist():
        if good[index] and not same[index, kept].any():
            kept.append(index)
    return masks[: len(boxes)].cpu().numpy(), masks[kept[:MAX_SEGMENTS]].cpu().numpy()


def _heads(image: Image.Image, people: Bool[np.ndarray, "n 192 192"]) -> np.ndarray:
    """The part of a person round each face, with room for hair and a hat."""
    heads = np.zeros((MASK_SIDE, MASK_SIDE), bool)
    if not len(people):
        return heads
    boxes, scores = _teachers()[2].detect(image)
    rows, columns = np.indices(heads.shape) + 0.5
    for box in [] if boxes is None else boxes[scores > SURE_FACE]:
        left, top, right, bottom = box.astype(float) * MASK_SIDE / np.tile(image.size, 2)
        x, y = (columns - left) / (right - left) - 0.5, (rows - top) / (bottom - top)
        face = np.hypot(x, y - 0.5) < 0.5
        if (face & people.any(0)).sum() > face.sum() / 2:
            reach = np.where(y < 0.4, 1.2, 0.68)
            heads |= face | (people.any(0) & (np.abs(x / 1.05) ** 2.5 + np.abs((y - 0.4) / reach) ** 2.5 < 1))
    return heads


@torch.inference_mode()
def write_segments(file: Path, out: Path) -> None:
    image, alpha = on_grey(file), outline(file)
    boxes, is_person, is_thing = _detect(image)
    if alpha is None:
        boxed, segments = _segment(image, boxes)
    else:
        boxed, segments = np.tile(alpha > 127, (len(boxes), 1, 1)), alpha[None] > 127
    masks = {"segments": segments, "people": boxed[is_person], "things": boxed[is_thing]}
    masks["heads"] = _heads(image, masks["people"])
    packed = io.BytesIO()
    np.savez_compressed(packed, **{name: np.packbits(values, -1) for name, values in masks.items()})
    out.with_suffix(".part").write_bytes(packed.getvalue())
    out.with_suffix(".part").replace(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()

    folder = args.work / "segments"
    folder.mkdir(parents=True, exist_ok=True)
    jobs = {file: folder / f"{name}.npz" for name, file in training_pictures(args.data).items()}
    jobs = {file: out for file, out in jobs.items() if not out.exists()}
    with ProcessPoolExecutor(args.workers, get_context("spawn")) as pool:
        list(tqdm(pool.map(write_segments, jobs, jobs.values()), "segmenting", len(jobs)))


if __name__ == "__main__":
    main()
