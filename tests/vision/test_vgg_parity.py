import numpy as np
import pytest

from ralf_jax.vision import hub, vgg

timm = pytest.importorskip("timm", reason="PyTorch is in the extras' environment only")
torch = pytest.importorskip("torch")


def test_vgg16_features_match_timm():
    model = timm.create_model("vgg16").eval()
    model.load_state_dict({name: torch.tensor(value) for name, value in hub.load_tensors(vgg.REPO).items()})
    image = np.random.default_rng(0).random((1, 35, 24, 3), np.float32).repeat(10, 1).repeat(10, 2)
    x = torch.tensor(image).permute(0, 3, 1, 2)
    x = torch.nn.functional.interpolate(x, (224, 224), mode="bicubic", antialias=True)
    mean, std = (torch.tensor(model.pretrained_cfg[name]).view(3, 1, 1) for name in ("mean", "std"))
    with torch.no_grad():
        expected = model.forward_head(model.forward_features((x - mean) / std), pre_logits=True).numpy()
    np.testing.assert_allclose(vgg.features(vgg.pretrained(), image), expected, atol=1e-3)
