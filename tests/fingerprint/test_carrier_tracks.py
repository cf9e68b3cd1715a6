"""Carriers over time, and receivers that move them all together."""

import math
from dataclasses import replace

import numpy as np
import pytest
from ble_signals import enrolled
from gnuradio.rfprint.fingerprint.tracking.witnesses import MOST_WITNESSES
from timed_packets import Sensor, device, timed

PPM = 2426


def fleet(count, **options):
    return Sensor(*map(device, range(count)), **options)


@pytest.mark.parametrize("apart", [700, 1800, -15e3])
def test_a_twin_on_another_carrier_is_never_accepted_beside_the_device(apart):
    sensor = Sensor()
    sensor.listen(0, 2)
    for time in np.arange(2, 6, 0.1):
        assert sensor.hear(time) == "accept"
        assert sensor.hear(time + 0.03, shift=apart) != "accept"
    assert (sensor.record["reason_code"], sensor.alerts) == ("carrier", ["spoofing"])
    assert set(sensor.listen(6, 300, 1, shift=apart)) == {"reject"}  # Nor once it is silenced.


def test_a_twin_too_near_to_tell_from_the_device_gets_neither_rejected_but_is_caught():
    sensor, own, twins = Sensor(), [], []
    sensor.listen(0, 2)
    for time in np.arange(2, 12, 0.1):
        own.append(sensor.hear(time))
        twins.append(sensor.hear(time + 0.03, shift=330))
    assert "reject" not in own and own.count("accept") > 95 and twins.count("accept") < 10
    assert sensor.alerts == ["spoofing"]


def test_a_twin_that_hops_from_carrier_to_carrier_is_caught():
    sensor, rng = Sensor(), np.random.default_rng(0)
    for time in np.arange(0, 2, 0.1):
        assert sensor.hear(time) == "accept"
        assert sensor.hear(time + 0.03, shift=rng.uniform(2e3, 100e3)) != "accept"
    assert sensor.alerts == ["spoofing"]


def test_a_twin_that_slips_into_a_gap_loses_the_track_when_the_device_returns():
    sensor = Sensor()
    sensor.listen(0, 2)
    assert sensor.listen(2, 6, shift=4e3)[-1] == "accept"
    for time in np.arange(6, 7, 0.1):
        assert (sensor.hear(time), sensor.hear(time + 0.03, shift=4e3)) == ("accept", "reject")
    assert sensor.alerts == ["spoofing"]


@pytest.mark.parametrize("others", [0, 3])
def test_a_step_of_2_ppm_is_never_rejected_and_soon_followed(others):
    sensor, verdicts = fleet(1 + others), []
    sensor.listen(0, 2, senders=range(1 + others))
    for time in np.arange(2, 12, 0.1):
        sensor.listen(time, time + 0.05, senders=range(1, 1 + others))
        verdicts.append(sensor.hear(time + 0.05, shift=2 * PPM))
    assert (verdicts[0], set(verdicts[45:])) == ("inconclusive", {"accept"})
    assert ("reject" in verdicts, sensor.alerts, sensor.state) == (False, [], "trusted")


@pytest.mark.parametrize("cold", [False, True])
def test_a_receiver_that_warms_up_raises_no_alert(cold):
    sensor = Sensor()
    shifts = [1500 + 4 * PPM * abs(cold - 1 + math.exp(-second / 60)) for second in range(300)]
    verdicts = [sensor.hear(second, shift=shift) for second, shift in enumerate(shifts)]
    assert (verdicts.count("accept") >= 285, sensor.alerts) == (True, [])


@pytest.mark.parametrize("midway", [False, True])
def test_a_shift_that_all_share_is_the_receivers_and_is_said_once(midway):
    sensor = fleet(4)
    sensor.listen(0, 2 * midway, senders=range(4))
    verdicts = sensor.listen(2, 5, senders=range(3), shift=31e3)
    assert set(verdicts[9:]) == {"accept"} and "reject" not in verdicts
    assert sensor.hear(5, sender=3, shift=31e3) == "accept"  # It was silent at the time.
    assert sensor.alerts == ["receiver"]


def test_a_stranger_is_a_witness_too():
    sensor = Sensor()
    sensor.listen(0, 2, senders=(0, 9))
    verdicts = sensor.listen(2, 3, senders=(9, 0), shift=20e3)[1::2]
    assert (set(verdicts[3:]), sensor.alerts) == ({"accept"}, ["receiver"])


def test_one_device_on_a_new_receiver_is_found_within_about_a_minute():
    sensor = Sensor()
    verdicts = sensor.listen(0, 70, 0.5, shift=31e3)
    assert (set(verdicts[:100]), verdicts[-1]) == ({"inconclusive"}, "accept")
    assert sensor.alerts == ["receiver"]


@pytest.mark.parametrize("interval", [0.5, 2])
def test_a_far_twin_that_takes_over_while_others_stay_is_reported(interval):
    sensor = fleet(3)
    sensor.listen(0, 2, senders=range(3))
    for time in np.arange(2, 60, interval):
        sensor.listen(time, time + 0.05, senders=(1, 2))
        assert sensor.hear(time + 0.2, shift=15e3) == "inconclusive"
    assert sensor.alerts == ["unverifiable"]


def test_twins_of_a_whole_fleet_cannot_pass_for_a_step_of_the_receiver():
    sensor = fleet(4)
    for time in np.arange(0, 3, 0.1):
        assert set(sensor.listen(time, time + 0.01, senders=range(4))) == {"accept"}
        assert "accept" not in sensor.listen(time + 0.05, time + 0.06, 1, range(4), shift=1800)
    assert sensor.alerts == ["spoofing"] * 4


def test_an_update_from_another_receiver_does_not_widen_the_tolerance():
    later = [timed(n, n / 1e3 - 1800, shift=31e3) for n in range(60)]
    updated = enrolled(later, "fused", device())
    for here in (0, 31e3):
        assert set(Sensor(updated).listen(0, 2, shift=here)) == {"accept"}
    assert "accept" not in Sensor(updated).listen(0, 15, shift=15e3)


def test_devices_enrolled_on_different_receivers_share_a_folder():
    def from_elsewhere(one):
        (channel,) = one.channels.values()
        captures = [capture._replace(receiver="upstairs") for capture in channel.captures]
        return replace(one, channels={"38": replace(channel, captures=captures)})

    sensor, verdicts = Sensor(device(0), *(from_elsewhere(device(n)) for n in (1, 2))), []
    for time in np.arange(0, 1, 0.1):
        verdicts += [sensor.hear(time), *sensor.listen(time, time + 0.05, 1, (1, 2), shift=-22e3)]
    assert (set(verdicts[3:]), sensor.alerts) == ({"accept"}, ["receiver"])


def test_slow_drift_is_followed_and_kept_across_a_restart(tmp_path):
    sensor = Sensor(state=tmp_path / "state.json")
    assert {sensor.hear(2 * n, shift=15.0 * n) for n in range(1000)} == {"accept"}
    sensor.engine.close()
    assert Sensor().hear(2000, shift=15e3) == "inconclusive"
    assert Sensor(state=tmp_path / "state.json").hear(2000, shift=15e3) == "accept"


@pytest.mark.parametrize("kind", ["clone", "genuine"], ids=["another radio", "a perfect twin"])
def test_a_flood_cannot_steer_the_carrier_away_from_the_device(kind):
    sensor, own = Sensor(), []
    for time in np.arange(0, 60, 0.1):
        own.append(sensor.hear(time))
        last = [sensor.hear(time + n / 60, kind, shift=30 * time) for n in range(1, 6)]
    assert "reject" not in own and set(own[-100:]) == {"accept"}
    assert (set(last), sensor.alerts) == ({"reject"}, ["spoofing"])


def test_the_tolerance_is_wide_after_silence_and_then_narrows():
    sensor = Sensor()
    sensor.listen(0, 2)
    assert set(sensor.listen(20_000, 20_002, shift=4e3)) == {"accept"}
    assert sensor.hear(20_002, shift=4.5e3) == "inconclusive"


def test_the_receivers_drift_carries_a_silent_device_along():
    sensor = fleet(3)
    sensor.hear(0)
    for second in range(0, 1500, 2):
        sensor.listen(second, second + 1, 1, (1, 2), shift=15.0 * second)
    assert (sensor.hear(1500, shift=22.5e3), sensor.alerts) == ("accept", [])


def test_a_flood_of_strangers_takes_bounded_memory_and_moves_nothing():
    sensor, rng = Sensor(), np.random.default_rng(1)
    for number in range(1, 4 * MOST_WITNESSES):
        sensor.hear(number / 1e3, sender=number, shift=rng.normal(0, 3e4))
    assert len(sensor.engine.trackers.witnesses._tracks) == MOST_WITNESSES
    assert (sensor.hear(3), sensor.alerts) == ("accept", [])


def test_a_twin_that_hops_while_the_device_is_silent_is_reported():
    sensor, rng = Sensor(), np.random.default_rng(0)
    sensor.listen(0, 2)
    for time in np.arange(2, 6, 0.1):
        assert sensor.hear(time, shift=rng.uniform(2e3, 100e3)) == "inconclusive"
    assert (sensor.alerts, sensor.state) == (["unverifiable"], "unverified")


@pytest.mark.parametrize(
    "disguise", [{"kind": "loud spur"}, {"kind": "long lead", "pdu_type": "SCAN_RSP"}], ids=str
)
def test_a_doubt_about_something_else_does_not_excuse_a_twins_carrier(disguise):
    for shift, alerts in ((0, []), (15e3, ["spoofing"])):
        sensor = Sensor()
        for time in np.arange(0, 1.5, 0.1):
            assert sensor.hear(time) == "accept"
            assert sensor.hear(time + 0.03, shift=shift, **disguise) != "accept"
        assert sensor.alerts == alerts


def test_a_receiver_that_steps_and_steps_back_raises_no_alert():
    sensor = fleet(4)
    for start, shift in ((0, 0), (2, 31e3), (5, 0)):
        verdicts = sensor.listen(start, start + 3 - 1e-3 - (not start), 0.1, range(4), shift=shift)
        assert "reject" not in verdicts and set(verdicts[12:]) == {"accept"}
    assert set(sensor.alerts) == {"receiver"}


@pytest.mark.parametrize("senders", [1, 4])
@pytest.mark.parametrize("step", [3e3, 31e3])
@pytest.mark.parametrize("seconds", [1, 5])
def test_a_receiver_that_steps_to_and_fro_is_no_twin(senders, step, seconds):
    sensor = fleet(senders)
    for turn in range(7):
        span = (turn * seconds, (turn + 1) * seconds - 1e-3)
        assert "reject" not in sensor.listen(*span, 0.1, range(senders), shift=step * (turn % 2))
    assert set(sensor.alerts) <= {"receiver"} and sensor.state == "trusted"


def test_a_silent_device_follows_a_step_that_was_taken_back_and_made_again():
    sensor = fleet(4)
    sensor.hear(0, sender=3)
    for turn in range(4):
        sensor.listen(3 * turn, 3 * turn + 2.95, senders=range(3), shift=31e3 * (turn % 2))
    assert sensor.hear(12, sender=3, shift=31e3) == "accept"


def test_a_twin_that_once_stood_in_for_the_device_is_still_caught_beside_it():
    sensor = Sensor()
    for start, shift in ((0, 0), (4, 4e3), (8, 0)):
        sensor.listen(start, start + 3.95, shift=shift)
    for time in np.arange(12, 13, 0.1):
        assert sensor.hear(time) == "accept" != sensor.hear(time + 0.03, shift=4e3)
    assert sensor.alerts == ["spoofing"]


def test_a_faked_step_lets_no_known_twin_in():
    sensor = Sensor()
    for time in np.arange(0, 2, 0.1):
        sensor.listen(time, time + 0.05, senders=(0, 8, 9))
        sensor.listen(time + 0.05, time + 0.06 * (time > 0.5), shift=20e3)
    sensor.listen(2, 2.4, senders=(8, 9), shift=20e3)
    assert sensor.hear(2.5, shift=20e3) == "reject"


def test_strangers_that_fake_a_step_cannot_hand_the_track_to_a_twin():
    sensor = Sensor()
    sensor.listen(0, 2, senders=(0, 8, 9))
    sensor.listen(2, 2.4, senders=(8, 9), shift=20e3)
    sensor.hear(2.5, shift=20e3)
    for time in np.arange(2.6, 4, 0.1):
        assert (sensor.hear(time), sensor.hear(time + 0.03, shift=20e3)) == ("accept", "reject")
    assert sensor.alerts[-1] == "spoofing"


def test_a_stranger_that_arrives_after_a_step_does_not_deny_it():
    sensor, verdicts = fleet(2), []
    sensor.listen(0, 2, senders=range(2))
    for time in np.arange(2, 6, 0.1):
        verdicts += sensor.listen(time, time + 0.05, senders=(0, 1, 9), shift=31e3)[:2]
    assert (set(verdicts[6:]), sensor.alerts) == ({"accept"}, ["receiver"])


def undated(turn, time, shift):
    packet = timed(turn, 0, shift=shift)
    return packet._replace(stretch=packet.stretch._replace(time=time, unix_time=None))


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("resumes", [0.0, 0.5])
def test_the_time_between_undated_recordings_is_not_known(tmp_path, restart, resumes):
    sensor = Sensor(state=tmp_path / "state.json")
    assert {sensor.take(undated(n, n / 10, 0)) for n in range(5)} == {"accept"}
    if restart:
        sensor.engine.close()
        sensor = Sensor(state=tmp_path / "state.json")
    same_recording = resumes and not restart
    assert (sensor.take(undated(5, resumes, 1500)) == "accept") != same_recording
