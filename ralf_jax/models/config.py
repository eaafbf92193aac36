"""The sizes of a model. The defaults are the paper's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelConfig:
    slots: int = 10
    width: int = 256
    heads: int = 8
    hidden: int = 1024
    dropout: float = 0.1
    image: str = "resnet"  # or "patches": frozen DINOv2 features with saliency and clutter maps
    image_layers: int = 6
    constraint_layers: int = 6
    decoder_layers: int = 6
    neighbours: int = 16  # 0 turns retrieval off, which gives the Autoreg baseline
    fusion: str = "concat"  # or "add", which halves the memory that the decoder reads
    fusion_width: int = 512
    layout_width: int = 256
    layout_layers: int = 4
    cues: bool = False  # geometry that the decoder is given instead of having to learn; see cues.py
    precision: str = "auto"  # of matrix products: "float32", "bfloat16", or the latter where it is fast


SMALL = ModelConfig(
    width=128,
    heads=4,
    hidden=256,
    dropout=0.0,
    image="patches",
    image_layers=2,
    constraint_layers=1,
    decoder_layers=3,
    neighbours=8,
    fusion="add",
    fusion_width=128,
    layout_width=64,
    layout_layers=2,
    cues=True,
    precision="float32",
)
