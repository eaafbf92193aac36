"""Retrieval augmentation: the canvas's tokens read the retrieved layouts."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from ralf_jax.layout.boxes import Tensor
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.layers import Attention, LayerNorm, Mlp, with_positions


class Fusion(nn.Module):
    config: ModelConfig

    @nn.compact
    def __call__(
        self,
        image: Float[Array, "batch cells width"],
        neighbours: Float[Tensor, "batch k layout_width"],
        present: Bool[Tensor, "batch k"],
        train: bool,
    ) -> tuple[Float[Array, "batch tokens width"], Bool[Array, "batch tokens"]]:
        config, present = self.config, jnp.asarray(present)
        layouts = with_positions(Mlp(config, name="neighbour_mlp")(present[..., None] * neighbours))
        layouts = nn.Dropout(config.dropout)(layouts, not train)
        attention = Attention(config.width, config.heads, inner=config.fusion_width, biased=False)
        crossed = attention(LayerNorm()(image), attention.read(layouts), present[:, None], train)
        parts = [image, crossed] if config.fusion == "concat" else [image + crossed]
        tokens = Mlp(config, name="output_mlp")(jnp.concatenate([*parts, layouts], 1))
        return tokens, jnp.pad(present, ((0, 0), (len(parts) * image.shape[1], 0)), constant_values=True)
