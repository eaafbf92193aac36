"""Retrieval augmentation: the canvas's tokens read the retrieved layouts."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from ralf_jax.layout.boxes import Tensor
from ralf_jax.models import own_code
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.image_encoder import ImageEncoder, as_tokens
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layers import Attention, LayerNorm, Mlp, with_positions

Tokens = tuple[Float[Array, "batch tokens width"], Bool[Array, "batch tokens"]]  # and which are there


class Fusion(nn.Module):
    """The variants of Table 6. A researcher's own module takes the same first four arguments."""

    config: ModelConfig

    @nn.compact
    def __call__(
        self,
        image: Float[Array, "batch cells width"],
        neighbours: Float[Tensor, "batch k layout_width"],
        present: Bool[Tensor, "batch k"],
        train: bool,
        canvases: Float[Array, "batch k*cells width"] | None = None,
    ) -> Tokens:
        config, present, every = self.config, jnp.asarray(present), jnp.ones(image.shape[:2], bool)
        layouts = with_positions(Mlp(config, name="neighbour_mlp")(present[..., None] * neighbours))
        layouts = nn.Dropout(config.dropout)(layouts, not train)
        parts = [(image, every), (layouts, present)]
        if config.fusion != "C":
            attention = Attention(config.width, config.heads, inner=config.fusion_width, biased=False)
            crossed = attention(LayerNorm()(image), attention.read(layouts), present[:, None], train)
            others = {"B": [(crossed, every)], "add": [(image + crossed, every), parts[1]]}
            parts = others.get(config.fusion, [parts[0], (crossed, every), parts[1]])
        if canvases is not None:
            parts.append((canvases, present.repeat(image.shape[1], 1)))
        tokens, kept = (jnp.concatenate(each, 1) for each in zip(*parts, strict=True))
        return Mlp(config, name="output_mlp")(tokens), kept


def fusion_class(config: ModelConfig) -> type[nn.Module]:
    return own_code.find("model.fusion", config.fusion, dict.fromkeys([*"ABCDE", "add"], Fusion))


class CanvasReader(nn.Module):
    """The base of each network that reads a canvas, and its neighbours if the config has any."""

    config: ModelConfig

    def setup(self) -> None:
        self.image_encoder = ImageEncoder(self.config)
        self.fusion = fusion_class(self.config)(self.config)

    def read_canvas(self, inputs: Inputs, train: bool) -> Tokens:
        config, encoder = self.config, self.image_encoder
        neighbours = inputs.neighbours, inputs.has_neighbour
        if config.neighbours and config.fusion == "E":
            tokens, present = self.fusion(as_tokens(encoder.grid(inputs.images, train)), *neighbours, train)
            return encoder.transformer(tokens, present, train), present
        tokens = encoder(inputs.images, train)
        if not config.neighbours:
            return tokens, jnp.ones(tokens.shape[:2], bool)
        if not config.reads_canvases:
            return self.fusion(tokens, *neighbours, train)
        canvases = encoder(jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), inputs.canvases), train)
        return self.fusion(tokens, *neighbours, train, canvases.reshape(len(tokens), -1, config.width))
