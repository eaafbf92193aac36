"""Photoshop files, each split by its layers into a clean canvas and elements."""

from ralf_jax.data.archives import plan_archive
from ralf_jax.data.builder import PosterBuilder
from ralf_jax.data.plan import BuildPlan, Options
from ralf_jax.sources.archive import PSD


class RalfPsd(PosterBuilder):
    @classmethod
    def plan(cls, options: Options) -> BuildPlan:
        return plan_archive(options, PSD)
