"""What the annotating model is asked, and how its replies are read."""

import re

from PIL import Image

from ralf_jax.pairs.chat.messages import Request
from ralf_jax.pairs.metadata import Metadata, quoted
from ralf_jax.pairs.relations import relate
from ralf_jax.pairs.rules import EFFECTS, Pair
from ralf_jax.sources.layers import Layer

STRUCTURE, VERDICT, PURPOSE, DESCRIPTION = "Structure:", "Verdict:", "Purpose:", "Description:"
_REFUSAL = re.compile(r"(I.m |I am )?(sorry|unable)|I (can ?not|can.t|apologi[sz]e)|as an AI", re.IGNORECASE)


def structure(metadata: Metadata, pair: Pair) -> Request:
    design = metadata.design
    back, front = design.by_id[pair.lower], design.by_id[pair.upper]
    text = (
        f"These are the layers of a graphic design.\n{metadata.text()}\n\n"
        f"Back layer: {metadata.row(back)}\n"
        f"Front layer: {metadata.row(front, relate(front, back, design))}\n\n"
        "In two sentences, compare the back and the front layer: their types, sizes, alignment, overlap and "
        f'places in the stack. State only what the figures show. Begin with "{STRUCTURE}".'
    )
    return Request(text, opening=STRUCTURE, tokens=100)


def verification(pair: Pair, structure: str, images: tuple[Image.Image, ...]) -> Request:
    text = (
        "The pictures are a graphic design, then its back layer alone, then its front layer alone. "
        f"Their metadata was described so: {structure}\n\n"
        f"Do the pictures agree with that, and do they show that {EFFECTS[pair.type]}? "
        f'Begin with "{VERDICT} yes." or "{VERDICT} no.", then say in one sentence what the two layers show.'
    )
    return Request(text, images, VERDICT, tokens=80)


def purpose(pair: Pair, structure: str, verification: str) -> Request:
    text = (
        f"In a graphic design, {EFFECTS[pair.type]}.\nFrom the metadata: {structure}\n"
        f"From the pictures: {verification}\n\n"
        "A student asks why the designer composed these two layers. Answer in one or two sentences, in a "
        f'designer\'s terms, with no ids and no figures. Begin with "{PURPOSE}".'
    )
    return Request(text, opening=PURPOSE, tokens=80)


def description(layer: Layer, crop: Image.Image) -> Request:
    """Without the whole design, which small models would describe instead. A script adds the position."""
    words = f" that reads {quoted(layer, 80)}" if layer.text else ""
    text = (
        f"This is one {layer.type} layer of a graphic design{words}. "
        f'Describe its colour and form in one short sentence. Begin with "{DESCRIPTION}".'
    )
    return Request(text, (crop,), DESCRIPTION, tokens=48)


def sentences(opening: str, reply: str) -> str | None:
    """The whole sentences after `opening`, each once. None for a refusal or a stump."""
    match = re.match(rf"[\W_]*{opening.rstrip(':')}[*_ ]*:[*_\s]*(.*)", reply, re.IGNORECASE | re.DOTALL)
    parts = re.split(r"(?<=[.!?。])\s+|(?<=[.!?][\"”)])\s+", " ".join(match[1].split())) if match else []
    whole = " ".join(dict.fromkeys(part for part in parts if re.search(r"[.!?。][\"”)]?$", part)))
    return whole if len(re.findall(r"[^\W\d]{2,}", whole)) >= 3 and not _REFUSAL.match(whole) else None


def read_verdict(reply: str) -> tuple[bool, str] | None:
    """Neither "No picture came" nor "Verdict: yes or no" is one."""
    labelled, bare = r"verdict[\W_]*(yes|no)\b(?! *(?:/|or\b))", r"(yes|no)(?= *(?:$|[^\w /]))"
    match = re.match(rf"[\W_]*(?:{labelled}|{bare})", reply, re.IGNORECASE)
    return ((match[1] or match[2]).lower() == "yes", " ".join(reply.split())) if match else None
