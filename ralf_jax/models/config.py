"""The sizes of a model. The defaults are the paper's (Sec. 4.4 and Appendix B)."""

from dataclasses import dataclass

from ralf_jax.models.fusion_variants import fusion_variant
from ralf_jax.vision.resnet import RESNET_50


@dataclass(frozen=True)
class ModelConfig:
    slots: int = 10  # the most elements, T
    width: int = 256  # d
    heads: int = 8
    hidden: int = 1024
    dropout: float = 0.1
    image: str = "resnet"  # or "patches": frozen DINOv2 features with saliency and clutter maps
    resnet: str = RESNET_50  # the hub's name for the weights that it starts from
    pyramid: str = "ralf"  # or "cgl": the narrower one of CGL-GAN, ICVT and LayoutDM, on normalised colours
    saliency: bool = True  # whether the model sees the saliency map (Table C)
    image_layers: int = 6
    constraint_layers: int = 6
    decoder_layers: int = 6
    decoder_width: int = 0  # of RALF's decoder alone, if not `width` (Table G)
    neighbours: int = 16  # K; 0 turns retrieval off, which gives the Autoreg baseline
    fusion: str = "A"  # one of fusion_variants.FUSIONS (Table 6), or a class's name
    fusion_width: int = 512
    layout_width: int = 256
    layout_layers: int = 4
    cues: bool = False  # geometry that the decoder is given instead of having to learn; see cues.py
    precision: str = "auto"  # of matrix products: "float32", "bfloat16", or the latter where it is fast

    @property
    def reads_canvases(self) -> bool:
        """Whether it needs its neighbours' canvases, which a library does not keep."""
        return self.neighbours > 0 and "canvases" in fusion_variant(self.fusion).features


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
