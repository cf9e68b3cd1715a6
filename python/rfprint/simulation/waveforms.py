"""What the simulated transmitters share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.streams import Samples

Generator = np.random.Generator


class Waveform(NamedTuple):
    samples: Samples
    rate: float
    bandwidth: float  # Nominal.

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_bits(rng: Generator, count: float) -> NDArray[np.uint8]:
    return rng.integers(0, 2, max(0, int(count)), np.uint8)


def bits_of_number(number: int, width: int) -> NDArray[np.uint8]:
    """Least significant first."""
    return (number >> np.arange(width) & 1).astype(np.uint8)


def gaussian_noise(rng: Generator, count: int) -> Samples:
    """Of unit power."""
    return rng.standard_normal(2 * count, np.float32).view(np.complex64) * np.float32(0.5**0.5)


def qam(rng: Generator, levels: int, shape: int | tuple[int, ...]) -> Samples:
    """Random symbols of unit power, with `levels` on each axis. One level gives BPSK."""
    if levels == 1:
        return (2 * rng.integers(0, 2, shape) - 1).astype(np.complex64)
    i, q = (2 * rng.integers(0, levels, shape) - (levels - 1) for _ in range(2))
    return ((i + 1j * q) / np.sqrt(2 * (levels**2 - 1) / 3)).astype(np.complex64)


def root_raised_cosine(symbols: ArrayLike, samples_per_symbol: int, roll_off: float) -> Samples:
    spectrum = np.tile(np.fft.fft(symbols), samples_per_symbol)
    cycles = np.abs(np.fft.fftfreq(len(spectrum), 1 / samples_per_symbol))
    response = np.cos(np.pi / 2 * np.clip((cycles - (1 - roll_off) / 2) / roll_off, 0, 1))
    return (np.fft.ifft(spectrum * response) * samples_per_symbol).astype(np.complex64)
