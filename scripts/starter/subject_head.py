"""Step 2 of the subject head: labels the pictures and trains on them, in rounds.

    python -m scripts.starter.subject_head DATA --work runs/subject [--lots 5 24]

Each round labels every picture from a rough map, DINOv2's attention at first and then the last round's
head, and trains a new head. It writes WORK/round-N/subject.safetensors. To release one, copy it to
ralf_jax/vision/dinov2_subject.safetensors and give the saliency source a new name.
It takes minutes on a GPU and hours on a CPU. Run it again after a stop, and it picks up.
"""

import argparse
import os
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import serialization
from jaxtyping import Array, Float, UInt8
from PIL import Image
from tqdm import tqdm

from ralf_jax.files.folders import read_arrays, write_arrays, write_file
from ralf_jax.vision import vit
from ralf_jax.vision.heads import SUBJECT_SIDE, SubjectHead, patch_features
from scripts.starter.pictures import on_grey, training_pictures
from scripts.starter.subject_labels import attention_map, label
from scripts.starter.subject_scenes import SUBJECT, draw_scenes

BATCH, LOT, PASSES = 32, 64, 3  # a lot of batches is drawn and put through DINOv2 once, and trained on thrice
RATE, WARM_UP, WEIGHT_DECAY = 2e-3, 0.05, 0.05
MISS_WEIGHT = 1.3  # text over a lost part of the subject is worse than text kept off some ground
OPTIMISER = optax.chain(
    optax.clip_by_global_norm(1), optax.scale_by_adam(b2=0.99), optax.add_decayed_weights(WEIGHT_DECAY)
)

Params = dict[str, Any]
LabelledScenes = UInt8[Array, "batch 224 224 6"]
PatchFeatures = Float[Array, "batch 16 16 1542"]


@jax.jit
def _look(backbone: Params, scenes: LabelledScenes) -> tuple[vit.VitTokens, PatchFeatures]:
    tokens = vit.DinoV2().apply({"params": backbone}, scenes[..., :SUBJECT] / 255)
    return tokens, patch_features(tokens).astype(jnp.float16)


def _logits(params: Params, features: PatchFeatures, scenes: LabelledScenes, key: Array | None = None) -> Any:
    inputs = features.astype(jnp.float32), scenes[..., :SUBJECT] / 255, key is not None
    return SubjectHead().apply({"params": params}, *inputs, rngs=key)


@jax.jit
def _subject(
    params: Params, features: PatchFeatures, scenes: LabelledScenes
) -> Float[Array, "batch 128 128"]:
    return jax.nn.sigmoid(_logits(params, features, scenes)[..., 0])


def _loss(params: Params, features: PatchFeatures, scenes: LabelledScenes, key: Array) -> Float[Array, ""]:
    """Cross-entropy and soft IoU. People whose heads were not found say nothing about heads."""
    logits = _logits(params, features, scenes, key)
    label = jax.image.resize(scenes[..., SUBJECT:] / 255, (BATCH, SUBJECT_SIDE, SUBJECT_SIDE, 3), "linear")
    truth, known = label[..., :2], 1 - label[..., 2:] * jnp.array([0, 1])
    entropy = optax.sigmoid_binary_cross_entropy(logits, truth) * known * (1 + (MISS_WEIGHT - 1) * truth)
    found = jax.nn.sigmoid(logits) * known
    shared, slack = (found * truth).mean((1, 2)), 0.005  # the slack defines the IoU of an empty scene
    overlap = (shared + slack) / ((found + truth).mean((1, 2)) - shared + slack)
    return 2 * entropy.mean() + (1 - overlap).mean(0) @ jnp.array([1, 0.5])


@jax.jit
def _step(
    state: Params, features: PatchFeatures, scenes: LabelledScenes, steps: int
) -> tuple[Params, Float[Array, ""]]:
    params, step = state["params"], state["step"]
    loss, grads = jax.value_and_grad(_loss)(params, features, scenes, jax.random.key(step))
    updates, moments = OPTIMISER.update(grads, state["moments"], params)
    rate = RATE * jnp.minimum(step / steps / WARM_UP, 1 - step / steps)
    params = jax.tree.map(lambda value, update: value - rate * update, params, updates)
    return {"params": params, "moments": moments, "step": step + 1}, loss


@jax.jit
def _start(features: PatchFeatures, scenes: LabelledScenes) -> Params:
    key = jax.random.key(0, impl="rbg")
    params = SubjectHead().init(key, features.astype(jnp.float32), scenes[..., :SUBJECT] / 255)["params"]
    return {"params": params, "moments": OPTIMISER.init(params), "step": jnp.zeros((), jnp.int32)}


def _as_scene(file: Path) -> UInt8[np.ndarray, "224 224 6"]:
    square = np.asarray(on_grey(file).resize((vit.SIDE, vit.SIDE)))
    return np.dstack([square, np.zeros_like(square)])


def _write_label(file: Path, segments: Path, rough: np.ndarray, out: Path) -> None:
    if (planes := label(file, segments, rough)) is not None:
        Image.fromarray(planes).save(out)


def write_labels(data: Path, folder: Path, backbone: Params, last: Path | None, pool: Executor) -> None:
    """`last` is the head that draws the rough maps."""
    pictures, draft, rough = training_pictures(data), folder / "draft", []
    draft.mkdir(parents=True, exist_ok=True)
    squares = np.stack(list(pool.map(_as_scene, pictures.values(), chunksize=8)))
    head = last and jax.tree.map(jnp.float32, read_arrays(last))
    for start in tqdm(range(0, len(squares), BATCH), f"{folder.name}: looking"):
        scenes = squares.take(range(start, start + BATCH), 0, mode="wrap")
        tokens, features = _look(backbone, scenes)
        if head:
            rough += list(np.asarray(_subject(head, features, scenes)))
        else:
            rough += map(attention_map, np.asarray(tokens.patches), np.asarray(tokens.attention))
    segments = [folder.parent / "segments" / f"{name}.npz" for name in pictures]
    outs = [draft / f"{name}.png" for name in pictures]
    jobs = pool.map(_write_label, pictures.values(), segments, rough, outs, chunksize=8)
    list(tqdm(jobs, f"{folder.name}: labelling", len(pictures)))
    draft.rename(folder / "labels")


def train(data: Path, folder: Path, backbone: Params, lots: int, pool: Executor) -> None:
    draw, checkpoint = partial(draw_scenes, data, folder / "labels", BATCH), folder / "state.msgpack"
    blank = np.zeros((BATCH, vit.SIDE, vit.SIDE, 6), np.uint8)
    state = _start(_look(backbone, blank)[1], blank)
    if checkpoint.exists():
        state = serialization.from_bytes(state, checkpoint.read_bytes())
    done = int(state["step"]) // (LOT * PASSES)
    coming = pool.map(draw, range(done * LOT, min(done + 1, lots) * LOT))
    for lot in (progress := tqdm(range(done, lots), f"{folder.name}: training", lots, initial=done)):
        drawn, coming = coming, pool.map(draw, range((lot + 1) * LOT, min(lot + 2, lots) * LOT))
        batches = [(_look(backbone, scenes)[1], scenes) for scenes in map(jnp.asarray, drawn)]
        losses = []
        for features, scenes in batches * PASSES:
            state, loss = _step(state, features, scenes, lots * LOT * PASSES)
            losses.append(loss)
        progress.set_postfix(loss=np.mean(jax.device_get(losses)))
        write_file(checkpoint, serialization.to_bytes(state))
    write_arrays(folder / "subject.safetensors", jax.tree.map(jnp.float16, state["params"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--lots", type=int, nargs="+", default=[5, 24], help="of scenes, in each round")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    args = parser.parse_args()

    backbone, last = jax.device_put(vit.pretrained_params()), None
    with ProcessPoolExecutor(args.workers, get_context("spawn")) as pool:
        for index, lots in enumerate(args.lots):
            folder = args.work / f"round-{index + 1}"
            if not (folder / "labels").exists():
                write_labels(args.data, folder, backbone, last, pool)
            last = folder / "subject.safetensors"
            if not last.exists():
                train(args.data, folder, backbone, lots, pool)
    print(last)


if __name__ == "__main__":
    main()
