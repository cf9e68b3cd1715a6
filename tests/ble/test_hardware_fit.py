"""The fit against the simulator's true values."""

from dataclasses import replace

import numpy as np
import pytest
from ble_signals import ADDRESS, RADIO, RECEIVER, burst, packets
from gnuradio import rfprint
from gnuradio.rfprint.ble.hardware import TRAITS
from gnuradio.rfprint.ble.packets import make_pdu
from gnuradio.rfprint.simulation.ble.radios import SimulatedReceiver

STEADY = replace(RADIO, jitter_hz=0)
TRUTH = np.array([getattr(RADIO, trait.key, 0.0) for trait in TRAITS])


def errors_in_deviations(heard):
    traits = np.array([packet.fit.traits for packet in heard])
    return (traits - TRUTH) / np.sqrt([packet.fit.covariance.diagonal() for packet in heard])


@pytest.mark.parametrize(
    ("options", "lead_us"),
    [
        ({}, 5),
        ({}, 0),
        ({}, 20),
        ({"snr_db": 15}, 5),
        ({"pdu": make_pdu("ADV_IND", ADDRESS, b"abc")}, 5),
        ({"receiver": SimulatedReceiver(8e6, 39, -2.5e6)}, 5),
        ({"receiver": SimulatedReceiver(4e6, 37, 0, dc=0.25j)}, 5),
        ({"receiver": SimulatedReceiver(10e6, 37, 7e5, dc=0.25j)}, 5),
    ],
)
def test_estimates_are_unbiased_and_their_uncertainty_is_honest(options, lead_us):
    heard = packets(np.random.default_rng(3), 80, replace(STEADY, lead_us=lead_us), **options)
    errors = errors_in_deviations(heard)
    assert np.abs(errors.mean(axis=0)).max() < 1, errors.mean(axis=0).round(2)
    assert errors.std(axis=0).min() > 0.5, errors.std(axis=0).round(2)
    assert errors.std(axis=0).max() < 1.4, errors.std(axis=0).round(2)
    assert np.median([p.fit.lead_us for p in heard]) == pytest.approx(lead_us, abs=0.3)
    assert np.mean([p.fit.snr_db for p in heard]) == pytest.approx(options.get("snr_db", 25), abs=1)


@pytest.mark.parametrize("gain", [1e-5, 1j, -300])
def test_level_and_phase_do_not_show(gain):
    samples = burst(np.random.default_rng(4))
    plain, scaled = (
        rfprint.fit_hardware(samples * factor, RECEIVER.rate, RECEIVER.frequency)
        for factor in (1, gain)
    )
    for trait in TRAITS:
        assert scaled[trait.key] == pytest.approx(
            plain[trait.key], abs=plain[f"{trait.key}_sd"] / 20
        )


def test_noise_holds_no_packet():
    noise = RECEIVER.silence(10_000, np.random.default_rng(5))
    assert rfprint.fit_hardware(noise, RECEIVER.rate, RECEIVER.frequency) is None
