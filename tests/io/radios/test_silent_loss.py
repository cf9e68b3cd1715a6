"""Samples against a simulated clock."""

import numpy as np
import pytest
from gnuradio.rfprint.io.radios.silent_loss import SilentLoss

STREAM = np.arange(0, 60, 0.004)  # The time of each batch, by the count of samples.


def found(lag, buffered=0.26):
    """`lag` is added to a host's usual delays, which come in 13 ms transfers."""
    delays = -STREAM % 0.013 + np.random.default_rng(0).exponential(0.003, len(STREAM))
    watch = SilentLoss(buffered)
    clock = np.maximum.accumulate(1000 + STREAM + lag + delays)
    return np.array([watch.seconds_lost(*times) for times in zip(STREAM, clock, strict=True)])


@pytest.mark.parametrize("ppm", [-100, 0, 100])
def test_a_crystals_error_and_a_hosts_pauses_are_no_loss(ppm):
    assert not found(1e-6 * ppm * STREAM + 0.2 * (STREAM % 7 < 0.004) * (STREAM > 1)).any()


@pytest.mark.parametrize("seconds", [0.008, 0.1, 3])
def test_one_loss_is_found_once_and_soon(seconds):
    lost = found(seconds * (STREAM > 20))
    assert lost.sum() == pytest.approx(seconds, abs=0.003)
    assert np.count_nonzero(lost[(STREAM < 20) | (STREAM > 22)]) == 0


@pytest.mark.parametrize("share", [0.002, 0.05, 0.5])
def test_a_steady_loss_is_counted(share):
    assert found(share * STREAM).sum() == pytest.approx(60 * share, rel=0.05, abs=0.02)


def test_a_backlog_that_drains_is_taken_back():
    assert found(np.interp(STREAM, [10, 11, 14, 15], [0, 0.2, 0.2, 0])).sum() == pytest.approx(
        0, abs=0.02
    )
