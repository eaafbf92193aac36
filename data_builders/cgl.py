"""The CGL data set, in RALF's splits."""

from ralf_jax.data.benchmark import plan_benchmark
from ralf_jax.data.builder import PosterBuilder
from ralf_jax.data.plan import BuildPlan, Options
from ralf_jax.sources.benchmarks.cgl import HUB_NAME, LABELS, read_cgl


class RalfCgl(PosterBuilder):
    @classmethod
    def plan(cls, options: Options) -> BuildPlan:
        return plan_benchmark("cgl", HUB_NAME, read_cgl, LABELS, options)
