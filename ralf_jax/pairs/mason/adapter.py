"""A trained adapter's folder: how it was trained, and its LoRA weights in peft's format."""

from pathlib import Path

from pydantic import BaseModel

from ralf_jax.errors import InputError
from ralf_jax.files.documents import checked
from ralf_jax.files.folders import read_manifest
from ralf_jax.pairs.config import MasonConfig

WEIGHTS = "weights"


class Adapter(BaseModel):
    settings: MasonConfig
    structure: bool
    alignment: bool
    types: list[str]  # that it was trained on
    sources: list[str]
    data: str  # a hash of the examples
    designs: list[str]  # their keys, so that it is never scored on them

    @property
    def method(self) -> str:
        return ("DF", "DF+MA", "DF+SP", "MASON")[2 * self.structure + self.alignment]


def read_adapter(folder: Path) -> Adapter:
    adapter = checked(Adapter, read_manifest(folder, "adapter"), str(folder / "adapter.json"))
    if not (folder / WEIGHTS).is_dir():
        raise InputError(f"{folder}: its training has not finished; the same ralf pairs train resumes it")
    return adapter
