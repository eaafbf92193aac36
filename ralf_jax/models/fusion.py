"""Feature augmentation (Sec. 3.3, Figure 2a): the canvas's f_I and the retrieved layouts' f_L give f_R."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from ralf_jax.layout.boxes import Tensor
from ralf_jax.models import own_code
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.fusion_variants import FUSIONS, Feature, fusion_variant
from ralf_jax.models.image_encoder import ImageEncoder, as_tokens
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layers import Attention, LayerNorm, Mlp, with_positions

Tokens = tuple[Float[Array, "batch tokens width"], Bool[Array, "batch tokens"]]  # and which are there


class Fusion(nn.Module):
    """Eq. 2, and its variants. A researcher's own module takes the same first four arguments."""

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
        wanted = FUSIONS[config.fusion].features
        features: dict[Feature, Tokens] = {"image": (image, every), "layouts": (layouts, present)}
        if "crossed" in wanted or "summed" in wanted:
            # f_C = CrossAttn(f_I, f_L): the image is the query, and the layouts are the keys and values.
            attention = Attention(config.width, config.heads, inner=config.fusion_width, biased=False)
            crossed = attention(LayerNorm()(image), attention.read(layouts), present[:, None], train)
            features |= {"crossed": (crossed, every), "summed": (image + crossed, every)}
        if canvases is not None:
            features["canvases"] = canvases, present.repeat(image.shape[1], 1)
        tokens = jnp.concatenate([features[name][0] for name in wanted], 1)
        kept = jnp.concatenate([features[name][1] for name in wanted], 1)
        # The paper does not mention this MLP, but the size in its Table A includes it.
        return Mlp(config, name="output_mlp")(tokens), kept


def fusion_class(config: ModelConfig) -> type[nn.Module]:
    return own_code.find("model.fusion", config.fusion, dict.fromkeys(FUSIONS, Fusion))


class CanvasReader(nn.Module):
    """The base of each network that reads a canvas, and its neighbours if the config has any."""

    config: ModelConfig

    def setup(self) -> None:
        self.image_encoder = ImageEncoder(self.config)
        self.fusion = fusion_class(self.config)(self.config)

    def read_canvas(self, inputs: Inputs, train: bool) -> Tokens:
        """f_R; or with no neighbours f_I, as in the Autoreg baseline (Sec. 4.3)."""
        config, encoder = self.config, self.image_encoder
        neighbours = inputs.neighbours, inputs.has_neighbour
        if config.neighbours and fusion_variant(config.fusion).before_transformer:
            tokens, present = self.fusion(as_tokens(encoder.grid(inputs.images, train)), *neighbours, train)
            return encoder.transformer(tokens, present, train), present
        tokens = encoder(inputs.images, train)
        if not config.neighbours:
            return tokens, jnp.ones(tokens.shape[:2], bool)
        if not config.reads_canvases:
            return self.fusion(tokens, *neighbours, train)
        canvases = encoder(jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), inputs.canvases), train)
        return self.fusion(tokens, *neighbours, train, canvases.reshape(len(tokens), -1, config.width))
