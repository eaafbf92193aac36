"""Finished posters with no annotations: their text is found and erased. PSD files among them are read too."""

from ralf_jax.data.archives import plan_archive
from ralf_jax.data.builder import PosterBuilder
from ralf_jax.data.plan import BuildPlan, Options
from ralf_jax.sources.archive import FLAT, PSD


class RalfPosters(PosterBuilder):
    @classmethod
    def plan(cls, options: Options) -> BuildPlan:
        return plan_archive(options, (*FLAT, *PSD))
