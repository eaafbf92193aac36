import subprocess
import sys

import jax
import numpy as np

from ralf_jax.generators.model import Model
from ralf_jax.generators.portable import blank_arguments, flatten
from ralf_jax.models.inputs import Inputs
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
