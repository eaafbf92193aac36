"""PKU PosterLayout, in RALF's splits."""

from ralf_jax.data.benchmark import plan_benchmark
from ralf_jax.data.builder import PosterBuilder
from ralf_jax.data.plan import BuildPlan, Options
from ralf_jax.sources.benchmarks.pku import HUB_NAME, LABELS, read_pku


class RalfPku(PosterBuilder):
    @classmethod
    def plan(cls, options: Options) -> BuildPlan:
        return plan_benchmark("pku", HUB_NAME, read_pku, LABELS, options)
