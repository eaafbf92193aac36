"""A design's layers as text for a language model."""

import json
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from ralf_jax.pairs.config import PromptStyle
from ralf_jax.pairs.hashing import dice
from ralf_jax.pairs.relations import LayerRelation, relate
from ralf_jax.sources.layers import Layer, LayeredDesign

_LETTERS = "BCDEFGHJKLMNOPQRSTUVWXYZ"  # without the words A and I
_COMPACT_TEXT, _FULL_TEXT = 24, 80  # characters of a layer's text


class Metadata:
    """Layers get random letters for ids, and a random order: a file's own would often give a pair away."""

    def __init__(self, design: LayeredDesign, style: PromptStyle) -> None:
        self.design, self._style = design, style
        random = dice([[round(side) for side in layer.box] for layer in design.shown])
        length = 1 if len(design.shown) <= len(_LETTERS) else 2
        names = random.sample(["".join(each) for each in product(_LETTERS, repeat=length)], len(design.shown))
        self.listed = random.sample(design.shown, len(design.shown))
        self.names = {layer.id: name for layer, name in zip(self.listed, names, strict=True)}
        self.ids = {name: layer for layer, name in self.names.items()}
        parents = dict.fromkeys(layer.parent for layer in self.listed if layer.parent)
        self._groups = {parent: f"g{number}" for number, parent in enumerate(parents, 1)}

    def text(self, query: Layer | None = None, structure: bool = False) -> str:
        """`query` comes first. With `structure`, the others say how they lie relative to it."""
        width, height = self.design.size
        lines = [f"Canvas {width}x{height}."]
        if self._style == "compact":
            extra = "overlap with the given layer, distance, side, order, " * structure
            lines[0] += f" Layers: {extra}type, z, left top width height in %, id."
        if query:
            lines.append(f"Given: {self.row(query)}")
        for layer in (layer for layer in self.listed if layer is not query):
            lines.append(self.row(layer, relate(layer, query, self.design) if query and structure else None))
        return "\n".join(lines)

    def row(self, layer: Layer, relation: LayerRelation | None = None) -> str:
        if self._style == "compact":
            # The id comes last, where a causal model has read all about its layer. With the relation
            # between the layer's own fields and its id, a small model learns far more slowly.
            return " ".join([*_relation_words(relation), *self._words(layer), "id", self.names[layer.id]])
        fields = self.fields(layer) | ({"spatialRelationship": relation._asdict()} if relation else {})
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))

    def fields(self, layer: Layer) -> dict[str, Any]:
        """The paper's. A layer's scale is already part of its bounds."""
        left, top = _whole(layer.frame[0])
        fields = {
            "id": self.names[layer.id],
            "type": layer.type,
            "parentId": self._groups.get(layer.parent or ""),
            "opacity": round(layer.opacity, 2),
            "bounds": dict(zip(("width", "height"), _whole(layer.box[2:]), strict=True)),
            "placement": {"xscale": 1, "yscale": 1, "rotation": round(layer.rotation), "tx": left, "ty": top},
            "frame": [_whole(corner) for corner in layer.frame],
            "zIndex": self.design.shown.index(layer),
        }
        return fields | ({"text": _text(layer, _FULL_TEXT)} if layer.text else {})

    def _words(self, layer: Layer) -> list[str]:
        words = [layer.type, f"z{self.design.shown.index(layer)}", *map(str, percent_box(layer, self.design))]
        words += [f"turned {layer.rotation:.0f}"] * bool(round(layer.rotation))
        words += [f"opacity {layer.opacity:.2f}"] * (layer.opacity < 1)
        words += [f"in {self._groups[layer.parent]}"] if layer.parent else []
        return words + ([quoted(layer, _COMPACT_TEXT)] if layer.text else [])


def quoted(layer: Layer, most: int) -> str:
    return json.dumps(_text(layer, most), ensure_ascii=False)


def percent_box(layer: Layer, design: LayeredDesign) -> list[int]:
    return _whole(100 * np.divide(layer.box, np.tile(design.size, 2)))


def position(layer: Layer, design: LayeredDesign) -> str:
    """The ninth of the canvas that holds the middle of what is seen of the layer."""
    centre = layer.edges.clip(0, np.tile(design.size, 2)).reshape(2, 2).mean(0)
    column, row = (3 * centre / design.size).astype(int).clip(0, 2)
    return f"{('top', '', 'bottom')[row]} {('left', '', 'right')[column]}".strip() or "centre"


def _relation_words(relation: LayerRelation | None) -> list[str]:
    if not relation:
        return []
    overlap = {"contain": "holds", "contained": "inside", "none": "overlaps"}[relation.containment]
    return [
        f"{overlap} {relation.overlapPercentage:.0f}%" if relation.hasOverlap else "apart",
        f"{relation.centerDistance:.0f}",
        relation.relativePosition,
        "front" if relation.layerOrder == "above_given" else "back",
    ]


def _text(layer: Layer, most: int) -> str:
    return (layer.text or "")[:most].encode(errors="replace").decode()


def _whole(values: Sequence[float] | np.ndarray) -> list[int]:
    return [round(float(value)) for value in values]
