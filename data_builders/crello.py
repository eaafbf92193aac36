"""Crello, versions 4 and 5: the hub's parquet files, which are named after their splits."""

from pathlib import Path

from ralf_jax.data.archives import plan_archive
from ralf_jax.data.builder import PosterBuilder
from ralf_jax.data.plan import Options, Plan
from ralf_jax.sources.archive import CRELLO


class RalfCrello(PosterBuilder):
    @classmethod
    def plan(cls, options: Options) -> Plan:
        return plan_archive(options, CRELLO, _split_of)


def _split_of(file: Path) -> str:
    return next((name for name in ("val", "test") if file.name.lower().startswith(name)), "train")
