import numpy as np

from ralf_jax.layout.layouts import Layout, canonical_order
from ralf_jax.layout.tokens import Vocabulary, from_bins, to_bins


def layout_of(elements, labels):
    boxes = [[element[field] for field in ("cx", "cy", "w", "h")] for element in elements]
    return Layout.of([labels.index(element["label"]) for element in elements], boxes, slots=10)


def test_bins_match_the_official_code(golden):
    cases = golden("tokenizer")["values"]
    bins = to_bins(np.array([case["value"] for case in cases], np.float32))
    assert bins.tolist() == [case["bin"] for case in cases]
    assert from_bins(bins).tolist() == [case["decoded"] for case in cases]


def test_sequences_match_the_official_code(golden):
    cases = golden("tokenizer")
    for case in cases["layouts"]:
        labels = cases["labels"][case["dataset"]]
        layout, vocabulary = layout_of(case["elements"], labels), Vocabulary(len(labels))
        layout = layout.take(canonical_order(layout))
        tokens = vocabulary.encode(layout.labels, layout.boxes)
        assert tokens.tolist() == case["tokens"]
        for found, expected in zip(
            vocabulary.decode(tokens), layout_of(case["decoded"], labels)[:2], strict=True
        ):
            np.testing.assert_array_equal(found, expected)


def test_a_round_trip_moves_nothing_by_more_than_half_a_bin():
    rng, vocabulary = np.random.default_rng(0), Vocabulary(4)
    labels = np.where(np.arange(10) < rng.integers(0, 11, (200, 1)), rng.integers(0, 4, (200, 10)), -1)
    boxes = rng.random((200, 10, 4), np.float32) * (labels >= 0)[..., None]
    found_labels, found_boxes = vocabulary.decode(vocabulary.encode(labels, boxes))
    np.testing.assert_array_equal(found_labels, labels)
    assert abs(found_boxes - boxes).max() <= 0.5 / 128 + 1e-7


def test_labels_are_matched_by_name_and_unknown_ones_dropped():
    layout = Layout.of([0, 1, 2], np.arange(12).reshape(3, 4), slots=4)
    found = layout.relabelled(("star", "text", "logo"), ("logo", "text"))
    assert found.labels.tolist() == [1, 0, -1, -1]
    assert found.boxes[:, 0].tolist() == [4, 8, 0, 0]
