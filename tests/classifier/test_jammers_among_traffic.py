"""Sweeps and pulses raise one alert, though frames hide some, and never pass for traffic."""

import numpy as np
import pytest
from gnuradio.rfprint.classifier.pulse_train import PulseTrain
from gnuradio.rfprint.simulation.waveforms import gaussian_noise
from scenes import alerts, band, classify, labels
from scipy.signal import resample_poly

RATE = 4e6
TIME = np.arange(int(0.55 * RATE)) / RATE


@pytest.fixture(scope="module")
def traffic():
    """WiFi that is a quarter busy, with the noise at unit power."""
    starts = np.cumsum(np.random.default_rng(2).integers(700, 3300, 24)).tolist()
    frames = [("wifi_ofdm", start, 500, 3, 25) for start in starts]
    lap = band(RATE, starts[-1] / 1000 + 1, *frames, receiver="plain")
    return np.resize(lap / lap[:2000].std(), len(TIME))


def sweep(span, period, decibels):
    """A sawtooth, of which the receiver hears what is in its band."""
    hertz = span * (TIME / period % 1 - 0.5)
    heard = np.abs(hertz) < 0.47 * RATE
    return 10 ** (decibels / 20) * heard * np.exp(2j * np.pi * hertz.cumsum() / RATE)


def folded_sweep(period, decibels):
    """So quick that the receiver's filter smears it into what looks like noise."""
    hertz = 9e6 * (np.arange(4 * len(TIME)) / (4 * RATE * period) % 1 - 0.5)
    heard = resample_poly(np.exp(2j * np.pi * hertz.cumsum() / (4 * RATE)), 1, 4)
    return 10 ** (decibels / 20) * heard / heard.std()


JAMMERS = {
    "a wide, slow sweep": lambda: sweep(15e6, 820e-6, 25),
    "a sweep at the pace of WiFi's symbols": lambda: sweep(18.8e6, 236e-6, 38),
    "a quick sweep, as weak as a gain step": lambda: sweep(3.7e6, 45e-6, 10),
    "a quick sweep that leaves the band": lambda: sweep(6e6, 21e-6, 14),
    "a sweep in step with WiFi's symbols, as weak as a gain step": lambda: folded_sweep(6.4e-6, 11),
    "a sweep whose pieces pass for an oven's": lambda: sweep(4.6e6, 72.6e-6, 15),
    "quick pulses, as weak as a gain step": lambda: (
        10 * gaussian_noise(np.random.default_rng(3), len(TIME)) * (TIME / 11e-6 % 1 < 0.15)
    ),
    "pulses that run together": lambda: (
        5 * gaussian_noise(np.random.default_rng(3), len(TIME)) * (TIME / 46e-6 % 1 < 0.5)
    ),
}


@pytest.mark.parametrize("jammer", JAMMERS.values(), ids=JAMMERS)
def test_one_alert(traffic, jammer):
    assert len(alerts(traffic + jammer() * (TIME > 0.1), RATE)) == 1


def test_a_chirp_has_no_cyclic_prefixes():
    hertz = 18.8e6 * (TIME[:100_000] / 236e-6 % 1 - 0.5)
    chirps = 10 / np.sqrt(1 + (hertz / 1.4e6) ** 16) * np.exp(2j * np.pi * hertz.cumsum() / RATE)
    samples = chirps + gaussian_noise(np.random.default_rng(0), len(chirps))
    assert set(labels(classify(samples, RATE))) == {"unknown"}


@pytest.mark.parametrize(("jitter", "expected"), [(2e-6, 1), (40e-6, 0)])
def test_a_beat_outlasts_lost_pulses_but_not_backoff(jitter, expected):
    rng, train = np.random.default_rng(0), PulseTrain()
    starts = np.arange(4000) * 500e-6 + rng.normal(0, jitter, 4000)
    verdicts = [train.continues(at, at + 1e-4) for at in starts[rng.random(4000) < 0.7].tolist()]
    assert np.mean(verdicts) == pytest.approx(expected, abs=0.03)


def test_like_frames_in_pieces_with_their_answers_have_no_beat():
    starts = np.cumsum(400e-6 + 9e-6 * np.random.default_rng(0).integers(16, size=3000)).tolist()
    train, spans = PulseTrain(), [(0, 300e-6), (0, 300e-6), (1e-6, 290e-6), (316e-6, 344e-6)]
    assert np.mean([train.continues(at + a, at + b) for at in starts for a, b in spans]) < 0.03
