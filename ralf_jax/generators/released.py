"""The authors' checkpoints: their settings, and their tensors under our names."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from ralf_jax.errors import InputError
from ralf_jax.generators.interface import Weights
from ralf_jax.layout.conditions import PAPER_TASKS, Condition
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.layout.tokens import BINS, Vocabulary
from ralf_jax.models.config import PAPER, ModelConfig
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layout_encoder import BOX_CENTRE, BOX_SCALE, LayoutEncoder
from ralf_jax.models.ralf import Ralf
from ralf_jax.sources.benchmarks.published import SET_NAMES
from ralf_jax.vision.perception import CANVAS_SIZE

# The authors' names for each task.
TASK_NAMES = dict(zip(PAPER_TASKS, ("uncond", "c", "cwh", "partial", "refinement", "relation"), strict=True))

_TASKS = {theirs: ours for ours, theirs in TASK_NAMES.items()} | {"chw": "sizes", "none": "unconstrained"}
_EXPECTED = {
    "dataset.max_seq_length": PAPER.slots,
    "tokenizer.num_bin": BINS,
    "tokenizer.var_order": ["label", "width", "height", "center_x", "center_y"],
    "tokenizer.special_tokens": ["pad", "bos", "eos"],
    "tokenizer.is_loc_vocab_shared": False,
    "tokenizer.geo_quantization": "linear",
    "generator.top_k": PAPER.neighbours,
    "generator.retrieval_backbone": "dreamsim",
    "generator.random_retrieval": False,
    "generator.use_reference_image": False,
    "generator.use_multitask": False,
    "generator.shared_embedding": False,
    "generator.global_task_embedding": False,
}
_FROZEN = "layout_encoer."  # sic
# Constants, counters, and the parts that only pretrain the layout encoder.
_UNUSED = re.compile(r"flag_\w+|.*\.(pe|token_mask|num_batches_tracked)|pos_token|(dec_|fc_out_).*")

_PYRAMID, _MLP = "image_encoder.pyramid", {"0": "LayerNorm_0", "1": "Dense_0", "4": "Dense_1"}
# Applied in turn. What is left of a name is PyTorch's name for a kind of tensor.
_RENAMES: list[tuple[str, Any]] = [
    (r"^encoder\.extractor\.body", f"{_PYRAMID}.backbone"),
    (r"(backbone\.layer\d)\.", r"\1_"),
    (r"downsample\.", "downsample"),
    *(
        (rf"^encoder\.extractor\.{name}", f"{_PYRAMID}.Conv_{at}")
        for name, at in {"fpn_conv11_4": 0, "fpn_conv11_5": 1, "proj": 2, "fpn_conv33": 3}.items()
    ),
    (r"^transformer_encoder\.layers", "image_encoder.transformer.stack"),
    (r"^user_const_encoder\.encoder\.layers", "constraint_encoder.transformer.stack"),
    (r"^enc_transformer\.core\.layers", "PostNormEncoder_0.stack"),
    (r"stack\.(\d)\.self_attn", r"Attention_\1"),
    (r"stack\.(\d)\.linear", r"FeedForward_\1.linear"),
    (r"stack\.(\d)\.norm(\d)", lambda found: f"LayerNorm_{2 * int(found[1]) + int(found[2]) - 1}"),
    (r"^decoder\.transformer\.layers\.", "decoder.layers_"),
    (r"self_attn", "own"),
    (r"multihead_attn", "cross"),
    (r"(layers_\d)\.linear", r"\1.feed.linear"),
    (r"(layers_\d)\.norm(\d)", lambda found: f"{found[1]}.norms_{int(found[2]) - 1}"),
    (r"linear1", "up"),
    (r"linear2", "down"),
    (r"out_proj|to_out\.0", "out"),
    (r"^decoder\.emb\.weight", "decoder.embedding.embedding"),
    (r"^decoder\.head\.0", "decoder.norm"),
    (r"^decoder\.head\.1\.weight", "decoder.output.embedding"),
    (r"^user_const_encoder\.emb\.weight", "constraint_encoder.embedding"),
    (r"^layout_adapter\.net\.([014])", lambda found: f"fusion.neighbour_mlp.{_MLP[found[1]]}"),
    (r"^head\.net\.([014])", lambda found: f"fusion.output_mlp.{_MLP[found[1]]}"),
    (r"^attn\.norm", "fusion.LayerNorm_0"),
    (r"^attn", "fusion.Attention_0"),
    (r"to_q", "query"),
    (r"to_kv\.weight", "kv_weight"),
    (r"^task_emb\.weight", "offsets"),
    (r"^emb_label\.weight", "embedding"),
    (r"^fc_bbox", "Dense_0"),
    (r"^enc_fc_in", "Dense_1"),
    (r"^enc_transformer\.token", "summary"),
]
_STACKED = {"in_proj": ("query", "key", "value"), "kv": ("key", "value")}


class Release(NamedTuple):
    """Which of the authors' models a checkpoint is."""

    generator: str
    task: str
    dataset: str

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Release | None":
        """From its config.yaml. None for one of the paper's other generators."""
        flat = flatten_dict(dict(settings), sep=".")
        if not isinstance(target := flat.get("generator._target_"), str):
            raise InputError("generator._target_: is missing; is this one of the authors' configs?")
        is_ralf = "RetrievalAugmented" in target and target.endswith("Autoreg")
        if not (is_ralf or target.endswith("ConcateAuxilaryTaskAutoreg")):
            return None
        for name, value in _EXPECTED.items():
            if flat.get(name) not in (None, value):
                raise InputError(f"{name}: is {flat[name]}, and only {value} can be imported")
        task, dataset = str(flat.get("generator.auxilary_task")).lower(), str(flat.get("dataset.name"))
        if task not in _TASKS:
            raise InputError(f"generator.auxilary_task: {task} is not one of {', '.join(_TASKS)}")
        if dataset not in SET_NAMES:
            raise InputError(f"dataset.name: {dataset} is not one of {', '.join(SET_NAMES)}")
        return cls("ralf" if is_ralf else "autoreg", _TASKS[task], dataset)

    @property
    def name(self) -> str:
        return f"{self.generator}_{TASK_NAMES[self.task]}_{SET_NAMES[self.dataset]}"

    @property
    def config(self) -> ModelConfig:
        return replace(
            PAPER, precision="float32", neighbours=PAPER.neighbours if self.generator == "ralf" else 0
        )


def generator_weights(
    tensors: Mapping[str, np.ndarray], config: ModelConfig, label_count: int
) -> tuple[Weights, Weights]:
    """The network's variables, and the weights of its frozen layout encoder, which Autoreg lacks."""
    if not config.neighbours:
        return _filled(_network_shapes(config, label_count), tensors), {}
    own = {name: value for name, value in tensors.items() if not name.startswith(_FROZEN)}
    frozen = {name.removeprefix(_FROZEN): value for name, value in tensors.items() if name not in own}
    return _filled(_network_shapes(config, label_count), own), encoder_weights(frozen, label_count)


def released_encoder(label_count: int) -> LayoutEncoder:
    return LayoutEncoder(label_count, PAPER.layout_width, PAPER.layout_layers)


def encoder_weights(tensors: Mapping[str, np.ndarray], label_count: int) -> Weights:
    """Of the FID network, or of a RALF's copy of it."""
    shapes = jax.eval_shape(released_encoder(label_count).init, jax.random.key(0), Layout.empty(1, 1))
    params = _filled(shapes, tensors)["params"]
    # Theirs reads boxes as they are, and ours centres and scales them first.
    kernel, bias = params["Dense_0"]["kernel"], params["Dense_0"]["bias"]
    params["Dense_0"] = {"kernel": kernel / BOX_SCALE, "bias": bias + BOX_CENTRE @ kernel}
    return params


def renamed(name: str, tensor: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The variables that one of their tensors holds, each by its path."""
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)
    module, _, leaf = name.replace(".", "/").rpartition("/")
    family, _, kind = leaf.rpartition("_")
    if family in _STACKED:
        for part, values in zip(_STACKED[family], np.array_split(tensor, len(_STACKED[family])), strict=True):
            yield f"params/{module}/{part}/{kind.replace('weight', 'kernel')}", values.T
    elif family == "running":
        yield f"batch_stats/{module}/{kind}", tensor
    elif leaf == "weight" and tensor.ndim > 1:
        yield f"params/{module}/kernel", np.moveaxis(tensor, (1, 0), (-2, -1))
    elif leaf == "weight":
        yield f"params/{module}/scale", tensor
    else:
        yield f"params/{name.replace('.', '/')}", tensor.ravel() if leaf in ("offsets", "summary") else tensor


@cache
def _network_shapes(config: ModelConfig, label_count: int) -> Weights:
    k, images = config.neighbours, {"pixels": np.zeros((1, *CANVAS_SIZE[::-1], 4), np.uint8)}
    neighbours = np.zeros((1, k, config.layout_width), np.float32), np.ones((1, k), bool)
    inputs = Inputs(images, *neighbours, stack([Condition.blank(config.slots, 1)]))
    network = Ralf(config, Vocabulary(label_count))
    return jax.eval_shape(network.init, jax.random.key(0), inputs, Layout.empty(1, config.slots))


def _filled(shapes: Weights, tensors: Mapping[str, np.ndarray]) -> Weights:
    """Every variable must be given, and every tensor used."""
    wanted, found = flatten_dict(shapes, sep="/"), {}
    for name, tensor in tensors.items():
        if _UNUSED.fullmatch(name):
            continue
        if not np.isfinite(tensor).all():
            raise InputError(f"{name}: holds values that are not finite")
        for path, values in renamed(name, tensor):
            if path not in wanted:
                raise InputError(f"{name}: is no part of this model")
            if values.shape != wanted[path].shape:
                raise InputError(f"{name}: its shape {tensor.shape} does not fit this model and data set")
            found[path] = np.ascontiguousarray(values, np.float32)
    if missing := sorted(wanted.keys() - found.keys()):
        raise InputError(f"lacks {len(missing)} of the model's tensors, such as the one for {missing[0]}")
    return unflatten_dict(found, sep="/")
