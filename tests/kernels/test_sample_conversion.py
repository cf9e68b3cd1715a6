"""Against NumPy, at awkward lengths and alignments."""

import numpy as np
import pytest
from conftest import FUZZ_EXAMPLES
from gnuradio.rfprint._kernels import scale_counts, zero_unusable
from hypothesis import given, settings
from hypothesis import strategies as st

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


@settings(max_examples=FUZZ_EXAMPLES)
@given(st.integers(0, 2**32), st.integers(0, 300), st.integers(0, 2))
def test_any_bits_become_usable_samples_and_the_rest_stay(seed, length, skipped):
    stored = np.frombuffer(np.random.default_rng(seed).bytes(8 * length), np.complex64)
    samples = stored.copy()[skipped:]
    zeroed = zero_unusable(samples)
    kept = samples != 0
    assert zeroed == (~kept).sum()
    assert (np.abs(samples.view(np.float32)) < 1e15).all()
    assert samples[kept].tobytes() == stored[skipped:][kept].tobytes()
