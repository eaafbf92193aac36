"""Sampling: one scan over the slots, with a key/value cache and the masks inside it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from ralf_jax.decoding.masks import Decoded, Masks
from ralf_jax.decoding.rules import Rules
from ralf_jax.layout.conditions import UNKNOWN
from ralf_jax.layout.element import UNDERLAY
from ralf_jax.layout.layouts import EMPTY, Layout
from ralf_jax.layout.tokens import ATTRIBUTES, BINS, BOX_ORDER, from_bins
from ralf_jax.models.layers import KeyValues
from ralf_jax.models.ralf import Context, Ralf


class Sampling(NamedTuple):
    """The defaults are the paper's. None of these is compiled in."""

    temperature: float = 1.0
    top_k: int = 5  # BINS or more for no limit
    min_p: float = 0.0  # drops tokens less likely than this share of the likeliest legal one
    shrink: float = 0.0  # favours small boxes, for crowded briefs


class Samples(NamedTuple):
    labels: Int[np.ndarray, "canvases candidates slots"]
    boxes: Float[np.ndarray, "canvases candidates slots 4"]  # left, top, width, height on the rules' canvas
    likelihood: Float[np.ndarray, "canvases candidates"]  # the mean log-probability of what was not given
    valid: Bool[np.ndarray, "canvases candidates"]  # false after a dead end, from where rules were ignored
    steps: Int[np.ndarray, ""]  # passes through the decoder


class _Candidates(NamedTuple):
    token: Int[Array, "b c"]  # the latest
    seen: Layout  # the tokens so far, as the values of their bins
    draft: Decoded
    log_probability: Float[Array, "b c"]
    chosen: Int[Array, "b c"]  # how many tokens were not given
    valid: Bool[Array, "b c"]
    ended: Bool[Array, "b c"]


_Carry = tuple[Int[Array, ""], _Candidates, list[KeyValues]]


def decode(
    network: Ralf,
    weights: Any,
    labels: Sequence[str],
    context: Context,
    rules: Rules,
    keys: Array,
    sampling: Sampling,
) -> Samples:
    """`keys` is [canvases, candidates]. A canvas's candidates all read its one `context`."""
    config, shape = network.config, keys.shape
    run: Callable[..., Any] = partial(network.apply, weights)
    chooser = _Chooser(network, run, context, jax.tree.map(jnp.asarray, rules), labels, sampling)
    choose: list[Callable[..., Any]]
    choose = [chooser.label, *(partial(chooser.field, field) for field in BOX_ORDER)]

    def token(carry: _Carry) -> _Carry:
        step, now, caches = carry
        hidden, caches = run(context, now.token.reshape(-1, 1), step, caches, method=Ralf.advance)
        noise = _each(lambda key: jax.random.gumbel(jax.random.fold_in(key, step), (BINS,)))(keys)
        slot, attribute = jnp.divmod(step, ATTRIBUTES)
        return (
            step + 1,
            jax.lax.switch(attribute, choose, now, hidden.reshape(*shape, -1), slot, noise),
            caches,
        )

    def element(carry: _Carry, end: Int[Array, ""]) -> tuple[_Carry, None]:
        # A loop that runs no turn costs nothing, where a branch would copy the caches.
        return jax.lax.while_loop(lambda c: (c[0] < end) & ~c[1].ended.all(), token, carry), None

    given = jax.vmap(partial(Decoded.given, chooser.is_underlay))(chooser.rules, context.enforced)
    first = _Candidates(
        token=jnp.full(shape, network.vocabulary.bos, jnp.int32),
        seen=jax.tree.map(jnp.asarray, Layout.empty(*shape, config.slots)),
        draft=jax.tree.map(lambda x: x[:, None].repeat(shape[1], 1), given),
        log_probability=jnp.zeros(shape),
        chosen=jnp.zeros(shape, jnp.int32),
        valid=jnp.ones(shape, bool),
        ended=jnp.zeros(shape, bool),
    )
    depth, dtype = context.memory[0].keys.shape[-1], context.memory[0].keys.dtype
    cache = jnp.zeros((keys.size, config.heads, ATTRIBUTES * config.slots, depth), dtype)
    start = jnp.int32(0), first, [KeyValues(cache, cache)] * config.decoder_layers
    last: Any
    (steps, last, _), _ = jax.lax.scan(element, start, ATTRIBUTES * jnp.arange(1, config.slots + 1))
    boxes = jnp.concatenate([last.draft.starts, last.draft.sizes], -1) * last.seen.present[..., None]
    return Samples(last.seen.labels, boxes, last.log_probability / last.chosen.clip(1), last.valid, steps)


def _each(function: Callable[..., Any]) -> Callable[..., Any]:
    return jax.vmap(jax.vmap(function))


class _Chooser:
    """Draws one token for every candidate."""

    def __init__(
        self,
        network: Ralf,
        run: Callable[..., Any],
        context: Context,
        rules: Rules,
        labels: Sequence[str],
        sampling: Sampling,
    ) -> None:
        self.vocabulary, self.run, self.context = network.vocabulary, run, context
        self.rules, self.sampling = rules, sampling
        self.is_underlay = np.array([label == UNDERLAY for label in labels])

    def label(self, now: _Candidates, hidden: Array, slot: Array, noise: Array) -> _Candidates:
        count, condition = self.vocabulary.label_count, self.context.enforced
        logits = hidden @ self.context.output[np.r_[:count, self.vocabulary.eos]].T
        legal = self._masks(slot, now.draft, lambda masks: masks.labels(self.is_underlay))
        given = (condition.labels[:, slot] != UNKNOWN) | ~condition.add_more
        choice, now = self._draw(now, logits, 0, legal, given, noise[..., : count + 1])
        ended = now.ended | (choice == count)
        labels = jnp.asarray(now.seen.labels).at[..., slot].set(jnp.where(ended, EMPTY, choice))
        underlay = now.draft.underlay.at[..., slot].set(jnp.append(self.is_underlay, False)[choice])
        return now._replace(
            token=jnp.where(ended, self.vocabulary.pad, choice),
            seen=now.seen._replace(labels=labels),  # type: ignore[arg-type]
            draft=now.draft._replace(underlay=underlay),
            ended=ended,
        )

    def field(self, field: int, now: _Candidates, hidden: Array, slot: Array, noise: Array) -> _Candidates:
        condition, draft = self.context.enforced, now.draft
        logits = self.run(self.context, hidden, field, slot, now.seen, method=Ralf.bin_logits)
        values, legal = self._masks(slot, draft, lambda masks: masks.choices(field))
        given = (condition.has_box if field < 2 else condition.has_size)[:, slot]
        bias = 0 if field < 2 else -self.sampling.shrink * jnp.log(jnp.arange(BINS) + 4.0)
        choice, now = self._draw(now, logits, bias, legal, given, noise)
        value = jnp.take_along_axis(values, choice[..., None], -1)[..., 0]
        name = "starts" if field < 2 else "sizes"
        boxes = jnp.asarray(now.seen.boxes).at[..., slot, field].set(from_bins(choice))
        return now._replace(
            token=self.vocabulary.first_id(field) + choice,
            seen=now.seen._replace(boxes=boxes),  # type: ignore[arg-type]
            draft=draft._replace(**{name: getattr(draft, name).at[..., slot, field % 2].set(value)}),
        )

    def _masks(self, slot: Array, draft: Decoded, ask: Callable[[Masks], Any]) -> Any:
        one_canvas = jax.vmap(lambda *own: ask(Masks(slot, *own)), (0, None, None))
        return jax.vmap(one_canvas)(draft, self.rules, self.context.enforced)

    def _draw(
        self, now: _Candidates, logits: Array, bias: Array | int, legal: Array, given: Any, noise: Array
    ) -> tuple[Int[Array, "b c"], _Candidates]:
        sampling, possible = self.sampling, legal.any(-1)
        scores = jnp.where(legal | ~possible[..., None], (logits + bias) / sampling.temperature, -jnp.inf)
        rivals = (scores[..., None, :] > scores[..., None]).sum(-1)
        kept = (rivals < sampling.top_k) & (scores >= scores.max(-1, keepdims=True) + jnp.log(sampling.min_p))
        choice = jnp.where(kept, scores + noise, -jnp.inf).argmax(-1)
        counted = ~now.ended & ~given[:, None]
        own = jnp.take_along_axis(jax.nn.log_softmax(logits), choice[..., None], -1)[..., 0]
        return choice, now._replace(
            log_probability=now.log_probability + own * counted,
            chosen=now.chosen + counted,
            valid=now.valid & (possible | now.ended),
        )
