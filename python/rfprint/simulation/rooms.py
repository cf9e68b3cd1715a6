"""Indoor multipath."""

from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ..core.streams import Samples


class Room(NamedTuple):
    """Echoes, relative to the direct path."""

    delays: NDArray[np.float64]
    gains: NDArray[np.complex128]

    @classmethod
    def draw(
        cls,
        rng: np.random.Generator,
        echoes: int = 4,
        echo_db: float = -6.0,
        mean_delay: float = 30e-9,
    ) -> "Room":
        gains = rng.standard_normal(2 * echoes).view(np.complex128)
        gains *= 10 ** (echo_db / 20) / np.linalg.norm(gains)
        return cls(rng.exponential(mean_delay, echoes), gains)

    def apply(self, samples: Samples, rate: float) -> Samples:
        size = scipy.fft.next_fast_len(len(samples) + int(self.delays.max() * rate) + 16)
        turns = np.float32(-2 * np.pi * self.delays[:, None] * scipy.fft.fftfreq(size, 1 / rate))
        response = 1 + (self.gains.astype(np.complex64)[:, None] * phasor(turns)).sum(axis=0)
        return scipy.fft.ifft(scipy.fft.fft(samples, size) * response)[: len(samples)]


def phasor(phase: NDArray[np.floating] | np.floating) -> Samples:
    """exp(j phase) in single precision, which NumPy's complex exp takes ten times longer over."""
    wrapped = np.float32(phase - 2 * np.pi * np.rint(phase / (2 * np.pi)))
    result = np.empty(np.shape(wrapped), np.complex64)
    result.real, result.imag = np.cos(wrapped), np.sin(wrapped)
    return result
