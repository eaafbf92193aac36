"""A chat model on this machine, through transformers."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ralf_jax.errors import InputError
from ralf_jax.files.folders import file_digest
from ralf_jax.pairs.chat.messages import TEMPERATURE, Failure, Request, shrunk
from ralf_jax.pairs.chat.pretrained import fetch, libraries, load_model

_AFTER_CHOICE = 6  # tokens at least, or an untrained model stops there and gives no reason


class Local:
    """The weights are loaded on first use, so a run whose replies are all cached needs none."""

    batch = 8

    def __init__(self, name: str, image: int = 512, adapter: Path | None = None) -> None:
        folder = Path(name)
        self.name = folder.resolve().name if folder.is_dir() else name
        self._path, self._image, self._adapter = name, image, adapter
        stamps = [
            (file.name, file.stat().st_size, file.stat().st_mtime) for file in sorted(folder.glob("*.*"))
        ]
        weights = adapter and file_digest(adapter / "adapter_model.safetensors")
        self.identity = repr((name, stamps, image, weights))
        self._config = fetch("AutoConfig", name)
        self._sees = hasattr(self._config, "vision_config")

    @cached_property
    def model(self) -> Any:
        loader = "AutoModelForImageTextToText" if self._sees else "AutoModelForCausalLM"
        return load_model(loader, self._path, self._adapter)

    @cached_property
    def tokenizer(self) -> Any:
        tokenizer = self._processor.tokenizer if self._sees else self._processor
        tokenizer.padding_side, tokenizer.pad_token = "left", tokenizer.pad_token or tokenizer.eos_token
        return tokenizer

    @cached_property
    def _processor(self) -> Any:
        processor = fetch("AutoProcessor" if self._sees else "AutoTokenizer", self._path)
        if not processor.chat_template:
            raise InputError(f"{self.name}: is not a chat model, for it has no chat template")
        if self._config.model_type in ("idefics3", "smolvlm"):  # they would enlarge a picture to 17 tiles
            step = self._config.vision_config.patch_size * self._config.scale_factor
            across = max(1, min(self._image, self._config.vision_config.image_size) // step)
            processor.image_seq_len, pictures = across**2, processor.image_processor
            pictures.size = pictures.max_image_size = {"longest_edge": across * step}
            pictures.do_image_splitting = False
        return processor

    def replies(self, requests: Sequence[Request], attempt: int = 0) -> list[str | Failure]:
        limit = self._config.get_text_config().max_position_embeddings
        lengths = [self.length(request) + request.tokens for request in requests]
        fitting = [request for request, length in zip(requests, lengths, strict=True) if length <= limit]
        # Long prompts go alone: attention over a padded batch of them takes gigabytes.
        size = self.batch if max(lengths) <= 1024 else 1
        batches = (fitting[start : start + size] for start in range(0, len(fitting), size))
        texts = (text for batch in batches for text in self._generate(batch, attempt))
        return [
            next(texts)
            if length <= limit
            else Failure(f"it takes {length} tokens; {self.name} reads {limit}")
            for length in lengths
        ]

    def length(self, request: Request, answer: str | None = None) -> int:
        return self.encode([request], None if answer is None else [answer])["input_ids"].shape[1]

    def encode(self, requests: Sequence[Request], answers: Sequence[str] | None = None) -> Any:
        """Padded on the left. Each row ends with its request's opening, or with its whole answer."""
        texts = [
            self._conversation(request, answers[row] if answers else request.opening, bool(answers))
            for row, request in enumerate(requests)
        ]
        options = {"padding": True, "add_special_tokens": False, "return_tensors": "pt"}
        images = [[shrunk(image, self._image) for image in request.images] for request in requests]
        if not any(images):
            return self.tokenizer(texts, **options)
        if not self._sees:
            raise InputError(f"{self.name}: takes no images; name a vision-language model")
        return self._processor(text=texts, images=images, **options)

    def answer_length(self, request: Request, answer: str) -> int:
        """How many tokens at the end of `encode`'s row are the answer and its end mark."""
        whole, prompt = self._conversation(request, answer, True), self._conversation(request, "", False)
        counts = [len(self.tokenizer.encode(text, add_special_tokens=False)) for text in (whole, prompt)]
        return counts[0] - counts[1]

    def _conversation(self, request: Request, reply: str, finished: bool) -> str:
        def turn(role: str, text: str, images: int = 0) -> dict[str, Any]:
            text = self._marks.sub(lambda mark: f"{mark[0][0]} {mark[0][1:]}", text)
            parts = [{"type": "image"}] * images + [{"type": "text", "text": text}]
            return {"role": role, "content": parts if self._sees else text}

        turns = [turn("user", request.text, len(request.images))] + [turn("assistant", reply)] * bool(reply)
        ending = {"add_generation_prompt": not reply, "continue_final_message": bool(reply) and not finished}
        text = self._processor.apply_chat_template(turns, tokenize=False, **ending)
        return text.rstrip("\n") if finished else text

    @cached_property
    def _marks(self) -> re.Pattern[str]:
        """Such as <image>. A layer's text that spells one is broken up, so that it stays text."""
        marks = [mark for mark in self.tokenizer.get_added_vocab() if len(mark.strip()) > 1]
        return re.compile("|".join(map(re.escape, marks)) or "(?!)")

    def _generate(self, requests: Sequence[Request], attempt: int) -> list[str]:
        torch, inputs = libraries()[0], self.encode(requests).to(self.model.device)
        start, tokens = inputs["input_ids"].shape[1], max(request.tokens for request in requests)
        options = [
            [self.tokenizer.encode(choice, add_special_tokens=False) for choice in request.choices]
            for request in requests
        ]

        def restrict(ids: Any, scores: Any) -> Any:
            for row, choices in enumerate(options):
                done = ids[row, start:].tolist()
                if allowed := [each[len(done)] for each in choices if each[: len(done)] == done != each]:
                    kept = scores[row, allowed].clone()
                    scores[row] = -torch.inf
                    scores[row, allowed] = kept
            return scores

        torch.manual_seed(attempt)
        ends = self.model.generation_config.eos_token_id
        made = self.model.generate(
            **inputs,
            max_new_tokens=tokens,
            min_new_tokens=min(tokens, _AFTER_CHOICE) * any(options),
            logits_processor=[restrict],
            eos_token_id=[
                *(ends if isinstance(ends, list) else [ends] * (ends is not None)),
                self.tokenizer.eos_token_id,
            ],
            pad_token_id=self.tokenizer.pad_token_id,
            repetition_penalty=1.0,
            do_sample=bool(attempt),
            **({"temperature": TEMPERATURE} if attempt else {}),
        )
        texts = self.tokenizer.batch_decode(made[:, start:], skip_special_tokens=True)
        return [(request.opening + text).strip() for request, text in zip(requests, texts, strict=True)]
