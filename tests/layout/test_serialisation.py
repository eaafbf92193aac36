from functools import partial

import jax
import numpy as np
import pytest

from ralf_jax.data.tasks import pose
from ralf_jax.layout.conditions import PAPER_TASKS, Condition
from ralf_jax.layout.layouts import stack
from ralf_jax.layout.relations import ABOVE, BELOW, LARGER, SMALLER
from ralf_jax.layout.serialisation import draw_wording, plain_wording, serialise, task_of, token_count
from ralf_jax.layout.tokens import Vocabulary
from tests.official_cases import INPUTS, LABELS, case, layout, posed

VOCABULARY, RELATIONS = Vocabulary(3), np.array([PAPER_TASKS.index("relations")])
written = jax.jit(partial(serialise, VOCABULARY))


@pytest.mark.parametrize("task", PAPER_TASKS)
def test_each_task_gives_the_official_tokens_and_padding(task):
    conditions, wording, _ = stack([posed(task, name) for name in "ab"])
    tasks, length = task_of(conditions), len(case(task, "a")["constraint"])
    tokens = np.asarray(written(tasks, conditions, wording))
    assert tokens[0, :length].tolist() == case(task, "a")["constraint"]
    assert tokens[1, :length].tolist() == case(task, "batch")["constraint_b"]
    assert (tokens[:, length:] == VOCABULARY.pad).all()
    assert draw_wording(jax.random.key(0), conditions).length.tolist() == [length] * 2
    assert plain_wording(tasks, conditions).length.tolist() == [length] * 2  # `a` fills every slot


def test_a_batch_is_padded_to_its_own_longest_of_each_task():
    conditions = stack([posed(task, "b")[0] for task in PAPER_TASKS])
    lengths = [len(case(task, "b")["constraint"]) for task in PAPER_TASKS]
    assert draw_wording(jax.random.key(0), conditions).length.tolist() == lengths


@pytest.mark.parametrize(("task", "orders"), [("labels", 4), ("sizes", 1), ("refinement", 1)])
def test_only_bare_labels_are_shuffled(task, orders):
    conditions = stack([posed(task, "b")[0]] * 64)  # three logos and an underlay
    tokens = written(task_of(conditions), conditions, draw_wording(jax.random.key(0), conditions))
    assert len(np.unique(tokens, axis=0)) == orders


def test_a_relation_reads_the_same_from_either_side():
    forward, backward = (posed("labels", "b")[0] for _ in range(2))
    forward.relations[0, 2, [ABOVE, LARGER]] = backward.relations[2, 0, [BELOW, SMALLER]] = True
    conditions = stack([forward, backward])
    tokens = written(RELATIONS.repeat(2), conditions, plain_wording(RELATIONS.repeat(2), conditions))
    relations = [526, 2, 528, 540, 0, 528, 525, 2, 528, 547, 0, 528, 517]
    assert tokens[:, 10:23].tolist() == [relations] * 2


def test_posed_relations_always_fit_and_end():
    rngs, truth = map(np.random.default_rng, range(64)), layout(INPUTS["a"]["target"])
    conditions = stack([pose("relations", truth, LABELS, 1, True, rng)[0] for rng in rngs])
    tokens = written(task_of(conditions), conditions, draw_wording(jax.random.key(0), conditions))
    assert (tokens[:, -1] == VOCABULARY.eos).all()


def test_more_slots_than_the_papers_have_ordinals_of_their_own():
    condition = Condition.blank(12, 1, add_more=False)
    condition.labels[:], condition.regions[:], condition.relations[0, 1:, ABOVE] = 1, 0, True
    conditions = stack([condition])
    wording = plain_wording(RELATIONS, conditions)
    (tokens,) = written(RELATIONS, conditions, wording).tolist()
    assert max(tokens) == token_count(VOCABULARY, 12) - 1
    assert tokens.index(VOCABULARY.eos) == len(tokens) - 1 == wording.length[0] - 1
