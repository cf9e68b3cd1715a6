import numpy as np
import pytest
from gnuradio.rfprint._kernels import Channelizer, quiet_mean
from gnuradio.rfprint.simulation.waveforms import gaussian_noise
from scipy.special import i0

CUTOFF, REACH, KAISER_BETA = 0.7e6, 2e-6, 5


def plain_channel(samples, rate, offset, positions):
    """Mix, then weigh the samples about each position by a Kaiser-windowed sinc."""
    taps = -(-int(np.ceil(2 * REACH * rate)) // 4) * 4
    near = np.floor(positions).astype(int)[:, None] + np.arange(1 - taps // 2, taps // 2 + 1)
    away = near - positions[:, None]
    weights = np.sinc(min(1, 2 * CUTOFF / rate) * away)
    weights *= i0(KAISER_BETA * np.sqrt(np.maximum(0, 1 - (2 * away / taps) ** 2)))
    heard = np.where((near >= 0) & (near < len(samples)), samples.take(near, mode="clip"), 0)
    mixed = heard * np.exp(-2j * np.pi * offset / rate * near)
    return (mixed * weights).sum(axis=1) / weights.sum(axis=1)


@pytest.mark.parametrize("first", [-30.0, 0.0, 411.37])
@pytest.mark.parametrize("count", [1, 7, 333, 1500])
@pytest.mark.parametrize(
    ("rate", "offset", "out_rate"),
    [
        (2e6, 0, 4e6),
        (3.125e6, 0.2e6, 4e6),
        (61.44e6, 24e6, 4e6),
        (2e6, 0.1e6, 2e6),
        (6e6, 1e6, 2e6),
        (20e6, -6e6, 2e6),
        (20e6, 3e6, 4e6),
        (100e6, 40e6, 2e6),
    ],
)
def test_it_matches_a_plain_filter_but_for_a_constant_phase(rate, offset, out_rate, count, first):
    samples, dc = gaussian_noise(np.random.default_rng(count), 2001), 3 - 2j
    channelizer = Channelizer(rate, offset, out_rate, CUTOFF, REACH)
    ours = channelizer(samples + np.complex64(dc), first, count, dc)
    expected = plain_channel(samples, rate, offset, first + np.arange(count) * rate / out_rate)
    turn = np.exp(1j * np.angle(np.vdot(expected, ours)))
    np.testing.assert_allclose(ours, expected * turn, atol=3e-3)


def test_the_dc_offset_is_the_same_however_the_samples_are_parted():
    samples = gaussian_noise(np.random.default_rng(0), 90_000) + np.complex64(3 - 2j)
    whole = quiet_mean([samples], 480)
    assert whole == pytest.approx(3 - 2j, abs=0.03)
    assert quiet_mean(np.split(samples, [0, 1, 1441, 1500, 89_999]), 480) == whole
