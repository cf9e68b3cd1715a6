"""Against NumPy, at awkward lengths and alignments."""

import numpy as np
import pytest
from gnuradio.rfprint._kernels import scale_counts, zero_unusable

LENGTHS = [0, 1, 7, 63, 64, 65, 1001]


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize(
    ("kind", "zero", "full"), [("i1", 0, 128), ("u1", 128, 128), ("i2", 0, 32_768)]
)
def test_counts_reach_full_scale_at_one(length, kind, zero, full):
    counts = np.linspace(zero - full, zero + full - 1, length + 1).astype(kind)[1:]
    out = np.full(length + 2, 9, np.float32)
    scale_counts(counts, out[1:-1])
    assert out.tolist() == [9, *(counts.astype(float) - zero) / full, 9]


@pytest.mark.parametrize("length", LENGTHS[1:])
@pytest.mark.parametrize("bad", [np.nan, -np.inf, complex(0, 1e15)])
def test_only_unusable_samples_become_zero(length, bad):
    samples = np.full(length, 1 + 2j, np.complex64)
    assert zero_unusable(samples) == 0
    samples[-1] = bad
    assert zero_unusable(samples) == 1
    assert samples.tolist() == [1 + 2j] * (length - 1) + [0]
