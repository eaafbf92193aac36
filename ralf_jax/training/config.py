"""A run's settings: ml_collections on the outside, typed dataclasses within."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from ml_collections import ConfigDict
from pydantic import NonNegativeInt, PositiveInt, model_validator, with_config

from ralf_jax.data.pipeline import DataConfig
from ralf_jax.files.documents import FieldError
from ralf_jax.generators.layout_dm import LayoutDm
from ralf_jax.generators.layout_features import PretrainingConfig
from ralf_jax.generators.recipe import Recipe
from ralf_jax.generators.trained_on import TrainedOn
from ralf_jax.layout.conditions import TASKS
from ralf_jax.layout.layouts import Layout
from ralf_jax.models.config import ModelConfig
from ralf_jax.training.config_files import SETTINGS, read_config

# The generators that do without retrieval by default, and whether `retrieval` can add it.
_PLAIN = {"autoreg": False, "ds_gan": False, "icvt": False, "cgl_gan": True, "layout_dm": True}


@with_config(SETTINGS)
@dataclass(frozen=True)
class RunConfig:
    generator: str = "ralf"  # autoreg, cgl_gan, ds_gan, icvt, layout_dm, or a class in the config file
    retrieval: bool = False  # adds RALF's retrieval to cgl_gan or layout_dm (Tables 3 and F)
    seed: NonNegativeInt = 0
    model: ModelConfig = field(default_factory=ModelConfig)
    data: DataConfig = field(default_factory=DataConfig)
    recipe: Recipe = field(default_factory=Recipe)
    pretraining: PretrainingConfig = field(default_factory=PretrainingConfig)
    prepared: str = ""  # another run on the same data, whose layout encoder is taken over
    start: str = ""  # a model folder to fine-tune, or "starter"
    keep_labels: bool = True  # a fine-tuned model keeps the labels of `start`, beside the data set's
    library_size: NonNegativeInt = 0  # how many training records the exported library keeps; 0 for all
    checkpoint_every: PositiveInt = 1000
    log_every: PositiveInt = 50
    validate_every: NonNegativeInt = 1000  # 0 for never

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.retrieval and not _PLAIN.get(self.generator, True):
            raise FieldError(f"goes with cgl_gan and layout_dm, not {self.generator}", "retrieval")
        if self.generator in _PLAIN and not self.retrieval:
            return replace(self, model=replace(self.model, neighbours=0))
        return self

    def validates_at(self, step: int) -> bool:
        """At each interval, and at the end of a run that is at least one long."""
        every = self.validate_every
        return 0 < every <= step and (step % every == 0 or step == self.recipe.steps)

    def to_config_dict(self) -> ConfigDict:
        return ConfigDict(asdict(self)).lock()


def lessons(config: RunConfig, layouts: Layout) -> TrainedOn:
    """What a run on these layouts teaches."""
    tasks = tuple(name for name in TASKS if config.data.tasks.get(name))
    if config.generator == "layout_dm":  # it learns without conditions, and so serves all its tasks alike
        tasks = LayoutDm.tasks
    paper = config.data.paper_order
    is_listed = bool(config.data.neighbour_lists and config.model.neighbours)
    return TrainedOn(tasks, paper, not paper and bool(layouts.lengths.any()), is_listed)


def load_config(name: str, overrides: Sequence[tuple[str, str]] = ()) -> RunConfig:
    return read_config(RunConfig, name, overrides, "ralf_jax.configs")
