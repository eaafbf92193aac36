"""How a generator is optimised. The defaults are the paper's."""

from dataclasses import dataclass
from typing import Any

import optax
from flax.traverse_util import path_aware_map


@dataclass(frozen=True)
class Recipe:
    steps: int = 12_100  # 50 epochs of PKU
    rate: float = 1e-4
    backbone_share: float = 0.1  # of the rate, for the ResNet
    muon_rate: float = 0.0  # if not 0, hidden matrices follow Muon instead of AdamW
    weight_decay: float = 1e-4
    clip: float = 0.1
    schedule: str = "step"  # a tenth of the rate after 70% of the steps; or "linear", down to nothing
    warmup: int = 0
    label_smoothing: float = 0.1
    bin_smoothing: float = 0.0  # spreads a target over the bins around its exact value: sigma, in bins
    learn_given: bool = True  # tokens that the condition dictates count in the loss too
    torch_defaults: bool = False  # the published Autoreg's start: unit embeddings, and identical layers
    pretrained: bool = True  # start the ResNet from its ImageNet weights


def schedule(recipe: Recipe, rate: float) -> optax.Schedule:
    steps = max(1, recipe.steps - recipe.warmup)
    main = {
        "step": optax.piecewise_constant_schedule(rate, {int(0.7 * steps): 0.1}),
        "linear": optax.linear_schedule(rate, 0, steps - int(0.3 * steps), int(0.3 * steps)),
    }[recipe.schedule]
    return optax.join_schedules([optax.linear_schedule(0, rate, recipe.warmup), main], [recipe.warmup])


def optimizer(recipe: Recipe) -> optax.GradientTransformation:
    def adamw(rate: float) -> optax.GradientTransformation:
        return optax.adamw(schedule(recipe, rate), weight_decay=recipe.weight_decay, mask=_kernels)

    def group(path: tuple[Any, ...], value: Any) -> str:
        if "backbone" in path:
            return "backbone"
        hidden = path[-1] == "kernel" and value.ndim == 2 and not path[0].startswith("cues")
        return "muon" if recipe.muon_rate and hidden else "rest"

    groups = {
        "rest": adamw(recipe.rate),
        "backbone": adamw(recipe.rate * recipe.backbone_share),
        "muon": optax.contrib.muon(schedule(recipe, recipe.muon_rate), weight_decay=recipe.weight_decay),
    }
    by_group = optax.partition(groups, lambda params: path_aware_map(group, params))
    return optax.chain(optax.clip_by_global_norm(recipe.clip), by_group)


def _kernels(params: Any) -> Any:
    return path_aware_map(lambda path, _: path[-1] == "kernel", params)
