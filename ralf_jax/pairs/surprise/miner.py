"""The two fine-tuned language models: one scores whole designs, and the other single layers."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ralf_jax.errors import InputError
from ralf_jax.files.documents import checked
from ralf_jax.files.folders import read_manifest
from ralf_jax.pairs.chat.pretrained import fetch, libraries, load_model, located
from ralf_jax.pairs.config import MinerConfig
from ralf_jax.pairs.dataset.store import Dataset
from ralf_jax.pairs.hashing import digest
from ralf_jax.pairs.surprise.sequences import Hidden, SequenceRow, box_cells, random_cells, serialise, windows
from ralf_jax.pairs.tuning import IGNORED, claim, tune
from ralf_jax.sources.layers import LayeredDesign

_CAUSAL, _MASKED = "AutoModelForCausalLM", "AutoModelForMaskedLM"


def train_miner(data: Dataset, out: Path, config: MinerConfig) -> None:
    """On the train split's designs. Their pairs, if any are known, play no part."""
    keys = [record.key for record in data.records() if record.split == "train"]
    if not keys:
        raise InputError(f"{data.path}: the train split has no designs to fine-tune a miner on")
    config = config.model_copy(update={"causal": located(config.causal), "masked": located(config.masked)})
    causal, masked = _tokenizer(config.causal), _tokenizer(config.masked)
    claim(out, "miner", {"settings": config.model_dump(), "data": digest(keys)})
    if is_trained(out):
        return
    designs = map(data.design, tqdm(keys, "Reading", leave=False, disable=None))
    examples = [rows for design in designs for rows in windows(design, config.window)]

    if not (out / "causal").exists():
        model = load_model(_CAUSAL, config.causal)
        tune(model, examples, lambda batch: _next_tokens(causal, batch), config.tuning, out / "causal")
    model = load_model(_MASKED, config.masked)
    tune(
        model,
        examples,
        lambda batch: _masked(masked, batch, [*map(random_cells, batch)]),
        config.tuning,
        out / "masked",
    )


def is_trained(folder: Path) -> bool:
    return (folder / "masked").is_dir()


class Miner:
    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder, "miner")
        self.identity, self._folder = digest(manifest), folder
        self._config = checked(MinerConfig, manifest.get("settings"), str(folder / "miner.json"))

    @cached_property
    def _causal(self) -> tuple[Any, Any]:
        return _tokenizer(self._config.causal), load_model(
            _CAUSAL, self._config.causal, self._folder / "causal"
        )

    @cached_property
    def _masked(self) -> tuple[Any, Any]:
        return _tokenizer(self._config.masked), load_model(
            _MASKED, self._config.masked, self._folder / "masked"
        )

    def perplexity(self, design: LayeredDesign) -> float:
        tokenizer, model = self._causal
        sums = [
            _losses(model, _next_tokens(tokenizer, [rows]))[0]
            for rows in windows(design, self._config.window)
        ]
        return math.exp(sum(total for total, _ in sums) / sum(count for _, count in sums))

    def losses(self, design: LayeredDesign) -> dict[str, float]:
        """For each layer, the mean loss of its box's tokens when they are hidden."""
        tokenizer, model = self._masked
        sums = [
            each
            for rows in windows(design, self._config.window)
            for each in _losses(
                model, _masked(tokenizer, [rows] * len(rows), [*map(box_cells, range(len(rows)))])
            )
        ]
        return {layer.id: total / count for layer, (total, count) in zip(design.shown, sums, strict=True)}


def _tokenizer(name: str) -> Any:
    tokenizer = fetch("AutoTokenizer", name)
    tokenizer.padding_side, tokenizer.pad_token = "right", tokenizer.pad_token or tokenizer.eos_token
    return tokenizer


def _next_tokens(tokenizer: Any, batch: Sequence[Sequence[SequenceRow]]) -> dict[str, Any]:
    inputs = tokenizer([serialise(rows)[0] for rows in batch], padding=True, return_tensors="pt")
    return {
        **inputs,
        "labels": inputs["input_ids"].masked_fill(inputs["attention_mask"] == 0, IGNORED)[:, 1:],
    }


def _masked(
    tokenizer: Any, batch: Sequence[Sequence[SequenceRow]], hidden: Sequence[Hidden]
) -> dict[str, Any]:
    texts, spans = zip(*map(serialise, batch, hidden), strict=True)
    inputs = tokenizer(list(texts), padding=True, return_offsets_mapping=True, return_tensors="pt")
    starts, ends = inputs.pop("offset_mapping").unbind(-1)
    mask = libraries()[0].zeros_like(starts, dtype=bool)
    for row, own in enumerate(spans):
        for start, end in own:
            mask[row] |= (starts[row] < end) & (ends[row] > start)
    ids = inputs["input_ids"]
    return {
        **inputs,
        "input_ids": ids.masked_fill(mask, tokenizer.mask_token_id),
        "labels": ids.masked_fill(~mask, IGNORED),
    }


def _losses(model: Any, inputs: dict[str, Any]) -> list[tuple[float, int]]:
    """For each row, the summed cross-entropy of its labelled tokens, and how many they are."""
    torch, inputs = libraries()[0], {name: value.to(model.device) for name, value in inputs.items()}
    labels = inputs.pop("labels")
    with torch.no_grad():
        logits = model(**inputs).logits[:, : labels.shape[1]]
    return [
        (
            float(torch.nn.functional.cross_entropy(row[kept].float(), own[kept], reduction="sum")),
            int(kept.sum()),
        )
        for row, own, kept in zip(logits, labels, labels != IGNORED, strict=True)
    ]
