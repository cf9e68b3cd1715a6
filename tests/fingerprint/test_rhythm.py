"""A second transmitter on an address, told from the times of its adverts alone."""

from functools import cache

import numpy as np
import pytest
from ble_signals import enrolled
from timed_packets import Sensor, device, timed


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def adverts(rng, interval, count, start=0.0, lost=0.2):
    times = start + np.cumsum(interval + rng.uniform(0, 0.01, count))
    return times[rng.random(count) >= lost]


def enrolled_from(sent):
    return enrolled(
        [timed(n, time - 3600, data=data) for n, (time, data) in enumerate(sorted(sent))]
    )


@cache
def advertiser(interval):
    return enrolled_from((t, b"same") for t in adverts(np.random.default_rng(1), interval, 70))


def copies_until_spoofed(sensor, genuine, copies):
    """Both are lists of (time, data)."""
    heard = 0
    for time, data, copied in sorted(
        [(*one, 0) for one in genuine] + [(*one, 1) for one in copies]
    ):
        heard += copied
        sensor.hear(time, data=data)
        if sensor.alerts:
            assert (sensor.alerts, heard > 0) == (["spoofing"], True)
            return heard
    assert sensor.state == "trusted"
    return None


def same(times, data=b"same"):
    return [(time, data) for time in times]


@pytest.mark.parametrize("interval", [0.03, 0.1, 1.0])
@pytest.mark.parametrize(
    ("pace", "after"), [(1, 0), (0.7, 0), (1, 30), (0.1, 30), (1.6, 30), (9, 30)]
)
def test_a_perfect_copy_is_caught_within_40_of_its_packets(rng, interval, pace, after):
    copies = adverts(rng, pace * interval, 50, (after + rng.random()) * interval, 0.1)[:40]
    genuine = adverts(rng, interval, int(copies[-1] / interval))
    assert copies_until_spoofed(Sensor(advertiser(interval)), same(genuine), same(copies))


def test_a_relay_of_each_packet_is_caught_though_the_data_changes(rng):
    counter = enrolled_from((time, rng.bytes(8)) for time in adverts(rng, 0.1, 60))
    genuine = [(time, rng.bytes(8)) for time in adverts(rng, 0.1, 70)]
    relayed = [(time + 0.003, data) for time, data in genuine[20:]]
    assert copies_until_spoofed(Sensor(counter), genuine, relayed) <= 20


def two_sets(rng, count):
    first = adverts(rng, 0.1, count, lost=0.1)
    return (
        same(first, b"one") + same(first + 0.002, b"two") + same(adverts(rng, 0.07, count), b"3rd")
    )


def test_several_sets_are_no_attack_but_a_copy_of_one_is(rng):
    wearable = enrolled_from(two_sets(rng, 50))
    assert len(wearable.channels["38"].rhythms) == 3
    later = two_sets(rng, 300) + same(adverts(rng, 0.05, 300), b"new")
    assert copies_until_spoofed(Sensor(wearable), later, []) is None
    assert copies_until_spoofed(Sensor(wearable), later, same(adverts(rng, 0.1, 40, 5), b"two"))


@pytest.mark.parametrize("lost", [0, 0.2, 0.6, 0.9])
def test_losses_retunes_and_changes_of_pace_are_no_attack(rng, lost):
    times = [adverts(rng, 0.1, 30, lost=0)]
    for _ in range(40):
        pause = rng.choice([-0.02, 0, 0, 4])  # A restart comes early, and a retune leaves a hole.
        interval = rng.choice([0.02, 0.1, rng.uniform(0.02, 0.2), 1])
        times.append(adverts(rng, interval, rng.integers(3, 60), times[-1][-1] + pause, 0))
    sensor, times = Sensor(advertiser(0.1)), np.concatenate(times)
    for time in times[rng.random(len(times)) >= lost]:
        sensor.hear(time)
        assert sensor.state == "trusted"


@pytest.mark.parametrize("spacing", [0, 0.0005, 0.006])
def test_a_recording_with_its_silences_cut_out_is_no_attack(rng, spacing):
    times = np.cumsum(spacing * rng.integers(1, 4, 300))
    assert copies_until_spoofed(Sensor(advertiser(0.1)), same(times), []) is None


def test_a_device_enrolled_with_no_rhythm_gets_no_such_evidence(rng):
    irregular = enrolled_from(same(np.cumsum(rng.exponential(0.1, 100))))
    for one in (device(), irregular):
        assert one.channels["38"].rhythms == []
        two = [same(adverts(rng, 0.1, 100)) for _ in range(2)]
        assert copies_until_spoofed(Sensor(one), *two) is None
