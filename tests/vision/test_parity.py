"""The Flax backbones against PyTorch, with the published weights, on a real photo."""

import re
from pathlib import Path

import jax
import numpy as np
import pytest
from PIL import Image

from ralf_jax.vision import hub, resnet, vit

torch = pytest.importorskip("torch", reason="parity tests need the `parity` extra")
transformers = pytest.importorskip("transformers", reason="parity tests need the `parity` extra")

EXAMPLES = Path(__file__).parents[2] / "examples"


def photos(size):
    images = [Image.open(EXAMPLES / name).resize(size) for name in ("coffee.jpg", "astronaut.jpg")]
    return np.stack(images).astype(np.float32) / 255


def assert_close(ours, theirs, tolerance=1e-3):
    np.testing.assert_allclose(ours, theirs.detach().numpy(), rtol=0, atol=tolerance)


def test_dinov2():
    images = photos((224, 224))
    reference = transformers.Dinov2Model.from_pretrained(vit.REPO, attn_implementation="eager").eval()
    pixels = (torch.tensor(images) - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor(
        [0.229, 0.224, 0.225]
    )
    expected = reference(pixels.permute(0, 3, 1, 2), output_attentions=True, output_hidden_states=True)
    tokens = jax.jit(vit.DinoV2().apply)({"params": vit.pretrained_params()}, images)
    assert_close(tokens.summary, expected.last_hidden_state[:, 0])
    assert_close(tokens.patches, expected.last_hidden_state[:, 1:])
    assert_close(tokens.attention, expected.attentions[-1][:, :, 0, 1:].transpose(1, 2))
    assert_close(tokens.earlier, torch.stack([expected.hidden_states[tap + 1][:, 1:] for tap in vit.TAPS], 2))


def transformers_name(name):
    """timm needs torchvision, so its weights go into the same network as transformers builds it."""
    for pattern, replacement in [
        (r"^conv1", "embedder.embedder.convolution"),
        (r"^bn1", "embedder.embedder.normalization"),
        (r"^layer(\d)", lambda match: f"encoder.stages.{int(match[1]) - 1}.layers"),
        (r"conv(\d)", lambda match: f"layer.{int(match[1]) - 1}.convolution"),
        (r"bn(\d)", lambda match: f"layer.{int(match[1]) - 1}.normalization"),
        (r"downsample\.0", "shortcut.convolution"),
        (r"downsample\.1", "shortcut.normalization"),
    ]:
        name = re.sub(pattern, replacement, name)
    return name


def torch_resnet(channels):
    tensors = {name: torch.tensor(value) for name, value in hub.load_tensors(resnet.RESNET_50).items()}
    del tensors["fc.weight"], tensors["fc.bias"]
    if channels == 4:
        stem = tensors["conv1.weight"]
        tensors["conv1.weight"] = torch.cat([stem, stem.mean(1, keepdim=True)], 1)
    model = transformers.ResNetModel(transformers.ResNetConfig(num_channels=channels))
    model.load_state_dict({transformers_name(name): value for name, value in tensors.items()})
    return model


@pytest.mark.parametrize(("channels", "train"), [(3, False), (4, False), (4, True)])
def test_resnet50(channels, train):
    images = photos((240, 350))
    images = np.concatenate([images, 1 - images[..., :1]], -1)[..., :channels]
    reference = torch_resnet(channels).train(train)
    with torch.no_grad():
        expected = reference(torch.tensor(images).permute(0, 3, 1, 2), output_hidden_states=True)
    apply = jax.jit(lambda variables, x: resnet.ResNet().apply(variables, x, train, mutable="batch_stats"))
    maps, updated = apply(resnet.pretrained_variables(channels=channels), images)
    for ours, theirs in zip(maps, expected.hidden_states[-2:], strict=True):
        # Statistics of two images amplify float32 rounding, to about 2e-3 on values that reach 60.
        assert_close(ours, theirs.permute(0, 2, 3, 1), 1e-2 if train else 1e-3)
    norm = reference.embedder.embedder.normalization
    assert_close(updated["batch_stats"]["bn1"]["mean"], norm.running_mean)
    np.testing.assert_allclose(updated["batch_stats"]["bn1"]["var"], norm.running_var, rtol=1e-3)


def test_the_critics_resnet18():
    torchvision = pytest.importorskip("torchvision")
    reference, images = torchvision.models.resnet18().eval(), photos((240, 350))
    reference.load_state_dict(
        {name: torch.tensor(x) for name, x in hub.load_tensors(resnet.RESNET_18).items()}
    )
    expected = torch.nn.Sequential(*list(reference.children())[:-2])(torch.tensor(images).permute(0, 3, 1, 2))
    variables = resnet.pretrained_variables(resnet.RESNET_18, 3)
    maps = jax.jit(lambda x: resnet.ResNet(resnet.RESNET_18).apply(variables, x, False))(images)
    assert_close(maps[1], expected.permute(0, 2, 3, 1))
