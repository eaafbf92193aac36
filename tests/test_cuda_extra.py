"""Two CUDA versions of cuDNN or NCCL install into one folder, and break each other."""

import re
import sys
from importlib import metadata, util
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux" or not util.find_spec("torch"), reason="needs PyTorch on Linux")
def test_the_cuda_extra_has_pytorchs_cuda():
    (theirs,) = re.findall(r"nvidia-cudnn-cu(\d+)", " ".join(metadata.requires("torch")))
    setup = (Path(__file__).parents[1] / "setup.py").read_text(encoding="utf-8")
    assert re.findall(r'"cuda": \["jax\[cuda(\d+)\]', setup) == [theirs]
