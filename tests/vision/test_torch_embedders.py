"""DreamSim and LPIPS through their packages' own classes, with random backbones and no download."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.vision import embedders
from ralf_jax.vision.perception import Perception

REASON = "run by `make extras`"
dreamsim, lpips, peft, torch, torchvision = (
    pytest.importorskip(name, reason=REASON) for name in ("dreamsim", "lpips", "peft", "torch", "torchvision")
)
parts = dreamsim.feature_extraction


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    def refuse(*args, **options):
        raise URLError("offline")

    monkeypatch.setattr(torch.hub, "download_url_to_file", refuse)
    monkeypatch.setattr(torch.hub, "_hub_dir", str(tmp_path / "torch"))
    monkeypatch.setattr(embedders, "user_cache_path", lambda name: tmp_path)
    torch.manual_seed(0)
    yield
    embedders._dreamsim_model.cache_clear()
    embedders._lpips_model.cache_clear()


def crops(count):
    rng, photos = np.random.default_rng(0), sorted((Path(__file__).parents[2] / "examples").glob("*.jpg"))
    for number in range(count):
        photo, (left, top) = (
            Image.open(photos[number % len(photos)]).resize((480, 500)),
            rng.integers(150, size=2),
        )
        yield photo.crop((left, top, left + 240, top + 350))


def narrow_vit(patch_size=16):
    """Twelve layers, as DreamSim reads the twelfth."""
    return parts.vision_transformer.VisionTransformer(patch_size=patch_size, embed_dim=48, qkv_bias=True)


@pytest.fixture
def tuned(tmp_path, monkeypatch):
    """An ensemble with a random adapter, whose files are left where the download would put them."""
    folder, dino = tmp_path / "dreamsim", narrow_vit().state_dict()
    folder.mkdir()

    def from_hub(repository, name):
        model = narrow_vit()
        model.load_state_dict(dino)
        return model

    monkeypatch.setattr(torch.hub, "load", from_hub)
    for module, name in ((parts.load_clip_as_dino, "clip"), (parts.load_open_clip_as_dino, "open_clip")):
        monkeypatch.setattr(module, "vit_base", narrow_vit)
        model = narrow_vit()
        model.pos_drop = torch.nn.LayerNorm(48)
        weights = {**model.state_dict(), "proj": torch.randn(48, 512) / 48}
        torch.save({"state_dict": weights}, folder / f"{name}_vitb16_pretrain.pth.tar")
    head = parts.vision_transformer.DINOHead(48, 16, hidden_dim=16)
    weights = {**head.state_dict(), "last_layer.weight": torch.zeros(16, 256)}
    student = {f"module.head.{name}": value for name, value in weights.items()}
    torch.save({"student": student}, folder / "dino_vitb16_pretrain.pth")

    settings = dreamsim.config.dreamsim_args["model_config"]["ensemble"]
    model = dreamsim.PerceptualModel(**settings, load_dir=str(folder), device="cpu", normalize_embeds=True)
    adapter = peft.LoraConfig(
        r=16, lora_alpha=8, lora_dropout=0.3, target_modules=["qkv"], init_lora_weights=False
    )
    model = peft.get_peft_model(model, adapter)
    model.save_pretrained(folder / "ensemble_lora", save_embedding_layers=False)
    return model.eval().requires_grad_(False)


def test_dreamsim_keys_give_the_packages_distances_from_any_thread(tuned, capsys):
    images = list(crops(4))
    with ThreadPoolExecutor(4) as pool:
        keys = np.stack(
            [percept.key for percept in pool.map(Perception.choose("pixels", "dreamsim"), images)]
        )
    assert keys.shape == (4, 48 + 512 + 512)
    assert capsys.readouterr().out == ""

    functional = torchvision.transforms.functional
    pixels = torch.stack([functional.to_tensor(image) for image in images])
    pixels = functional.resize(pixels, [224, 224], functional.InterpolationMode.BICUBIC, antialias=False)
    np.testing.assert_allclose(keys, tuned.embed(pixels), atol=1e-5)
    np.testing.assert_allclose(1 - keys[1:] @ keys[0], tuned(pixels[1:], pixels[[0, 0, 0]]), atol=1e-5)
    with tuned.disable_adapter():
        assert np.abs(keys - tuned.embed(pixels).numpy()).max() > 1e-3


def test_lpips_keys_rank_as_the_packages_distances_do(tmp_path):
    # The calibration is the real one, which the package holds.
    folder = tmp_path / "torch" / "checkpoints"
    folder.mkdir(parents=True)
    name = torchvision.models.AlexNet_Weights.IMAGENET1K_V1.url.rpartition("/")[2]
    torch.save(torchvision.models.alexnet().state_dict(), folder / name)

    images, looking = list(crops(24)), Perception.choose("pixels", "lpips")
    keys = np.stack([looking(image).key for image in images])
    pixels = torch.stack(
        [torchvision.transforms.functional.to_tensor(each.resize((64, 64))) for each in images]
    )
    reference = lpips.LPIPS(net="alex", verbose=False).requires_grad_(False)
    distances = np.stack([reference(one[None], pixels, normalize=True).ravel() for one in pixels])
    stored = keys.astype(np.float16).astype(np.float32)  # as in a library
    others = ~np.eye(len(images), dtype=bool)
    ours, theirs = ((1 - keys @ stored.T)[others], distances[others])
    assert np.corrcoef(ours, theirs)[0, 1] > 0.99
    nearest = np.where(others, keys @ stored.T, -1).argmax(1)
    assert (distances[np.arange(len(images)), nearest] < 1.1 * np.sort(distances)[:, 1]).all()


@pytest.mark.parametrize("name", ["dreamsim", "lpips"])
def test_weights_that_cannot_be_downloaded_get_one_line(name):
    with pytest.raises(InputError, match=r"weights cannot be had \(.*offline"):
        Perception.choose("pixels", name)(next(crops(1)))
