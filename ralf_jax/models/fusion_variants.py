"""The fusions that `model.fusion` names: rows A to E of Table 6, and one of our own."""

from typing import Literal, NamedTuple

# In the paper: f_I, f_C, the retrieved layouts' f_L, and the retrieved canvases' f_I. "summed" is f_I + f_C.
Feature = Literal["image", "crossed", "layouts", "canvases", "summed"]


class FusionVariant(NamedTuple):
    features: tuple[Feature, ...]  # concatenated into f_R, in this order
    before_transformer: bool = False  # it comes before the image encoder's Transformer, and not after


FUSIONS = {
    "A": FusionVariant(("image", "crossed", "layouts")),  # Eq. 2
    "B": FusionVariant(("crossed",)),
    "C": FusionVariant(("image", "layouts")),
    "D": FusionVariant(("image", "crossed", "layouts", "canvases")),
    "E": FusionVariant(("image", "crossed", "layouts"), before_transformer=True),
    "add": FusionVariant(("summed", "layouts")),  # not in the paper: it halves the decoder's memory
}


def fusion_variant(name: str) -> FusionVariant:
    """A researcher's own class is called where A is, and is given what A is."""
    return FUSIONS.get(name, FUSIONS["A"])
