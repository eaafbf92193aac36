"""The constraint encoder (Sec. 3.2, Figure 2b): a condition as the tokens f_const.

`SequenceEncoder` is the paper's, which serialises each task in its own way. `ConstraintEncoder` has one token
for the canvas and one for each slot, so that one model takes any mix of fields.
"""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from ralf_jax.layout.boxes import Tensor
from ralf_jax.layout.conditions import UNKNOWN, mutual_relations
from ralf_jax.layout.relations import REGIONS
from ralf_jax.layout.serialisation import plain_wording, serialise, task_of, token_count
from ralf_jax.layout.tokens import Vocabulary
from ralf_jax.models.config import ModelConfig
from ralf_jax.models.inputs import Inputs
from ralf_jax.models.layers import NORMAL, Encoder, with_positions
from ralf_jax.models.token_table import TokenTable


class SequenceEncoder(nn.Module):
    """As in the authors' models, the decoder also attends to the outputs at the padding."""

    config: ModelConfig
    vocabulary: Vocabulary

    @nn.compact
    def __call__(
        self, inputs: Inputs, train: bool
    ) -> tuple[Float[Array, "batch n width"], Bool[Array, "batch n"]]:
        config, vocabulary, condition = self.config, self.vocabulary, inputs.condition
        tasks = task_of(condition) if inputs.task is None else inputs.task
        wording = inputs.wording or plain_wording(tasks, condition)
        ids = serialise(vocabulary, tasks, condition, wording)
        table = self.param("embedding", NORMAL, (token_count(vocabulary, config.slots), config.width))
        tokens = nn.Dropout(config.dropout)(with_positions(jnp.asarray(table)[ids]), not train)
        transformer = Encoder(config, config.constraint_layers, name="transformer")
        return transformer(tokens, ids != vocabulary.pad, train), jnp.arange(ids.shape[1]) < wording.length[
            :, None
        ]


class ConstraintEncoder(nn.Module):
    config: ModelConfig
    vocabulary: Vocabulary

    @nn.compact
    def __call__(
        self, inputs: Inputs, train: bool
    ) -> tuple[Float[Array, "batch 1+slots width"], Bool[Array, "batch 1+slots"]]:
        condition = inputs.condition
        config, vocabulary, listed = self.config, self.vocabulary, condition.labels != UNKNOWN
        table = TokenTable(vocabulary, config.width, config.cues)()
        exact = condition.exact
        bins = table[vocabulary.box_ids(jnp.where(exact, condition.boxes, condition.rough))]
        slots = table[jnp.where(listed, condition.labels, vocabulary.pad)]
        slots += (bins * (exact | condition.has_rough[..., None])[..., None]).sum(-2)

        has_length = condition.lengths > 0
        facts = [
            jnp.stack([condition.has_size, condition.has_box, condition.has_rough, has_length], -1),
            _scale(jnp.where(has_length, condition.lengths, 1)) * has_length[..., None],
            nn.one_hot(condition.importance, config.slots),
            nn.one_hot(condition.regions, len(REGIONS)),
            mutual_relations(condition).reshape(*listed.shape, -1),
        ]
        slots += nn.Dense(config.width, kernel_init=NORMAL, name="facts")(jnp.concatenate(facts, -1))
        whole: list[Tensor] = [_scale(condition.aspect), condition.add_more[:, None], listed]
        canvas = nn.Dense(config.width, kernel_init=NORMAL, name="canvas")(jnp.concatenate(whole, -1))[
            :, None
        ]

        tokens = with_positions(jnp.concatenate([canvas, slots + canvas], 1))
        tokens = nn.Dropout(config.dropout)(tokens, not train)
        present = jnp.pad(listed, ((0, 0), (1, 0)), constant_values=True)
        return Encoder(config, config.constraint_layers, name="transformer")(tokens, present, train), present


def _scale(ratios: Float[Tensor, "..."]) -> Float[Array, "... 7"]:
    """Ratios past those of any poster are all alike, which keeps the model on known ground."""
    logs = jnp.log(ratios).clip(-2, 4)[..., None]
    angles = logs * jnp.array([1.0, 2, 4])
    return jnp.concatenate([logs, jnp.sin(angles), jnp.cos(angles)], -1)
