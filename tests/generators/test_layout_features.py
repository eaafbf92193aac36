import flax.linen as nn
import jax
import numpy as np
import pytest

from ralf_jax.generators import layout_features
from ralf_jax.generators.layout_features import LayoutFeatures, PretrainingConfig
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.models.inference import inference
from ralf_jax.models.layout_encoder import LayoutEncoder

LAYOUTS = stack([Layout.of([0, 1], boxes) for boxes in np.random.default_rng(0).random((4, 2, 4))])


def test_the_best_encoder_on_validation_is_kept_across_a_stop(tmp_path, monkeypatch):
    seen, losses, real = [], iter([3.0, 1.0, None, 2.0]), layout_features.held_out_loss

    def scripted(encoder, params, layouts):
        assert 0 < real(encoder, params, layouts) < np.inf
        seen.append(jax.tree.map(np.array, params["params"]["encoder"]))
        if (loss := next(losses)) is None:
            raise KeyboardInterrupt
        return loss

    monkeypatch.setattr(layout_features, "_SAVE_EVERY", 2)
    monkeypatch.setattr(layout_features, "held_out_loss", scripted)
    arguments = (
        LayoutEncoder(2, 8, 0),
        LAYOUTS,
        PretrainingConfig(5, 4, 0.01),
        0,
        tmp_path / "progress",
        LAYOUTS,
    )
    with pytest.raises(KeyboardInterrupt):
        LayoutFeatures.pretrain(*arguments)
    kept = LayoutFeatures.pretrain(*arguments).params
    jax.tree.map(np.testing.assert_array_equal, kept, seen[1])
    assert len(seen) == 4 and (kept["embedding"] != seen[-1]["embedding"]).any()


def test_inference_turns_training_code_into_the_trained_network():
    class Network(nn.Module):
        @nn.compact
        def __call__(self, x, train):
            return nn.Dropout(0.5)(nn.BatchNorm(not train)(x), not train)

    x = np.arange(12.0).reshape(4, 3)
    weights = Network().init(jax.random.key(0), x, False)
    with inference():
        found = Network().apply(weights, x, True)
    np.testing.assert_array_equal(found, Network().apply(weights, x, False))
