"""A run's settings: ml_collections on the outside, typed dataclasses within."""

import ast
import difflib
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from ralf_jax.data.pipeline import DataConfig
from ralf_jax.errors import InputError
from ralf_jax.generators.layout_features import PretrainingConfig
from ralf_jax.generators.recipe import Recipe
from ralf_jax.models import own_code
from ralf_jax.models.config import ModelConfig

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


def load_config(name: str, overrides: Sequence[tuple[str, str]] = ()) -> RunConfig:
    """`name` is a file that defines `get_config`, or a shipped one's name; `name:text` passes it `text`.

    If `get_config` takes a `generator`, it is told that override, so that each can have its own recipe.
    """
    name, _, argument = (name, "", "") if Path(name).is_file() else name.partition(":")
    shipped = {path.stem: path for path in Path(str(files("ralf_jax.configs"))).glob("[!_]*.py")}
    file = Path(name) if Path(name).is_file() else shipped.get(name)
    if file is None:
        raise InputError(f"{name}: is neither a config file nor one of {', '.join(sorted(shipped))}")
    get_config = own_code.run_file(file).get("get_config") if file.suffix == ".py" else None
    if get_config is None:
        raise InputError(f"{file}: a config is a Python file that defines get_config()")
    takes = inspect.signature(get_config).parameters.keys()
    if argument and not takes - {"generator"}:
        raise InputError(f"{name}: takes nothing after its name, but was given {argument!r}")
    told = {path: text for path, text in overrides if path == "generator" and path in takes}
    config = get_config(argument, **told) if argument else get_config(**told)
    for path, text in overrides:
        _override(config, path, text)
    return RunConfig.of(config.to_dict())


def _override(config: ConfigDict, path: str, text: str) -> None:
    values = flatten_dict(config.to_dict(), sep=".")
    if path not in values:
        nearest = difflib.get_close_matches(path, values, 1, cutoff=0)[0]
        raise InputError(f"--config.{path}: no such setting; did you mean {nearest}?")
    kind = type(values[path])
    try:
        value = text if kind is str else ast.literal_eval(text.capitalize() if kind is bool else text)
        config.update_from_flattened_dict({path: value})
    except (ValueError, SyntaxError, TypeError):
        raise InputError(f"--config.{path}: {text!r} is not a {kind.__name__} like {values[path]}") from None
