from itertools import pairwise

import numpy as np
import pytest
from gnuradio.rfprint._kernels import DenseNetwork


@pytest.mark.parametrize("rows", [0, 1, 15, 16, 17, 100])
@pytest.mark.parametrize("widths", [[1, 1], [7, 3, 7], [33, 18, 4, 5, 33]])
def test_it_matches_plain_numpy(widths, rows):
    rng = np.random.default_rng(rows)
    layers = [rng.normal(0, a**-0.5, (a + 1, b)).astype(np.float32) for a, b in pairwise(widths)]
    frames = rng.normal(0, 3, (rows, widths[0])).astype(np.float32)
    expected = frames.astype(float)
    for index, layer in enumerate(layers):
        if index:
            expected = np.where(expected < 0, np.expm1(np.minimum(expected, 0)), expected)
        expected = expected @ layer[:-1] + layer[-1]
    network = DenseNetwork(widths, np.concatenate([layer.ravel() for layer in layers]))
    np.testing.assert_allclose(network(frames), expected, atol=2e-5)


@pytest.mark.parametrize(("widths", "count"), [([3], 0), ([3, 2], 7), ([3, 0], 0)])
def test_weights_that_do_not_fit_are_refused(widths, count):
    with pytest.raises(ValueError, match="layer"):
        DenseNetwork(widths, np.zeros(count))
