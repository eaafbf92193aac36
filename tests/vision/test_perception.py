import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.retrieval.index import Index
from ralf_jax.vision import embedders, perception
from ralf_jax.vision.perception import Perception


def shot(left):
    image = Image.new("RGB", (240, 350), "white")
    image.paste("black", (left, 100, left + 60, 250))
    return image


def test_the_default_keeps_the_names_that_existing_folders_hold():
    names = {"features": "dinov2-small", "embedder": "dinov2-small", "saliency": "dinov2-head-2"}
    assert Perception.of(names, Path()) == Perception() == Perception.choose("dinov2", "dinov2", ["head"])


@pytest.mark.parametrize("source", ["{}", "{}+isnet", "given:{}", "birefnet+{}+given:isnet"])
def test_folders_that_name_the_first_head_get_the_second(source):
    found = Perception.of({**asdict(Perception()), "saliency": source.format("dinov2-head-1")}, Path())
    assert found == Perception(saliency=source.format("dinov2-head-2"))


@pytest.mark.parametrize(
    "saliency", ["basnet", "isnet+basnet", "given:basnet", "given", "", "dinov2-head-10"]
)
def test_an_unknown_saliency_source_is_refused(saliency):
    with pytest.raises(InputError, match="model: made with embedder"):
        Perception.of({**asdict(Perception()), "saliency": saliency}, Path("model"))


def test_given_maps_need_no_network_and_a_new_photo_gets_the_stated_source(monkeypatch):
    monkeypatch.setattr(perception, "dinov2_tokens", None)  # any call would fail
    looking = Perception.choose("pixels", "saliency", ["given:contrast"])
    assert (looking(shot(30), maps=[Image.new("L", (50, 50), 77)]).saliency == 77).all()
    assert looking(shot(30)).saliency[175, [10, 60, 150]].tolist() == [0, 255, 0]
    assert (looking(shot(30), Image.new("L", (240, 350), 9)).saliency == 9).all()


def test_the_saliency_key_is_the_papers_grid():
    values = np.random.default_rng(0).integers(256, size=(350, 240), dtype=np.uint8)
    key = Perception.choose("pixels", "saliency", ["given"])(shot(0), maps=[Image.fromarray(values)]).key
    rows = [0, 21, 43, 65, 87, 109, 131, 153, 175, 196, 218, 240, 262, 284, 306, 328]
    np.testing.assert_allclose(16 * key.reshape(16, 16), 2 * (values[rows, ::15] / 255) - 1, atol=1e-6)


def test_random_keys_repeat_and_ignore_likeness():
    random, by_saliency = (Perception.choose("pixels", name) for name in ("random", "saliency"))
    assert np.array_equal(random(shot(30)).key, random(shot(30)).key)
    places, gaps = np.arange(10, 170, 8), []
    for looking in (random, by_saliency):
        keys, queries = (np.stack([looking(shot(left + move)).key for left in places]) for move in (0, 1))
        gaps.append(np.abs(places[Index(keys).search(queries, 1)[:, 0]] - places).mean())
    assert gaps[0] > 30 and gaps[1] < 8


@pytest.mark.parametrize("name", ["dreamsim", "lpips"])
def test_a_missing_extra_is_refused_at_the_first_photo(name, monkeypatch):
    monkeypatch.setitem(sys.modules, name, None)
    getattr(embedders, f"_{name}_model").cache_clear()
    looking = Perception.of(asdict(Perception.choose("pixels", name)), Path())
    with pytest.raises(InputError, match=f"embedder {name}: needs the {name} extra"):
        looking(shot(30))


def test_generating_imports_no_extra_and_no_data_set_library():
    # The extras are imported by name, where import-linter cannot see them.
    code = """if True:
        import sys, PIL.Image, ralf_jax.cli.main, ralf_jax.poster.campaign.batch, ralf_jax.poster.designer
        ralf_jax.vision.perception.BACKBONES["pixels"](PIL.Image.effect_noise((64, 64), 9).convert("RGB"))
        print(*{"torch", "onnxruntime", "pyarrow", "tensorflow_datasets"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
