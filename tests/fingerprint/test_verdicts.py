"""Enrolment and the verdict on one packet, on arrays."""

from dataclasses import replace

import numpy as np
import pytest
from ble_signals import OTHER_RADIO, RADIO, burst, enrolled, packets, received
from gnuradio import rfprint
from gnuradio.rfprint.ble.receiver import receive_burst
from gnuradio.rfprint.fingerprint.spectral import thresholds
from gnuradio.rfprint.fingerprint.traits.model import split_chi_squares
from gnuradio.rfprint.fingerprint.traits.separation import neighbours
from gnuradio.rfprint.fingerprint.verdicts import verify_packet
from gnuradio.rfprint.simulation.ble.radios import SimulatedReceiver


@pytest.fixture
def rng():
    return np.random.default_rng(10)


@pytest.fixture(scope="module")
def device():
    return enrolled(packets(np.random.default_rng(11), 60), "fused")


def verdicts(device, heard, **options):
    return [verify_packet(device, packet, **options).verdict for packet in heard]


@pytest.mark.parametrize(
    ("receiver", "snr_db"),
    [(SimulatedReceiver(), 15), (SimulatedReceiver(), 33), (SimulatedReceiver(8e6, 38, -2e6), 25)],
)
def test_the_device_passes_in_new_rooms_at_any_level_and_tuning(device, rng, receiver, snr_db):
    drifted = replace(RADIO, jitter_hz=1000)
    assert (
        verdicts(device, packets(rng, 100, drifted, receiver, snr_db=snr_db)).count("accept") >= 97
    )


def test_a_clone_is_rejected_with_a_reason_even_on_the_same_carrier(device, rng):
    (shifted,) = packets(rng, 1, replace(RADIO, carrier_hz=RADIO.carrier_hz + 12e3, jitter_hz=0))
    assert verify_packet(device, shifted).reason.words.startswith(("carrier 11.", "carrier 12."))
    tuned = replace(OTHER_RADIO, carrier_hz=RADIO.carrier_hz)
    assert set(verdicts(device, packets(rng, 30, tuned))) == {"reject"}


def test_the_residual_catches_a_flaw_that_the_fit_has_no_name_for(device, rng):
    (packet,) = packets(rng, 1, replace(RADIO, spur_dbc=-31, spur_hz=330e3))
    result = verify_packet(device, packet)
    assert result.verdict == "reject"
    assert result.comparison.score() < result.threshold < result.score
    assert "residual spectrum" in result.reason.words


def test_the_false_reject_rate_sets_the_threshold(device, rng):
    heard = packets(rng, 1)[0]
    assert (
        verify_packet(device, heard, 0.1).threshold < verify_packet(device, heard, 0.001).threshold
    )


def collided(rng):
    samples = burst(rng)
    samples[4000:5500] += 0.3 * burst(rng, OTHER_RADIO)[2000:3500]
    return received(samples)


def beside_a_tone(rng):
    samples = burst(rng)
    return received(samples + 0.025 * np.exp(2j * np.pi * 3.5 / 20 * np.arange(len(samples))))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda rng: packets(rng, 1, snr_db=43), "clipped"),
        (lambda rng: packets(rng, 5, snr_db=11), "too weak"),
        (collided, "collided"),
        (beside_a_tone, "collided"),
        (lambda rng: packets(rng, 1, receiver=SimulatedReceiver(channel=39)), "never enrolled"),
        (lambda rng: packets(rng, 1, replace(RADIO, lead_us=40)), "power-up"),
        (lambda rng: packets(rng, 1, replace(RADIO, linewidth_hz=1000)), "wanders"),
    ],
)
def test_a_doubtful_packet_is_inconclusive(device, rng, make, reason):
    result = verify_packet(device, make(rng)[0])
    assert result.verdict == "inconclusive"
    assert reason in result.reason.words


def test_each_channel_has_its_own_model(rng):
    there, higher = SimulatedReceiver(channel=39), replace(RADIO, carrier_hz=14e3)
    device = enrolled(packets(rng, 20) + packets(rng, 20, higher, there))
    assert set(verdicts(device, packets(rng, 5) + packets(rng, 5, higher, there))) == {"accept"}
    assert set(verdicts(device, packets(rng, 5, RADIO, there))) == {"reject"}


@pytest.mark.parametrize("other", [OTHER_RADIO, replace(RADIO, carrier_hz=7e3)])
@pytest.mark.parametrize("count", [4, 40])
def test_two_radios_on_one_address_are_not_learned(rng, other, count):
    heard = packets(rng, 40) + packets(rng, count, other)
    with pytest.raises(rfprint.InputError, match="more than one radio"):
        enrolled([heard[i] for i in rng.permutation(len(heard))])


def test_one_stray_packet_is_left_out(rng):
    device = enrolled(packets(rng, 30) + packets(rng, 1, OTHER_RADIO))
    assert device.channels["38"].packets == 30
    assert set(verdicts(device, packets(rng, 5, OTHER_RADIO))) == {"reject"}


def test_a_few_packets_of_one_radio_are_never_taken_for_two(rng):
    for count in (5, 6, 7, 8, 10, 14) * 4:
        assert enrolled(packets(rng, count)).channels["38"].packets == count


def test_an_update_follows_a_warmer_device_but_refuses_another(device, rng):
    warm = replace(RADIO, carrier_hz=RADIO.carrier_hz + 9e3)
    assert set(verdicts(device, packets(rng, 5, warm))) == {"reject"}
    updated = enrolled(packets(rng, 20, warm), "fused", device)
    assert set(verdicts(updated, packets(rng, 5, warm) + packets(rng, 5))) == {"accept"}
    with pytest.raises(rfprint.InputError, match="two radios"):
        enrolled(packets(rng, 20, OTHER_RADIO), "fused", device)


def test_twins_are_named_as_too_alike(device, rng):
    twin = replace(enrolled(packets(rng, 20, replace(RADIO, carrier_hz=5e3))), name="twin")
    other = replace(enrolled(packets(rng, 20, OTHER_RADIO)), name="other")
    nearest, farthest = neighbours(device, [other, twin])
    assert (nearest.name, nearest.confused > 0.9, farthest.confused < 1e-6) == ("twin", True, True)


@pytest.mark.parametrize("gain", [1, 0.1, 10])
def test_the_real_pair_leaving_one_packet_out(recordings, gain):
    """Enrolled as recorded, and tested at another level."""

    def read(name, gain):
        recording = rfprint.open_recording(recordings / "real" / f"pair-{name}")
        bursts = (recording.read(a.start, a.length) for a in recording.annotations)
        return [receive_burst(gain * samples, recording.stretch_at(0)) for samples in bursts]

    for name, other in ("ab", "ba"):
        enrolling, own, foreign = read(name, 1), read(name, gain), read(other, gain)
        for left_out, packet in enumerate(own):
            key = (name, left_out)
            if key not in REAL_MODELS:
                REAL_MODELS[key] = enrolled(
                    enrolling[:left_out] + enrolling[left_out + 1 :], "fused"
                )
            scores = [
                verify_packet(REAL_MODELS[key], tested).score for tested in (packet, *foreign)
            ]
            assert scores[0] < min(scores[1:])


REAL_MODELS = {}


def test_the_split_chi_square_adds_up_to_numpys(rng):
    errors, factors = rng.standard_normal((5, 10)), rng.standard_normal((5, 2, 10, 30))
    covariances = factors @ factors.swapaxes(2, 3)
    others, error, variance = split_chi_squares(errors, np.zeros((10, 10)), covariances).T
    precision = np.linalg.inv(covariances)
    whole = np.einsum("pi,pkij,pj->kp", errors, precision, errors)
    np.testing.assert_allclose(others + error**2 / variance, whole)
    np.testing.assert_allclose(1 / variance, precision[..., 0, 0].T)


def test_the_four_threshold_rules():
    genuine, impostor = np.arange(101.0), np.arange(200.0, 300)
    rule = lambda name: thresholds.frame_threshold(name, genuine, impostor)  # noqa: E731
    assert rule("percentile") == 99
    assert rule("mean-3sd") == pytest.approx(50 + 3 * 850**0.5)
    assert rule("median-3mad") == pytest.approx(50 + 3 * 1.4826 * 25)
    assert 99 <= rule("f1") < 200


def test_the_three_voting_rules():
    def bursts(*passing):
        return [np.r_[np.zeros(count), np.ones(10 - count)] for count in passing]

    genuine, impostor = bursts(9, 10, 8), bursts(7, 2)
    shares = [
        thresholds.vote_share(r, 0.5, genuine, impostor) for r in ("majority", "f1", "normal-only")
    ]
    assert shares == [0.5, 0.8, 0.8]
    assert [thresholds.burst_score(errors, 0.8) for errors in bursts(8, 7)] == [0, 1]
