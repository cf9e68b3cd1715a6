"""Each function against NumPy's, to the accuracy that fast_math.h states."""

import numpy as np
from gnuradio.rfprint._kernels import fast_math

ANGLES = np.linspace(-30, 30, 100_001, dtype=np.float32)


def test_wrap():
    wrapped = fast_math.wrap(ANGLES)
    assert np.abs(wrapped).max() <= np.pi + 1e-5
    np.testing.assert_allclose(np.exp(1j * wrapped), np.exp(1j * ANGLES), atol=1e-5)


def test_sincos():
    np.testing.assert_allclose(fast_math.phasor(ANGLES), np.exp(1j * ANGLES), atol=1e-5)


def test_atan2_at_any_scale_and_on_the_axes():
    for scale in (1e-25, 1, 1e25):
        y, x = np.float32(scale * np.sin(ANGLES)), np.float32(scale * np.cos(ANGLES))
        np.testing.assert_allclose(fast_math.atan2(y, x), np.arctan2(y, x), atol=1e-5)
    y, x = np.meshgrid([-1, 0, 1], [-1, 0, 1])
    np.testing.assert_allclose(fast_math.atan2(y, x), np.arctan2(y, x), atol=1e-5)


def test_expm1_of_negative():
    x = np.float32(-np.r_[0, np.geomspace(1e-8, 1e30, 10_000), np.inf])
    np.testing.assert_allclose(fast_math.expm1_of_negative(x), np.expm1(x), atol=1e-6)
