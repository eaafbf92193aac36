import jax
import numpy as np
import pytest

from ralf_jax.vision import hub, resnet


@pytest.fixture(scope="module")
def shapes():
    images = jax.ShapeDtypeStruct((2, 350, 240, 4), np.float32)
    return jax.eval_shape(lambda x: resnet.ResNet().init_with_output(jax.random.key(0), x, True), images)


def test_maps_and_parameter_count_are_the_papers(shapes):
    maps, variables = shapes
    assert [features.shape for features in maps] == [(2, 22, 15, 1024), (2, 11, 8, 2048)]
    assert sum(leaf.size for leaf in jax.tree.leaves(variables["params"])) == 23_511_168


def test_loading_names_every_missing_unknown_and_misshapen_tensor(monkeypatch):
    tensors = {"conv1.weight": np.zeros((64, 3, 7, 7)), "bn1.bias": np.zeros(3), "extra.bias": np.zeros(1)}
    monkeypatch.setattr(hub, "load_tensors", lambda repo_id: tensors)
    with pytest.raises(ValueError) as caught:
        resnet.pretrained_variables()
    for fault in ["bn1/mean is missing", "extra/bias is unexpected", "bn1/bias has shape"]:
        assert fault in str(caught.value)
    assert "params/conv1/kernel" not in str(caught.value)
