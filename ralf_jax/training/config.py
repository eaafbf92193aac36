"""A run's settings: ml_collections on the outside, typed dataclasses within."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from ralf_jax.data.pipeline import DataConfig
from ralf_jax.errors import InputError
from ralf_jax.generators.layout_dm import LayoutDm
from ralf_jax.generators.layout_features import PretrainingConfig
from ralf_jax.generators.recipe import Recipe
from ralf_jax.generators.trained_on import TrainedOn
from ralf_jax.layout.conditions import TASKS
from ralf_jax.layout.layouts import Layout
from ralf_jax.models.config import ModelConfig
from ralf_jax.training.config_files import read_config

_CHOICES = {
    "model.image": ("resnet", "patches"),
    "model.pyramid": ("ralf", "cgl"),
    "model.precision": ("auto", "float32", "bfloat16"),
    "recipe.schedule": ("step", "linear", "stairs", "plateau"),
}
_POSITIVE: tuple[str, ...] = ("data.batch", "recipe.steps", "recipe.stairs", "model.slots", "model.heads")
_POSITIVE += ("checkpoint_every", "log_every")
# The generators that do without retrieval by default, and whether `retrieval` can add it.
_PLAIN = {"autoreg": False, "ds_gan": False, "icvt": False, "cgl_gan": True, "layout_dm": True}


@dataclass(frozen=True)
class RunConfig:
    generator: str = "ralf"  # autoreg, cgl_gan, ds_gan, icvt, layout_dm, or a class in the config file
    retrieval: bool = False  # adds RALF's retrieval to cgl_gan or layout_dm (Tables 3 and F)
    seed: int = 0
    model: ModelConfig = field(default_factory=ModelConfig)
    data: DataConfig = field(default_factory=DataConfig)
    recipe: Recipe = field(default_factory=Recipe)
    pretraining: PretrainingConfig = field(default_factory=PretrainingConfig)
    prepared: str = ""  # another run on the same data, whose layout encoder is taken over
    start: str = ""  # a model folder to fine-tune, or "starter"
    library_size: int = 0  # how many training records the exported library keeps; 0 for all
    checkpoint_every: int = 1000
    log_every: int = 50

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "RunConfig":
        flat = flatten_dict(dict(values), sep=".")
        for name, value in flat.items():
            if name in _CHOICES and value not in _CHOICES[name]:
                raise InputError(f"config: {name}: {value!r} is not one of {', '.join(_CHOICES[name])}")
            if isinstance(value, int | float) and not value >= (name in _POSITIVE):
                raise InputError(f"config: {name}: must be at least {int(name in _POSITIVE)}")
        model = ModelConfig(**values["model"])
        for name in ("width", "decoder_width"):
            if getattr(model, name) % (4 * model.heads):
                raise InputError(f"config: model.{name}: must be a multiple of 4 times model.heads")
        if values["retrieval"] and not _PLAIN.get(values["generator"], True):
            raise InputError(f"config: retrieval: goes with cgl_gan and layout_dm, not {values['generator']}")
        if flat["data.neighbour_lists"] and (flat["data.records"] or flat["data.retriever"]):
            raise InputError("config: data.neighbour_lists: do not go with data.records or data.retriever")
        if model.cues and model.image != "patches":
            raise InputError('config: model.cues: needs the maps that only model.image="patches" reads')
        plain = values["generator"] in _PLAIN and not values["retrieval"]
        parts = {
            "model": replace(model, neighbours=0) if plain else model,
            "data": DataConfig(**{**values["data"], "buckets": tuple(values["data"]["buckets"])}),
            "recipe": Recipe(**values["recipe"]),
            "pretraining": PretrainingConfig(**values["pretraining"]),
        }
        return cls(**{**values, **parts})

    def to_config_dict(self) -> ConfigDict:
        return ConfigDict(asdict(self)).lock()


def lessons(config: RunConfig, layouts: Layout) -> TrainedOn:
    """What a run on these layouts teaches."""
    tasks = tuple(name for name in TASKS if config.data.tasks.get(name))
    if config.generator == "layout_dm":  # it learns without conditions, and so serves all its tasks alike
        tasks = LayoutDm.tasks
    paper = config.data.paper_order
    return TrainedOn(tasks, paper, saw_lengths=not paper and bool(layouts.lengths.any()))


def load_config(name: str, overrides: Sequence[tuple[str, str]] = ()) -> RunConfig:
    return RunConfig.of(read_config(name, overrides, "ralf_jax.configs"))
