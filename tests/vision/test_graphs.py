"""The ONNX loaders, on small graphs that have the published signatures and lie in a hub cache."""

import sys

import numpy as np
import onnx
import pytest
from huggingface_hub import constants
from PIL import Image

from ralf_jax.cli.main import main
from ralf_jax.data.dataset import Split
from ralf_jax.errors import InputError
from ralf_jax.vision import graphs, hub
from ralf_jax.vision.erasing import erase, erasing_mask
from ralf_jax.vision.perception import Perception
from tests.miniature import write_cgl

CHANNEL = "i = Constant <value_ints = [{}]> ()"
SMALL_GRAPHS = {
    # The red plane squared, which shows the input's offset even after stretching.
    graphs.ISNET: f"""(float[1,3,1024,1024] input) => (float[1,1,1024,1024] output) {{
        {CHANNEL.format(0)} red = Gather <axis = 1> (input, i) output = Mul(red, red) }}""",
    # The green plane as logits.
    graphs.BIREFNET: f"""(float[1,3,1024,1024] input_image) => (float[1,1,1024,1024] output_image) {{
        {CHANNEL.format(1)} output_image = Gather <axis = 1> (input_image, i) }}""",
    # The negative of the image under the mask, and black elsewhere.
    graphs.LAMA: """(float[N,3,512,512] image, float[N,1,512,512] mask) => (float[N,3,512,512] output) {
        white = Constant <value_float = 255.0> () levels = Mul(image, white)
        negative = Sub(white, levels) output = Mul(negative, mask) }""",
    # The mean of each plane, after another output.
    graphs.CLIP: """(float[N,3,224,224] pixel_values) => (float[N,3,1,1] hidden, float[N,3] image_embeds) {
        hidden = GlobalAveragePool(pixel_values) image_embeds = Flatten(hidden) }""",
}


def cached(folder, graph):
    return folder / f"models--{graph.repo.replace('/', '--')}" / "snapshots" / graph.revision / graph.file


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    def offline(*args, **options):
        raise ConnectionError

    for graph, text in SMALL_GRAPHS.items():
        file = cached(tmp_path / "hub", graph)
        file.parent.mkdir(parents=True)
        onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> small {text}'), file)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(hub, "hf_hub_download", offline)
    graphs._session.cache_clear()
    yield tmp_path / "hub"
    graphs._session.cache_clear()


def bands(*colours):
    """A wide image of upright bands."""
    return Image.fromarray(np.repeat(np.array([colours] * 60, np.uint8), 50, axis=1))


def levels(saliency, count):
    return saliency[175, ((np.arange(count) + 0.5) * 240 / count).astype(int)] / 255


def test_isnet_reads_rgb_less_a_half_and_is_stretched():
    red = np.array([128, 191, 255])
    saliency = Perception.choose("pixels", saliency=["isnet"])(bands(*[(r, 0, 0) for r in red])).saliency
    np.testing.assert_allclose(levels(saliency, 3), (red / 255 - 0.5) ** 2 / 0.25, atol=0.01)


def test_birefnet_reads_imagenet_values_and_gives_logits():
    green = np.array([0, 116, 255])
    saliency = Perception.choose("pixels", saliency=["birefnet"])(bands(*[(9, g, 9) for g in green])).saliency
    np.testing.assert_allclose(
        levels(saliency, 3), 1 / (1 + np.exp((0.456 - green / 255) / 0.224)), atol=0.01
    )


def test_sources_are_combined_by_maximum_and_isnet_stands_in_for_given_maps():
    image, given = bands((255, 0, 0), (128, 255, 0), (128, 0, 0)), bands(0, 0, 200)
    perception = Perception.choose("pixels", saliency=["given", "birefnet"])
    np.testing.assert_allclose(levels(perception(image).saliency, 3), [1, 0.919, 0.116], atol=0.01)
    with_map = perception(image, maps=[given]).saliency
    np.testing.assert_allclose(levels(with_map, 3), [0.116, 0.919, 200 / 255], atol=0.01)


@pytest.mark.parametrize("size", [(513, 750), (130, 90)])
def test_lama_fills_the_whole_mask_and_nothing_else(size):
    edges = np.array([[0.2, 0.3, 0.7, 0.5]])
    erased, mask = (
        np.asarray(erase(Image.new("RGB", size, (10, 100, 250)), edges, "lama")),
        erasing_mask(size, edges),
    )
    assert (erased[~mask] == (10, 100, 250)).all()
    assert np.median(erased[mask], axis=0).tolist() == [245, 155, 5]
    assert erased[mask, 0].min() > 200  # up to the mask's very edge


def test_clip_reads_its_own_statistics():
    key = Perception.choose("pixels", "clip")(Image.new("RGB", (90, 60), (255, 0, 51))).key
    expected = (np.array([1, 0, 0.2]) - [0.4815, 0.4578, 0.4082]) / [0.2686, 0.2613, 0.2758]
    np.testing.assert_allclose(key, expected / np.linalg.norm(expected), atol=1e-3)


def test_a_data_set_records_its_models_and_they_see_a_new_photo_the_same_way(tmp_path):
    miniature = write_cgl(tmp_path, "raw", {"train": 1, "val": 0, "test": 0, "unannotated": 1})
    paths = ["--from", miniature.source, "--splits", miniature.splits, "--out", tmp_path / "out"]
    choices = "--backbone pixels --embedder clip --saliency isnet birefnet --eraser lama"
    assert main(["data", "build", "cgl", *map(str, paths), *choices.split()]) == 0
    train, bare = Split(tmp_path / "out", "train"), Split(tmp_path / "out", "unannotated")
    recorded = [train.manifest[name] for name in ("features", "embedder", "saliency", "eraser")]
    assert recorded == ["thumbnail", "clip", "birefnet+isnet", "lama"]
    assert (train.percept(0).canvas == (0, 255, 0)).all(-1).any()  # the negative of the elements
    photo = miniature.samples["unannotated"][0].canvas()
    np.testing.assert_equal(tuple(train.perception(photo)), tuple(bare.percept(0)))


def test_what_is_missing_or_damaged_is_named(cache, monkeypatch):
    image = Image.new("RGB", (40, 40))
    cached(cache, graphs.ISNET).unlink()
    with pytest.raises(InputError, match=f"hf download imgly/.* --revision {graphs.ISNET.revision}"):
        graphs.isnet(image)
    cached(cache, graphs.BIREFNET).write_text("cut short")
    with pytest.raises(InputError, match=r"model\.onnx: cannot be loaded"):
        graphs.birefnet(image)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"needs the onnx extra .* pip install '\.\[onnx\]'"):
        graphs.clip(image)
