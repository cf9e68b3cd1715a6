import numpy as np
import pytest
from gnuradio.rfprint._kernels import spectra
from gnuradio.rfprint.core.spectra import mean_spectra, power_spectra
from gnuradio.rfprint.simulation.waveforms import gaussian_noise
from numpy.lib.stride_tricks import sliding_window_view


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("length", [1, 64, 65, 256, 300, 1000, 1250, 4096, 16640])
def test_a_power_spectrum_is_numpys(length, real):
    frame = gaussian_noise(np.random.default_rng(length), length)
    ours = spectra.power_spectrum(frame.real, None if real else frame.imag)
    assert len(ours) == max(64, 2 ** (length - 1).bit_length())
    expected = np.abs(np.fft.fft(frame.real if real else frame, len(ours))) ** 2
    np.testing.assert_allclose(ours, expected, atol=1e-5 * expected.max())


@pytest.mark.parametrize(
    ("rate", "bins"), [(2e6, 16), (4e6, 32), (10e6, 64), (20e6, 128), (40e6, 256), (125e6, 1024)]
)
def test_a_spectrogram_is_numpys_however_its_samples_are_divided(rate, bins):
    rng = np.random.default_rng(bins)
    samples = np.complex64(gaussian_noise(rng, 203 * bins))
    ours = spectra.spectrogram([samples], rate)
    pieces = np.split(samples, np.sort(rng.integers(len(samples), size=12)))
    assert spectra.spectrogram(pieces, rate) == ours

    window = np.sin(np.pi * (np.arange(bins) + 0.5) / bins) ** 2
    frames = sliding_window_view(samples, bins)[:: bins // 2][:-1] * window
    powers = np.abs(np.fft.fftshift(np.fft.fft(frames), axes=1)) ** 2 / (bins * (window**2).sum())
    expected = powers.reshape(-1, 2, bins).mean(axis=1)
    beside_dc = np.abs(np.arange(bins) - bins // 2) > 1
    np.testing.assert_allclose(np.array(ours)[:, beside_dc], expected[:, beside_dc], rtol=1e-3)


@pytest.mark.parametrize(("size", "length"), [(16, 16), (34, 1001), (160, 2560), (1000, 3000)])
def test_mean_spectra_are_scipys_without_the_dc(size, length):
    rows = np.complex64(gaussian_noise(np.random.default_rng(0), 3 * length) + 2j).reshape(3, -1)
    expected = [power_spectra(row - row.mean(), size).mean(axis=0) for row in rows]
    np.testing.assert_allclose(mean_spectra(rows, size), expected, rtol=1e-3)


@pytest.mark.parametrize("length", [0, 15])
def test_a_row_shorter_than_a_frame_has_a_spectrum_of_zeros(length):
    assert mean_spectra(np.arange(length)[None], 16).tolist() == [[0] * 16]
