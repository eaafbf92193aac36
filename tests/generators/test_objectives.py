"""Each rival's objective, against an answer worked out another way."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, special, stats
from scipy.optimize import linear_sum_assignment

from ralf_jax.generators import adversarial, icvt, layout_dm
from ralf_jax.generators.adversarial import SoftSlots
from ralf_jax.generators.cgl_gan import CglGan
from ralf_jax.generators.ds_gan import DsGan
from ralf_jax.generators.recipe import Recipe, optimizer, schedule
from ralf_jax.layout.conditions import Condition
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.models.config import SMALL
from ralf_jax.models.inputs import Inputs

LABELS = ("logo", "text", "underlay")
KEY = jax.random.key(0)


def giou(a, b):
    (l1, t1, r1, b1), (l2, t2, r2, b2) = (
        [x - w / 2, y - h / 2, x + w / 2, y + h / 2] for x, y, w, h in (a, b)
    )
    shared = max(0, min(r1, r2) - max(l1, l2)) * max(0, min(b1, b2) - max(t1, t2))
    union, hull = (
        a[2] * a[3] + b[2] * b[3] - shared,
        (max(r1, r2) - min(l1, l2)) * (max(b1, b2) - min(t1, t2)),
    )
    return shared / union - 1 + union / hull


def test_the_matching_loss_is_that_of_scipys_assignment():
    rng, weights = np.random.default_rng(0), np.array([0.8, 1, 1, 0.1], "f4")
    logits, boxes, classes = (
        rng.normal(size=(6, 10, 4)),
        rng.random((6, 10, 4)),
        rng.integers(4, size=(6, 10)),
    )
    targets, rows = rng.random((6, 10, 4)) * (classes < 3)[..., None], []
    for logs, made, labels, wanted in zip(
        special.log_softmax(logits, -1), boxes, classes, targets, strict=True
    ):
        distance, overlap = abs(made[:, None] - wanted).sum(-1), [[giou(a, b) for b in wanted] for a in made]
        costs = -2 * np.exp(logs)[:, labels] + 5 * distance - 2 * np.array(overlap)
        for i, j in zip(*linear_sum_assignment(costs), strict=True):
            rows.append([-logs[i, labels[j]], distance[i, j], 1 - overlap[i][j], weights[labels[j]]])
    entropy, distance, overlap, weight = np.transpose(rows)
    found = jax.jit(adversarial.matching_losses)(
        SoftSlots(logits, boxes), SoftSlots(np.eye(4)[classes], targets), weights
    )
    expected = [np.average(entropy, weights=weight), distance.mean(), overlap.mean()]
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_the_critic_is_rewarded_for_telling_and_joins_in_when_published():
    assert adversarial.critic_loss(np.array([-1.0, 0]), np.array([1.0, -0.5])) == -0.5 + 0.75
    epochs = jnp.array([0, 50, 100, 175, 300]) / 300
    np.testing.assert_allclose(
        CglGan(SMALL, LABELS, Recipe()).warm_up(epochs), [0, 0, 0.2, 0.5, 1], atol=1e-6
    )
    np.testing.assert_allclose(DsGan(SMALL, LABELS, Recipe()).warm_up(epochs), [0, 0.5, 1, 1, 1], atol=1e-6)


def test_the_design_sequence_is_logos_then_large_texts_with_each_underlay_after_its_own():
    small, large, logo = [0.5, 0.9, 0.2, 0.05], [0.5, 0.5, 0.6, 0.1], [0.1, 0.1, 0.1, 0.1]
    under, idle = [0.5, 0.5, 0.7, 0.2], [0.9, 0.1, 0.1, 0.1]
    layout = stack([Layout.of([2, 1, 2, 1, 0], [idle, small, under, large, logo], slots=7)])
    found = DsGan(SMALL, LABELS, Recipe()).arrange(layout, KEY)
    assert found.labels.tolist() == [[0, 1, 2, 1, 2, -1, -1]]
    np.testing.assert_allclose(found.boxes[0, :5], [logo, large, under, small, idle])


def test_cgl_gan_is_given_sizes_and_not_centres():
    condition, gan = Condition.blank(10, 1, add_more=False), CglGan(SMALL, LABELS, Recipe())
    condition.labels[0], condition.has_size[0], condition.boxes[0, 2:] = 2, True, (0.3, 0.1)
    inputs, keys = Inputs({}, None, None, stack([condition])), jax.random.split(KEY, (1, 20))
    start = jax.jit(gan.start)(inputs, keys)
    classes = np.asarray(start.classes.argmax(-1))
    assert (np.sort(classes) == [2, *[3] * 9]).all() and len(set(classes.argmin(-1))) > 3
    boxes = np.asarray(start.boxes)[classes == 2]
    assert np.allclose(boxes[:, 2:], (0.3, 0.1)) and boxes[:, :2].std(0).min() > 0.05
    assert (jax.jit(gan.finish)(start, inputs, keys).classes.argmax(-1)[:, 0] == 2).all()


def test_the_kl_term_is_the_integral_and_its_weight_has_two_cycles():
    def integral(mean, deviation):
        q = stats.norm(mean, deviation)
        return integrate.quad(lambda x: q.pdf(x) * (q.logpdf(x) - stats.norm.logpdf(x)), -20, 20)[0]

    found = icvt.divergence(np.array([0.7, -2]), 2 * np.log([0.4, 1.5]))
    assert found == pytest.approx((integral(0.7, 0.4) + integral(-2, 1.5)) / 2, rel=1e-5)
    weights = icvt.divergence_weight(jnp.array([0, 0.25, 0.3125, 0.375, 0.49, 0.5, 0.75, 0.9]))
    np.testing.assert_allclose(weights, [0.001, 0.001, 0.1505, 0.3, 0.3, 0.001, 0.001, 0.3], atol=1e-5)


def transitions(classes):
    """Q[t][i, j] is the chance of going from class i to j in step t + 1. The last class is MASK."""
    keep, masked = np.r_[1, np.linspace(0.999, 1e-4, 50)], np.r_[0, np.linspace(1e-4, 0.9, 50)]
    for t in range(50):
        stay, hide = keep[t + 1] / keep[t], (masked[t + 1] - masked[t]) / (1 - masked[t])
        matrix = np.eye(classes + 1)
        matrix[:-1, :-1] = stay * np.eye(classes) + (1 - stay - hide) / classes
        matrix[:-1, -1] = hide
        yield matrix


@pytest.mark.parametrize("t", [1, 2, 17, 50])
def test_diffusion_and_its_loss_follow_explicit_transition_matrices(t):
    generator, rng = layout_dm.LayoutDm(SMALL, LABELS, Recipe()), np.random.default_rng(t)
    counts, logits = [4, 33, 33, 33, 33], rng.normal(size=(1, 3, 5, 34)).astype("f4")
    clean = rng.integers(counts, size=(1, 3, 5))
    noisy = np.stack([clean[0, 0], rng.integers(counts), np.full(5, 33)])[None]  # kept, replaced, masked
    one_hot, steps, divergences, entropies = np.eye(34, dtype="f4")[clean], np.array([t]), [], []
    corrupted = generator.diffusion.corrupt(one_hot, steps)
    for slot, attribute in np.ndindex(3, 5):
        count, at = counts[attribute], (0, slot, attribute)
        matrices = [np.eye(count + 1)] * 2 + list(transitions(count))[:t]
        before, now, state = np.linalg.multi_dot(matrices[:-1]), matrices[-1], min(noisy[at], count)
        np.testing.assert_allclose(corrupted[at][np.r_[:count, 33]], (before @ now)[clean[at]], atol=1e-6)
        posteriors = before[:count] * now[:, state] / (before @ now)[:count, state, None]
        guess = special.softmax(logits[at][:count])
        divergences.append(special.rel_entr(posteriors[clean[at]], guess @ posteriors).sum())
        entropies.append(-np.log(guess[clean[at]]))
    expected = [np.mean(divergences), 0.1 * (2 - t / 50) * np.mean(entropies)]
    np.testing.assert_allclose(np.ravel(generator.terms(logits, one_hot, noisy, steps)), expected, rtol=2e-3)


def test_bins_sit_on_the_clusters_of_the_data():
    rng, centres = np.random.default_rng(0), np.linspace(0.02, 0.98, 32) ** 1.2
    values = centres.repeat(20)[:, None] + rng.normal(0, 1e-3, (640, 4))
    values[:, 3] = 0.25
    bins = layout_dm.fit_bins(stack([Layout.of([0], box, slots=2) for box in values]))
    np.testing.assert_allclose(bins, [centres, centres, centres, [0.25] * 32], atol=2e-3)


def test_steps_are_drawn_by_their_loss_once_all_have_been_seen():
    squares = jnp.arange(50.0) ** 2
    np.testing.assert_allclose(layout_dm.step_chances(squares, jnp.arange(50)), 1 / 50)
    np.testing.assert_allclose(layout_dm.step_chances(squares, jnp.full(50, 11)), np.r_[1, 1:50] / 1226, 1e-3)


def test_the_rivals_schedules_fire():
    stairs = schedule(Recipe(steps=300, schedule="stairs"), 1.0)
    assert [float(stairs(step)) for step in (49, 50, 299)] == pytest.approx([1, 0.8, 0.8**5])
    adamw, params = optimizer(Recipe(10, 1.0, schedule="plateau", stairs=10)), {"bias": np.ones(1, "f4")}
    state, moves, update = adamw.init(params), [], jax.jit(adamw.update)
    for loss in (3.0, 2.0, 2.0, 1.99, 2.0, 1.0):
        move, state = update(params, state, params, value=loss)
        moves.append(-move["bias"].item())
    assert moves == pytest.approx([1, 1, 1, 1, 0.5, 0.5], rel=1e-3)
