"""Evidence over packets, and drift, on fitted packets given any time and carrier."""

from dataclasses import replace

import numpy as np
import pytest
from ble_signals import ADDRESS, OTHER_RADIO, RADIO, enrolled, packets
from gnuradio import rfprint
from gnuradio.rfprint.fingerprint.devices.folder import Devices


@pytest.fixture(scope="module")
def heard():
    rng = np.random.default_rng(20)
    return {
        "device": enrolled(packets(rng, 60)),
        "genuine": packets(rng, 97),
        "clone": packets(rng, 20, OTHER_RADIO),
        "clipped": packets(rng, 1, RADIO, snr_db=43),
    }


class Air:
    def __init__(self, heard, devices=None, **options):
        self.engine = rfprint.Authenticator(Devices(devices or [heard["device"]]), **options)
        self.heard, self.alerts, self.sent = heard, [], 0

    def send(self, time, kind="genuine", shift=0.0, claim=None):
        self.sent += 1
        packet = self.heard[kind][self.sent % len(self.heard[kind])]
        traits = packet.fit.traits + np.r_[shift, np.zeros(9)]
        packet = packet._replace(
            stretch=packet.stretch._replace(time=time), fit=packet.fit._replace(traits=traits)
        )
        self.engine.set_claim(claim)
        verdict, *rest = self.engine.verify(packet)
        self.alerts += [event.record["alert"] for event in rest if event.port == "alerts"]
        self.state = verdict.record["state"]
        return verdict.record["verdict"]


def test_a_clone_between_genuine_packets_raises_one_alert_for_each_episode(heard):
    air = Air(heard)
    for episode in (1, 2):
        for sent in range(40):
            assert (air.send(0), air.send(0, "clone")) == ("accept", "reject")
            assert sent < 9 or (air.alerts, air.state) == (["spoofing"] * episode, "spoofed")
        for _ in range(250):
            air.send(0)
        assert air.state == "trusted"


def test_rejections_at_the_stated_rate_raise_no_alert(heard):
    air = Air(heard)
    for stray in np.random.default_rng(0).uniform(size=3000) < 0.01:
        air.send(0, "clone" if stray else "genuine")
    assert air.alerts == []


def test_an_address_with_nothing_but_inconclusive_packets_is_reported_once(heard):
    air = Air(heard)
    air.send(0)
    assert {air.send(0, "clipped") for _ in range(50)} == {"inconclusive"}
    assert (air.alerts, air.state) == (["unverifiable"], "unverified")


def test_a_twin_that_passes_packet_by_packet_is_noticed(heard):
    air = Air(heard)
    assert {air.send(0, shift=2500 * (n % 2)) for n in range(32)} == {"accept"}
    assert air.state == "suspect"


def test_slow_drift_is_followed_and_kept_across_a_restart(heard, tmp_path):
    air = Air(heard, state=tmp_path / "state.json")
    assert {air.send(2 * n, shift=15.0 * n) for n in range(1000)} == {"accept"}
    air.engine.close()
    assert Air(heard).send(2000, shift=15e3) == "reject"
    assert Air(heard, state=tmp_path / "state.json").send(2000, shift=15e3) == "accept"


@pytest.mark.parametrize("kind", ["clone", "genuine"], ids=["another radio", "a perfect twin"])
def test_a_flood_cannot_steer_the_carrier_away_from_the_device(heard, kind):
    air = Air(heard)
    for second in range(0, 1200, 2):
        assert air.send(second) == "accept"
        last = [air.send(second + n / 4, kind, shift=10.0 * second) for n in range(1, 6)]
    assert (set(last), air.alerts) == ({"reject"}, ["spoofing"])


def test_a_device_is_found_again_after_hours_of_silence(heard):
    air = Air(heard)
    for second in range(7):
        air.send(second)
    assert {air.send(20_000 + n, shift=12e3) for n in range(40)} == {"accept"}
    assert air.send(20_041) == "reject"  # The tolerance has narrowed again.


def test_the_receivers_drift_carries_a_silent_device_along(heard):
    devices = [replace(heard["device"], name=name, address=None) for name in "abc"]
    air = Air(heard, [heard["device"], *devices])
    air.send(0)
    for second in range(0, 1500, 2):
        for name in "abc":
            air.send(second, shift=15.0 * second, claim=name)
    assert air.engine.trackers.by_name[ADDRESS].record()["drift_hz"] == pytest.approx(
        22e3, abs=2.5e3
    )


def test_a_damaged_state_file_is_refused_and_kept(heard, tmp_path):
    (tmp_path / "state.json").write_text("{")
    with pytest.raises(rfprint.InputError, match="state file"):
        Air(heard, state=tmp_path / "state.json")
    assert (tmp_path / "state.json").read_text() == "{"
