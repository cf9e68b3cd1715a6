import numpy as np
import pytest
import scipy.signal
from gnuradio import rfprint
from gnuradio.rfprint.simulation.ism import bluetooth, wifi, wifi_ax, zigbee
from gnuradio.rfprint.simulation.ism.bands import Emission, draw_emission, oven_emissions, render
from gnuradio.rfprint.simulation.ism.front_ends import FrontEnd
from sigmf import sigmffile


def best_match(samples, template):
    match = np.abs(scipy.signal.correlate(samples, template, "valid"))
    energy = scipy.signal.fftconvolve(np.abs(samples) ** 2, np.ones(len(template)), "valid")
    return (match / np.sqrt(energy) / np.linalg.norm(template)).max()


def test_the_ofdm_preamble_matches_a_real_one(recordings):
    real = rfprint.open_recording(recordings / "real" / "wifi-ofdm-a.sigmf-meta").read(7800, 900)
    frame = wifi.ofdm_frame(np.random.default_rng(0), 100e-6).samples[::2]
    assert best_match(real, frame[:160]) > 0.7
    assert best_match(real, frame[160:320]) > 0.7


def test_the_zigbee_preamble_matches_a_real_one(recordings):
    real = rfprint.open_recording(recordings / "real" / "zigbee-short.sigmf-meta").read(2800, 2200)
    header = zigbee.modulate(zigbee.chips_of(np.zeros(5, int))).samples
    ours = scipy.signal.resample_poly(header, 5, 8)[1120:1600]  # A zero symbol and the delimiter.
    assert (
        best_match(
            real[1:] * real[:-1].conj() - 1 * np.mean(np.abs(real) ** 2),
            ours[1:] * ours[:-1].conj() - 1,
        )
        > 0.8
    )


def test_ofdm_frames_have_their_standard_length_prefix_and_width():
    frame = wifi.ofdm_frame(np.random.default_rng(0), 28e-6)
    assert frame.duration == pytest.approx(28e-6)
    symbol = frame.samples[-160:]
    np.testing.assert_allclose(symbol[:32], symbol[-32:], atol=1e-6)
    assert np.count_nonzero(np.abs(np.fft.fft(symbol[32:])) > 1e-3) == 52


@pytest.mark.parametrize("seed", range(4))
def test_802_11ax_repeats_its_prefix_after_12_8_us(seed):
    samples, rate, _ = wifi_ax.full_frame(np.random.default_rng(seed), 1e-3)
    lag = round(12.8e-6 * rate)
    repeats = np.isclose(samples[lag:], samples[:-lag], atol=1e-5)[4000:-2000].mean()
    assert min(abs(repeats - guard / (12.8 + guard)) for guard in (0.8, 1.6, 3.2)) < 0.005


@pytest.mark.parametrize(
    ("kind", "megahertz"),
    [("wifi_ax", [19.1]), ("wifi_ax40", [38.2]), ("wifi_n40", [36.6]), ("wifi_ax_ru", [2, 4, 8.3])],
)
def test_newer_frames_have_their_standard_widths(kind, megahertz):
    samples, rate, _ = draw_emission(np.random.default_rng(1), kind, 80e6, 0, 0, 1e-3).waveform
    hertz, power = scipy.signal.welch(samples, rate, nperseg=512, return_onesided=False)
    width = np.ptp(hertz[power > power.max() / 5]) / 1e6
    assert min(abs(width - standard) for standard in megahertz) < 0.4


@pytest.mark.parametrize("mains", [50, 60])
def test_an_oven_runs_for_less_than_half_of_each_mains_cycle(mains):
    first, second, *_ = oven_emissions(np.random.default_rng(0), 0.05, 0, 20, mains)
    assert second.start - first.start == pytest.approx(1 / mains)
    assert 0.25 < first.waveform.duration * mains < 0.5


def test_a_dsss_preamble_despreads_and_descrambles_to_the_standard_delimiter():
    frame = wifi.dsss_frame(np.random.default_rng(0), 300e-6, megabits=1)
    symbols = frame.samples[2::4].reshape(-1, 11) @ wifi.BARKER
    bits = ((symbols[1:] * symbols[:-1].conj()).real < 0).astype(int)
    plain = bits[7:] ^ bits[3:-4] ^ bits[:-7]
    assert plain[:120].all()
    assert plain[120:136] @ (1 << np.arange(16)) == 0xF3A0


@pytest.mark.parametrize(
    ("make", "low", "high"),
    [
        (lambda rng: bluetooth.le_packet(rng, 400e-6, "1M"), 225e3, 275e3),
        (lambda rng: bluetooth.le_packet(rng, 400e-6, "2M"), 450e3, 550e3),
        (lambda rng: bluetooth.classic_packet(rng, 400e-6, False), 140e3, 175e3),
        (lambda rng: zigbee.zigbee_frame(rng, 400e-6), 499e3, 501e3),
    ],
)
def test_frequency_deviation_is_within_the_standard(make, low, high):
    samples, rate, _ = make(np.random.default_rng(0))
    hertz = np.angle(samples[21:-20] * samples[20:-21].conj()) * rate / (2 * np.pi)
    assert low < np.abs(hertz).max() < high


def test_the_snr_is_against_the_noise_in_4_mhz():
    rng = np.random.default_rng(0)
    packet = Emission("zigbee", zigbee.zigbee_frame(rng, 2e-3), 2e-3, 1e6, 15)
    power = np.abs(render(rng, [packet], 4e-3, FrontEnd.draw(rng, "plain", 8e6)).samples) ** 2
    noise = power[:15_000].mean()
    assert 10 * np.log10((power[17_000:31_000].mean() - noise) / (noise / 2)) == pytest.approx(
        15, abs=0.6
    )


def test_simulate_ism_writes_valid_seeded_sigmf_and_overwrites_nothing(rfprint_command, tmp_path):
    words = [
        "simulate",
        "ism",
        "--recordings",
        1,
        "--bursts",
        2,
        "--receiver",
        "hackrf",
        "--rate",
        "8M",
    ]
    for folder in "ab":
        rfprint_command(*words, "--out", tmp_path / folder)
    first, second = (tmp_path / folder / "ism-0000.sigmf-data" for folder in "ab")
    assert first.read_bytes() == second.read_bytes()
    recording = sigmffile.fromfile(str(first.with_suffix(".sigmf-meta")))
    recording.validate()
    found = {note["core:label"] for note in recording.get_annotations()}
    assert found == {"noise", "wifi_ofdm", "wifi_dsss", "bluetooth", "zigbee", "cw"}
    assert "already exists" in rfprint_command(*words, "--out", tmp_path / "a", status=2).stderr
