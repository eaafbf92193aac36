import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest

from ralf_jax.generators.model import Model
from ralf_jax.generators.portable import blank_arguments, export_sampler, flatten
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layers import Encoder
from ralf_jax.models.precision import precision
from ralf_jax.retrieval.library import Library

WITHOUT_THE_MODEL_CODE = """
import sys
sys.modules["ralf_jax"] = sys.modules["flax"] = None
import jax, numpy, pathlib, safetensors.numpy

model, arguments, out = map(pathlib.Path, sys.argv[1:])
sampler = jax.export.deserialize(bytearray((model / "sampler.stablehlo").read_bytes()))
assert sampler.platforms == ("cpu", "cuda", "tpu")
weights = safetensors.numpy.load_file(model / "weights.safetensors")
numpy.savez(out, **sampler.call(weights, dict(numpy.load(arguments))))
"""


def test_the_exported_sampler_runs_without_the_model_code(tiny_model, tmp_path):
    model, layouts = Model.load(tiny_model), Library.load(tiny_model / "library").layouts
    given = blank_arguments(model) | {"neighbours": layouts.take(slice(4)), "seed": np.uint32(7)}
    np.savez(tmp_path / "in.npz", **flatten(given))
    files = tiny_model, tmp_path / "in.npz", tmp_path / "out.npz"
    subprocess.run([sys.executable, "-c", WITHOUT_THE_MODEL_CODE, *files], check=True)

    neighbours = model.neighbours(layouts, np.arange(4)[None]), np.ones((1, 4), bool)
    inputs, keys = (
        Inputs(given["images"], *neighbours, given["condition"]),
        jax.random.split(jax.random.key(7), (1, 32)),
    )
    expected = model.sample(inputs, given["rules"], keys, given["sampling"])
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["boxes"], expected.boxes)


def test_the_documented_orbax_restore_needs_none_of_our_code(tiny_model, tmp_path):
    page = (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")
    (code,) = [block for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "orbax" in block]
    (tmp_path / "my-model").symlink_to(tiny_model)
    check = """
import jax, numpy, safetensors.numpy
found = {"/".join(key.key for key in path): leaf for path, leaf in jax.tree.leaves_with_path(weights)}
numpy.testing.assert_equal(found, safetensors.numpy.load_file("my-model/weights.safetensors"))
"""
    program = f'import sys; sys.modules["ralf_jax"] = None\n{code}{check}'
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


@pytest.fixture
def ampere(monkeypatch):
    card = SimpleNamespace(device_kind="NVIDIA A100", compute_capability="8.0")
    as_seen = SimpleNamespace(local_devices=lambda: [card], default_backend=lambda: "gpu")
    monkeypatch.setattr("ralf_jax.models.precision.jax", as_seen)


def test_attention_that_is_traced_on_an_ampere_gpu_can_be_exported(tiny_model, ampere):
    encoder = Encoder(Model.load(tiny_model).config, 1)
    x = np.zeros((1, 330, 32), "f4")
    weights = jax.eval_shape(lambda: encoder.init(jax.random.key(0), x, None, False))
    with precision("auto"):
        call = jax.jit(lambda weights: encoder.apply(weights, x, None, False))
        text = jax.export.export(call, platforms=("cpu", "cuda", "tpu"))(weights).mlir_module()
    assert "bf16" in text and "custom_call" not in text


def test_the_machine_that_exports_does_not_choose_the_precision(tiny_model, ampere):
    model = Model.load(tiny_model)
    model = replace(model, config=replace(model.config, precision="auto"))
    assert "bf16" not in export_sampler(model).mlir_module()
