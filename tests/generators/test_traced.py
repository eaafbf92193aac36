import numpy as np

from ralf_jax.generators.traced import stored_trace


def test_a_trace_is_reused_only_for_the_same_identity_and_shapes(tmp_path):
    traces = []

    def call(factor, size):
        def scale(tree):
            traces.append(factor)
            return tree["x"] * factor

        x = np.ones(size, "f4")
        return stored_trace(scale, (tmp_path, factor), [{"x": x}])(x)[0].tolist()

    assert [call(2, 1), call(2, 1), call(3, 1), call(2, 2)] == [[2], [2], [3], [2, 2]]
    assert traces == [2, 3, 2]
