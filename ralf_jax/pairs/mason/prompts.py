"""What MASON is asked, and how it answers."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from PIL import Image

from ralf_jax.pairs.chat.messages import Request
from ralf_jax.pairs.config import MasonConfig
from ralf_jax.pairs.metadata import Metadata, position
from ralf_jax.sources.drawing import render
from ralf_jax.sources.layers import LayeredDesign

QUESTION = "Which layer is composed with {query}, and what for?"
_OPENING = "Partner id"
_ANSWER = re.compile(r"(?i:partner\W*(?:id)?(?: is)?)\W*([A-Z]{1,2})\b[\s*\"'.,:;-]*(.*)", re.DOTALL)


class Answer(NamedTuple):
    partner: str | None  # a layer's id; None if the reply names none
    reason: str


@dataclass
class Prompts:
    design: LayeredDesign
    config: MasonConfig
    structure: bool

    def __post_init__(self) -> None:
        self.metadata = Metadata(self.design, self.config.metadata)

    def question(self, query: str) -> Request:
        names = self.metadata.names
        listing = self.metadata.text(self.design.by_id[query], self.structure)
        text = f'{listing}\n{QUESTION.format(query=names[query])} Begin with "{_OPENING}".'
        choices = tuple(f" {name}." for layer, name in names.items() if layer != query)
        return Request(text, (self._picture(),), _OPENING, choices, self.config.new_tokens)

    def answer(self, partner: str, purpose: str) -> str:
        return f"{_OPENING} {self.metadata.names[partner]}. {purpose}"

    def parse(self, reply: str) -> Answer:
        match = _ANSWER.search(reply)
        return Answer(self.metadata.ids.get(match[1]), match[2].strip()) if match else Answer(None, reply)

    def grounding(self, layer: str, description: str) -> tuple[Request, str]:
        """Multimodal alignment's question and answer. The student sees no crop."""
        name, where = self.metadata.names[layer], position(self.design.by_id[layer], self.design)
        text = f"{self.metadata.text()}\nWhat is layer {name}, and where in the design is it?"
        return Request(text, (self._picture(),)), f"Layer {name} is at the {where}. {description}"

    def _picture(self) -> Image.Image:
        side = self.config.image
        return render(self.design, longest=2 * side).resize((side, side))
