import json
from pathlib import Path

import numpy as np
from PIL import Image

from scripts.starter import pictures
from scripts.starter.patch_components import components, moments
from scripts.starter.subject_labels import label
from scripts.starter.subject_scenes import draw_scenes


def block(left, top, right, bottom):
    mask = np.zeros((192, 192), bool)
    mask[top:bottom, left:right] = True
    return mask


def test_held_out_pictures_are_not_trained_on(tmp_path):
    lists = json.loads(Path(pictures.__file__).with_name("held_out.json").read_text())
    (tmp_path / "photos").mkdir()
    for name in [*lists["people"], *lists["same_shoots"], "other.jpg"]:
        (tmp_path / "photos" / name).touch()
    assert list(pictures.training_pictures(tmp_path)) == ["photos-other"]


def test_a_label_is_made_of_the_segments_that_agree_with_the_rough_map(tmp_path):
    plant, whole, wall = block(60, 30, 130, 130), block(60, 30, 130, 150), block(0, 0, 50, 192)
    masks = {"segments": np.stack([wall, plant, whole]), "heads": block(0, 0, 0, 0)}
    masks["people"] = masks["things"] = masks["segments"][:0]
    np.savez(tmp_path / "segments.npz", **{name: np.packbits(each, -1) for name, each in masks.items()})
    Image.new("RGB", (64, 64)).save(tmp_path / "photo.jpg")
    files = tmp_path / "photo.jpg", tmp_path / "segments.npz"
    np.testing.assert_array_equal(label(*files, plant.astype(float))[..., 0] > 0, whole)
    assert label(*files, block(140, 30, 190, 130).astype(float)) is None


def test_a_scenes_label_lies_on_its_subject(tmp_path):
    for folder in "photos", "labels":
        (tmp_path / folder).mkdir()
    for name, mask in {"empty": block(0, 0, 0, 0), "thing": block(20, 30, 100, 130)}.items():
        white = np.where(mask, 255, 0).astype(np.uint8)
        Image.fromarray(white).convert("RGB").save(tmp_path / f"photos/{name}.png")
        Image.fromarray(np.dstack([white, 0 * white, 0 * white])).save(tmp_path / f"labels/photos-{name}.png")
    scenes = draw_scenes(tmp_path, tmp_path / "labels", 40, seed=0)
    shades = [scene[..., 1][scene[..., 3] > 250] for scene in scenes]
    # Glass and ground-coloured subjects are the minority.
    assert np.median([np.percentile(each, 10) for each in shades if len(each)]) > 220


def test_the_components_whiten_the_directions_of_most_variance():
    patches = np.random.default_rng(0).normal(3, np.arange(1, 25) ** 2, (4000, 24))
    basis = components(moments(patches[:1000]) + moments(patches[1000:]))
    found = (patches - basis["mean"]) @ basis["components"]
    np.testing.assert_allclose(found.T @ found / len(found), np.eye(16), atol=1e-4)
    assert np.abs(basis["components"]).argmax(0).tolist() == list(range(23, 7, -1))
