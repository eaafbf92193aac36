"""XLA's settings for a GPU. They have no effect on other devices."""

import os

# With XLA's defaults, compiling a training step for an H100 goes on for many minutes, trying Triton kernels.
GPU_FLAGS = {"xla_gpu_enable_triton_gemm": "false", "xla_gpu_experimental_enable_fusion_autotuner": "false"}


def limit_autotuning() -> None:
    """For this process and its children, if JAX has not started yet. The user's own XLA_FLAGS win."""
    given = os.environ.get("XLA_FLAGS", "").strip()
    if given and not given.startswith("--"):  # it names a file of flags
        return
    ours = [f"--{name}={value}" for name, value in GPU_FLAGS.items() if name not in given]
    os.environ["XLA_FLAGS"] = " ".join([*ours, given]).strip()
