"""The sizes of a model. The default sizes are the paper's (Sec. 4.4 and Appendix B)."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from ralf_jax.files.documents import FieldError
from ralf_jax.models.fusion_variants import fusion_variant
from ralf_jax.vision.resnet import RESNET_50


@dataclass(frozen=True)
class ModelConfig:
    slots: PositiveInt = 10  # the most elements, T
    width: PositiveInt = 256  # d
    heads: PositiveInt = 8
    hidden: PositiveInt = 1024
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    image: Literal["resnet", "patches"] = "resnet"  # patches: frozen DINOv2, with saliency and clutter maps
    resnet: str = RESNET_50  # the hub's name for the weights that it starts from
    # "cgl" is the narrower one of CGL-GAN, ICVT and LayoutDM, on normalised colours.
    pyramid: Literal["ralf", "cgl"] = "ralf"
    saliency: bool = True  # whether the model sees the saliency map (Table C)
    image_layers: NonNegativeInt = 6
    # "sequence" is the paper's serialisation of each task (Figure 2b). "slots" takes any mix of fields.
    constraints: Literal["slots", "sequence"] = "slots"
    constraint_layers: NonNegativeInt = 6
    decoder_layers: NonNegativeInt = 6
    decoder_width: NonNegativeInt = 0  # of RALF's decoder alone, if not `width` (Table G)
    neighbours: NonNegativeInt = 16  # K; 0 turns retrieval off, which gives the Autoreg baseline
    fusion: str = "A"  # one of fusion_variants.FUSIONS (Table 6), or a class's name
    fusion_width: PositiveInt = 512
    layout_width: PositiveInt = 256
    layout_layers: NonNegativeInt = 4
    frozen_dropout: bool = False  # the frozen layout encoder keeps its dropout while the rest trains
    cues: bool = False  # geometry that the decoder is given instead of having to learn; see cues.py
    framings: bool = False  # whether "patches" also reads where the photo's window and the words' room are
    precision: Literal["auto", "float32", "bfloat16"] = "auto"  # of matrix products; auto picks by the device

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in ("width", "decoder_width"):
            if getattr(self, name) % (4 * self.heads):
                raise FieldError("must be a multiple of 4 times model.heads", name)
        if self.cues and self.image != "patches":
            raise FieldError('needs the maps that only model.image="patches" reads', "cues")
        return self

    @property
    def reads_canvases(self) -> bool:
        """Whether it needs its neighbours' canvases, which a library does not keep."""
        return self.neighbours > 0 and "canvases" in fusion_variant(self.fusion).features


PAPER = ModelConfig(constraints="sequence", frozen_dropout=True)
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
