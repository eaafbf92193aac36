"""What the generators that fill all slots at once have in common."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from ralf_jax.decoding.rules import Rules
from ralf_jax.decoding.sampler import Samples
from ralf_jax.layout.layouts import EMPTY, Layout, Tree


def classes_of(layouts: Layout, label_count: int) -> Int[Array, "... slots"]:
    """Labels, with one more class for an empty slot."""
    return jnp.where(layouts.present, layouts.labels, label_count)


def reordered(tree: Tree, ranks: Float[Array, "*batch slots"]) -> Tree:
    """Each layout's slots, by rising rank."""
    order = jnp.argsort(ranks, -1)

    def take(x: Array) -> Array:
        return jnp.take_along_axis(
            x, order.reshape(order.shape + (1,) * (x.ndim - order.ndim)), order.ndim - 1
        )

    return jax.tree.map(take, tree)


def shuffled(layouts: Layout, key: Array) -> Layout:
    """The elements in a random order, still in the first slots."""
    return reordered(layouts, jax.random.uniform(key, layouts.labels.shape) + ~layouts.present)


def each_candidate(x: Array, keys: Array) -> Array:
    """A canvas's row once for each of its candidates, which come together."""
    return jnp.repeat(x, keys.shape[1], 0)


def to_samples(
    classes: Int[Array, "canvases*candidates slots"],
    boxes: Float[Array, "canvases*candidates slots 4"],
    label_count: int,
    rules: Rules,
    passes: int = 1,
) -> Samples:
    """From (cx, cy, w, h) in fractions. No rule was enforced, so whoever needs one has to check it."""
    present = classes < label_count
    found = jnp.where(present, classes, EMPTY), boxes.astype(jnp.float32) * present[..., None]
    labels, boxes = (x.reshape(len(rules.canvas), -1, *x.shape[1:]) for x in reordered(found, 1.0 - present))
    corners = jnp.concatenate([boxes[..., :2] - boxes[..., 2:] / 2, boxes[..., 2:]], -1)
    pixels, shape = corners * jnp.tile(rules.canvas, 2)[:, None, None], labels.shape[:2]
    return Samples(labels, pixels, jnp.zeros(shape), jnp.ones(shape, bool), jnp.int32(passes))  # type: ignore[arg-type]
