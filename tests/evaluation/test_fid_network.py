import json

import jax
import numpy as np
import pytest

from ralf_jax.errors import InputError
from ralf_jax.evaluation import fid_network
from ralf_jax.evaluation.fid_network import FidNetwork
from ralf_jax.files.folders import write_arrays
from ralf_jax.generators import layout_features
from ralf_jax.layout.layouts import Layout, stack

LABELS = ("logo", "text")
RNG = np.random.default_rng(0)
LAYOUTS = stack([Layout.of(RNG.integers(2, size=2), RNG.uniform(0.2, 0.5, (2, 4))) for _ in range(8)])


@pytest.fixture(scope="module", autouse=True)
def few_steps():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fid_network, "_MOST_STEPS", 6)
        patch.setattr(layout_features, "_SAVE_EVERY", 2)
        yield


@pytest.fixture(scope="module")
def network():
    return FidNetwork.of(LAYOUTS, LABELS)


def test_a_stopped_network_resumes_to_the_same_weights_and_is_then_reused(network, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    taken = []

    def steps(first, last, **_):
        for step in range(first, last):
            taken.append(step)
            if len(taken) == 4:
                raise KeyboardInterrupt
            yield step

    monkeypatch.setattr(layout_features, "trange", steps)
    with pytest.raises(KeyboardInterrupt):
        FidNetwork.of(LAYOUTS, LABELS)
    for _ in range(2):
        found = FidNetwork.of(LAYOUTS, LABELS)
        jax.tree.map(np.testing.assert_array_equal, found.features.params, network.features.params)
    assert taken == [0, 1, 2, 3, 2, 3, 4, 5]


def test_a_network_goes_by_its_labels_names(network, tmp_path):
    network.save(file := tmp_path / "fid.safetensors")
    with pytest.raises(InputError, match="trained on logo, text, but this data set has price, text"):
        FidNetwork.load(file, ("price", "text"))
    swapped = LAYOUTS._replace(labels=1 - LAYOUTS.labels)
    np.testing.assert_array_equal(
        FidNetwork.load(file, LABELS[::-1])(swapped, LABELS[::-1]), network(LAYOUTS, LABELS)
    )


def test_a_released_network_is_held_to_its_reports_labels(network, tmp_path):
    write_arrays(file := tmp_path / "fid_network.safetensors", {"fid": network.features.params})
    (tmp_path / "report.json").write_text(
        json.dumps({"format_version": 1, "kind": "report", "labels": LABELS})
    )
    assert FidNetwork.load(file, LABELS).hash == network.hash
    with pytest.raises(InputError, match="among logo, text, but this data set has price, text"):
        FidNetwork.load(file, ("price", "text"))
