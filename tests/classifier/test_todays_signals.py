"""802.11ax, WiFi from beside its channel, and ovens."""

import numpy as np
import pytest
from gnuradio import rfprint
from gnuradio.rfprint.simulation.ism.bands import burst_train, oven_emissions, render
from gnuradio.rfprint.simulation.ism.front_ends import FrontEnd
from places import FIXTURES
from scenes import airtime, alerts, band, classify, labels


@pytest.mark.parametrize("rate", [4e6, 20e6])
@pytest.mark.parametrize("kind", ["wifi_ax", "wifi_ax_ru", "wifi_ax40", "wifi_n40"])
def test_each_newer_frame_is_one_wifi_segment(kind, rate):
    frames = [(kind, 300 + 1000 * n, 200 + 200 * n, 0.3, 22) for n in range(4)]
    records = classify(band(rate, 4.5, *frames, receiver="pluto"), rate)
    assert labels(records) == ["wifi_ofdm"] * 4
    assert airtime(records) == pytest.approx(2e-3, rel=0.06)


def test_a_40_mhz_frame_has_its_whole_width():
    (record,) = classify(
        band(61.44e6, 1, ("wifi_ax40", 300, 400, 2, 25), receiver="plain"), 61.44e6
    )
    assert record["bandwidth_hz"] == pytest.approx(38e6, rel=0.05)


@pytest.mark.parametrize("rate", [4e6, 10e6])
@pytest.mark.parametrize("kind", ["wifi_edge", "wifi_skirt", "wifi_ax_edge", "wifi_ax_skirt"])
def test_wifi_is_known_from_beside_its_channel(kind, rate):
    rng = np.random.default_rng(0)
    scene = burst_train(rng, [kind] * 12, FrontEnd.draw(rng, "hackrf", rate), (15, 25))
    wifi = [record for record in classify(scene.samples, rate) if record["label"] == "wifi_ofdm"]
    truth = sum(emission.waveform.duration for emission in scene.emissions)
    assert airtime(wifi) == pytest.approx(truth, rel=0.12)


def test_busy_wifi_6_is_no_jammer():
    frames = [("wifi_ax", start, 900, 3, 20) for start in range(0, 20_000, 1000)]
    samples = np.tile(band(4e6, 20, *frames), 30)
    assert alerts(samples, 4e6) == []
    assert labels(classify(samples, 4e6)) == ["wifi_ofdm"] * 600


def test_a_jammer_under_wifi_is_not_taken_for_it():
    frames = [("wifi_ax", start, 900, 3, 25) for start in range(500, 48_000, 2100)]
    quiet, jammed = (
        band(4e6, 50, *frames, *jammer, receiver="plain")
        for jammer in ([], [("noise_jammer", 0, 50_000, 0.3, 20)])
    )
    assert len(alerts(np.r_[quiet, quiet, np.tile(jammed, 8)], 4e6)) == 1


def oven(seed, mains, rate=20e6):
    rng = np.random.default_rng(seed)
    cycles = [e for e in oven_emissions(rng, 0.05, 2e6, 22, mains) if 1e-3 < e.start < 0.04]
    return render(rng, cycles, 0.051, FrontEnd.draw(rng, "hackrf", rate))


@pytest.mark.parametrize("mains", [50, 60])
@pytest.mark.parametrize("seed", range(3))
def test_an_oven_is_one_segment_for_each_half_cycle(seed, mains):
    scene = oven(seed, mains)
    records = classify(scene.samples, scene.rate)
    assert labels(records) == ["microwave"] * len(scene.emissions)
    for record, cycle in zip(records, scene.emissions, strict=True):
        assert record["duration"] == pytest.approx(cycle.waveform.duration, rel=0.2)
    assert classify(scene.samples, scene.rate, pieces=77) == records


def test_a_model_that_knows_no_ovens_names_none():
    scene = oven(0, 50)
    found = classify(scene.samples, scene.rate, model=FIXTURES / "version-1.rfclassifier")
    assert set(labels(found)) <= {"unknown", "cw"}


@pytest.mark.parametrize(
    ("name", "label", "count"),
    [
        ("wifi6", "wifi_ofdm", 37),
        ("wifi-edge", "wifi_ofdm", 51),
        ("oven", "microwave", 2),
        ("floor-dip", "", 0),
    ],
)
def test_the_cases_of_another_simulator(recordings, name, label, count):
    recording = rfprint.open_recording(recordings.parent / "cases" / f"{name}.sigmf-meta")
    assert labels(classify(recording.read(), recording.rate)) == [label] * count
