"""Crello, versions 4 and 5: the hub's parquet files, which are named after their splits."""

from ralf_jax.data.archives import plan_archive
from ralf_jax.data.builder import PosterBuilder
from ralf_jax.data.plan import BuildPlan, Options
from ralf_jax.sources.archive import CRELLO
from ralf_jax.sources.exports import split_named


class RalfCrello(PosterBuilder):
    @classmethod
    def plan(cls, options: Options) -> BuildPlan:
        return plan_archive(options, CRELLO, lambda file: split_named(file.stem))
