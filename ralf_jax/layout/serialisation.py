"""A condition as the paper's constraint sequence (Figure 2b): BOS, the task, END_OF_TASK, a body, EOS."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from ralf_jax.layout.boxes import Tensor
from ralf_jax.layout.conditions import PAPER_TASKS, UNKNOWN, Condition, mutual_relations
from ralf_jax.layout.relations import COVERS, LARGER
from ralf_jax.layout.tokens import BOX_ORDER, Vocabulary

# The authors' ids, counted from the end of the layout's vocabulary.
_END_OF_TASK, _SEP, _RELATION_SEP, _CANVAS, _FIRST_ORDINAL, _ORDINALS, _EXTRA = 0, 7, 8, 9, 10, 10, 30
_TASK_IDS = np.array([6, 1, 2, 5, 4, 3])  # by PAPER_TASKS
_KIND_IDS = np.array([22, 24, 21, 23, 25, 29, 27, 28])  # by relations.KINDS
_REGION_IDS = np.array([22, 25, 24])  # by relations.REGIONS

_UNCONSTRAINED, _LABELS, _SIZES, _COMPLETION, _REFINEMENT, _RELATIONS = range(len(PAPER_TASKS))
_FIELDS = np.array([0, 1, 3, 5, 5, 1])  # tokens for an element, by PAPER_TASKS
_FRAME = 4  # tokens around the body
_RELATION_TOKENS = 5

_Row = tuple[Int[Array, " n"], Bool[Array, " n"]]  # tokens, and which of them are written


class Wording(NamedTuple):
    """What a sequence owes to chance and to its batch. Things are written in the order of their lots."""

    label_lots: Float[Tensor, "... slots"]
    # On the diagonal, an element's third. Above it a pair's location, and below it their sizes.
    relation_lots: Float[Tensor, "... slots slots"]
    length: Int[Tensor, "..."]  # with the padding, which the decoder attends to


def token_count(vocabulary: Vocabulary, slots: int) -> int:
    return vocabulary.size + _EXTRA + max(0, slots - _ORDINALS)


def task_of(condition: Condition) -> Int[Array, "..."]:
    """Which of PAPER_TASKS a condition was posed as."""
    signs = {
        _REFINEMENT: condition.has_rough.any(-1),
        _COMPLETION: condition.has_box.any(-1),
        _SIZES: condition.has_size.any(-1),
        _RELATIONS: _facts(condition)[1].any((-1, -2)),
        _LABELS: (condition.labels != UNKNOWN).any(-1),
    }
    return jnp.select(list(signs.values()), list(signs), _UNCONSTRAINED)


@jax.jit
def draw_wording(key: Array, conditions: Condition) -> Wording:
    """As in the authors' batches: shuffled, and padded to the longest of the same task."""
    tasks, (batch, slots) = task_of(conditions), conditions.labels.shape
    facts = _facts(conditions)[1].sum((-1, -2)).clip(max=_most_relations(slots))
    lengths = _length(tasks, (conditions.labels != UNKNOWN).sum(-1), facts)
    lots = jax.random.uniform(key, (batch, 1 + slots, slots))
    return Wording(lots[:, 0], lots[:, 1:], (lengths * (tasks[:, None] == tasks)).max(-1))


def plain_wording(tasks: Int[Tensor, " batch"], conditions: Condition) -> Wording:
    """Unshuffled, and padded as beside a layout that fills every slot, which most batches hold."""
    batch, slots = conditions.labels.shape
    counts = jnp.where(tasks == _COMPLETION, conditions.has_box.sum(-1), slots)
    lengths = _length(tasks, counts, _most_relations(slots))
    return Wording(jnp.zeros((batch, slots)), jnp.zeros((batch, slots, slots)), lengths)


def serialise(
    vocabulary: Vocabulary, tasks: Int[Tensor, " batch"], conditions: Condition, wording: Wording
) -> Int[Array, "batch n"]:
    """Padded to one length for all tasks. Relations past the most that the paper gives are left out."""
    return jax.vmap(partial(_sequence, vocabulary))(*jax.tree.map(jnp.asarray, (tasks, conditions, wording)))


def _most_relations(slots: int) -> int:
    return max(1, slots**2 // 10)


def _length(tasks: Int[Tensor, "..."], elements: Tensor, relations: Tensor | int) -> Int[Array, "..."]:
    fields = jnp.asarray(_FIELDS)[tasks]
    listing = jnp.maximum((fields + 1) * elements - 1, 0) * (fields > 0)
    relating = jnp.maximum((_RELATION_TOKENS + 1) * relations, 1)
    return _FRAME + listing + jnp.where(tasks == _RELATIONS, relating, 0)


def _sequence(
    vocabulary: Vocabulary, task: Int[Array, ""], condition: Condition, wording: Wording
) -> Int[Array, " n"]:
    base, slots = vocabulary.size, len(condition.labels)
    start = jnp.array([vocabulary.bos, base + jnp.asarray(_TASK_IDS)[task], base + _END_OF_TASK])
    relations, told = _relations(vocabulary, condition, wording)
    parts = [
        (start, jnp.ones(3, bool)),
        _elements(vocabulary, task, condition, wording),
        (jnp.append(base + _RELATION_SEP, relations), jnp.append(True, told) & (task == _RELATIONS)),
        (jnp.array([vocabulary.eos]), jnp.ones(1, bool)),
    ]
    tokens, written = (jnp.concatenate(each) for each in zip(*parts, strict=True))
    longest = _FRAME + max(6 * slots, 2 * slots + (_RELATION_TOKENS + 1) * _most_relations(slots)) - 1
    return jnp.where(written, tokens, vocabulary.pad)[jnp.argsort(~written, stable=True)[:longest]]


def _elements(vocabulary: Vocabulary, task: Int[Array, ""], condition: Condition, wording: Wording) -> _Row:
    listed, fields = condition.labels != UNKNOWN, jnp.asarray(_FIELDS)[task]
    boxes = jnp.where(task == _REFINEMENT, condition.rough, condition.boxes)
    rows = jnp.concatenate([condition.labels[:, None], vocabulary.box_ids(boxes)[:, BOX_ORDER]], -1)
    lots = jnp.where(fields == 1, wording.label_lots, 0)  # only bare labels are shuffled
    order = jnp.argsort(jnp.where(listed, lots, jnp.inf), stable=True)
    return _separated(vocabulary, rows[order], listed[order, None] & (np.arange(rows.shape[1]) < fields))


def _relations(vocabulary: Vocabulary, condition: Condition, wording: Wording) -> _Row:
    """Each is the later element, how the earlier one stands to it, and then that one, or the canvas."""
    base, labels, slots = vocabulary.size, jnp.asarray(condition.labels), len(condition.labels)
    kinds, told = (each.ravel() for each in _facts(condition))
    lots = jnp.where(told, wording.relation_lots.ravel(), jnp.inf)
    order = jnp.argsort(lots, stable=True)[: _most_relations(slots)]
    earlier, later = jnp.sort(jnp.stack(jnp.divmod(order, slots)), 0)
    ranks = jnp.tril(labels[:, None] == labels, -1).sum(-1)
    ordinals = jnp.where(ranks < _ORDINALS, _FIRST_ORDINAL + ranks, _EXTRA + ranks - _ORDINALS)
    names = jnp.stack([labels, base + ordinals], -1)
    other = jnp.where((earlier == later)[:, None], np.array([base + _CANVAS, vocabulary.pad]), names[earlier])
    rows = jnp.concatenate([names[later], base + kinds[order, None], other], -1)
    return _separated(vocabulary, rows, jnp.broadcast_to(told[order, None], rows.shape))


def _facts(condition: Condition) -> tuple[Int[Array, "... slots slots"], Bool[Array, "... slots slots"]]:
    """The id of each fact that a condition could tell, laid out as the lots are, and whether it does."""
    mutual, slots = mutual_relations(condition)[..., :COVERS], condition.labels.shape[-1]
    above, is_location = np.triu(np.ones((slots, slots), bool), 1)[..., None], np.arange(COVERS) < LARGER
    holds = (mutual & above & is_location) | (mutual & above & ~is_location).swapaxes(-2, -3)
    regions, own = condition.regions[..., None], np.eye(slots, dtype=bool)
    ids = jnp.where(own, jnp.asarray(_REGION_IDS)[regions], jnp.asarray(_KIND_IDS)[holds.argmax(-1)])
    return ids, jnp.where(own, regions != UNKNOWN, holds.any(-1))


def _separated(vocabulary: Vocabulary, rows: Int[Array, "items n"], written: Bool[Array, "items n"]) -> _Row:
    """SEP goes between items. Those that are written come first."""
    tokens = jnp.pad(rows, ((0, 0), (1, 0)), constant_values=vocabulary.size + _SEP)
    return tokens.ravel()[1:], jnp.concatenate([written[:, :1], written], -1).ravel()[1:]
