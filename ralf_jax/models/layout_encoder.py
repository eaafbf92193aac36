"""The layout encoder F (Sec. 3.3): one vector for a whole layout, self-supervised and then frozen."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Bool, Float

from ralf_jax.layout.layouts import Layout
from ralf_jax.models.layers import Attention, FeedForward, LayerNorm, Linear

_HEADS, _HIDDEN = 4, 128
FAKE_NOISE = 0.05
# Centring and scaling boxes changes nothing that the first layer can express, and it learns much sooner.
BOX_CENTRE, BOX_SCALE = np.array([0.5, 0.5, 0.3, 0.1], np.float32), 4


class PostNormEncoder(nn.Module):
    depth: int
    dropout: float

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch n width"], present: Bool[Array, "batch n"], train: bool
    ) -> Float[Array, "batch n width"]:
        drop = nn.Dropout(self.dropout, deterministic=not train)
        for _ in range(self.depth):
            attention = Attention(x.shape[-1], _HEADS, self.dropout)
            x = LayerNorm()(x + drop(attention(x, attention.read(x), present[:, None], train)))
            x = LayerNorm()(x + drop(FeedForward(_HIDDEN, self.dropout)(x, train)))
        return x


class LayoutEncoder(nn.Module):
    """It has no positions, so neither the order nor the number of slots matters."""

    label_count: int
    width: int
    depth: int
    dropout: float = 0.0

    @nn.compact
    def __call__(self, layouts: Layout, train: bool = False) -> Float[Array, "batch width"]:
        labels = self.param("embedding", nn.initializers.normal(0.3), (self.label_count, self.width))
        boxes = Linear(self.width)(BOX_SCALE * (layouts.boxes - BOX_CENTRE))
        x = nn.relu(Linear(self.width)(jnp.concatenate([boxes, labels[layouts.labels.clip(0)]], -1)))
        summary = self.param("summary", nn.initializers.normal(1), (self.width,))
        x = jnp.concatenate([jnp.broadcast_to(summary, x[:, :1].shape), x], 1)
        present = jnp.pad(layouts.present, ((0, 0), (1, 0)), constant_values=True)
        return PostNormEncoder(self.depth, self.dropout)(x, present, train)[:, 0]


class Pretraining(nn.Module):
    """The loss of telling jittered layouts from real ones, and of rebuilding either from its vector."""

    encoder: LayoutEncoder
    box_weight: float = 10

    @nn.compact
    def __call__(self, layouts: Layout, key: Array) -> Float[Array, ""]:
        """Elements should come in the canonical order, since each slot is rebuilt by its place."""
        encoder, present = self.encoder, jnp.asarray(layouts.present)
        fake_key, noise_key = jax.random.split(key)
        fake = jax.random.bernoulli(fake_key, 0.5, (len(present),))
        noise = FAKE_NOISE * jax.random.normal(noise_key, layouts.boxes.shape)
        layouts = layouts._replace(boxes=layouts.boxes + fake[:, None, None] * noise)
        features = encoder(layouts, train=True)

        places = self.param("places", nn.initializers.normal(1), (present.shape[1], encoder.width))
        x = jnp.concatenate(jnp.broadcast_arrays(features[:, None], places), -1)
        x = PostNormEncoder(encoder.depth, encoder.dropout)(nn.relu(Linear(encoder.width)(x)), present, True)
        logits, boxes = Linear(encoder.label_count)(x), nn.sigmoid(Linear(4)(x))
        errors = optax.softmax_cross_entropy_with_integer_labels(logits, layouts.labels.clip(0))
        errors += self.box_weight * jnp.square(boxes - layouts.boxes).sum(-1)
        telling = optax.sigmoid_binary_cross_entropy(Linear(1)(features)[:, 0], fake)
        return telling.mean() + errors.mean(where=present)
