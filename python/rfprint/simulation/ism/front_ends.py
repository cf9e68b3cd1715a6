"""What a receiver does to the air: its filter, noise, gain, DC, spurs, clipping and rounding."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ...core.streams import Samples
from ..rooms import phasor
from ..waveforms import Generator, gaussian_noise, log_uniform

REFERENCE_BANDWIDTH = 4e6  # Signals and spurs are measured against the noise in this.
RECEIVERS = ("pluto", "hackrf", "plain")


@dataclass(frozen=True)
class FrontEnd:
    """Powers are in units of the noise in 4 MHz, until the gain."""

    name: str
    rate: float
    bits: int
    gain: float  # To full scale.
    passband: float  # The share of the rate between the filter's -3 dB points.
    order: int
    late_noise: float  # Added after the filter, relative to the noise before it.
    flicker: float  # The corner, in Hz, of a zero-IF receiver's 1/f noise.
    dc: complex
    image: complex
    spurs: tuple[tuple[float, float], ...]  # Frequency and power.
    agc: bool = False
    agc_release: float = 0  # Seconds for the AGC to give back 10 dB. With 0, it does so at once.

    @classmethod
    def draw(cls, rng: Generator, name: str, rate: float, agc: bool = False) -> "FrontEnd":
        hackrf, plain = name == "hackrf", name == "plain"
        bits = 8 if hackrf else 12
        noise_steps = log_uniform(rng, 0.8, 5) if hackrf else log_uniform(rng, 1.5, 40)
        turns = np.exp(2j * np.pi * rng.random(2))
        spurs = 0 if plain else rng.integers(6 if hackrf else 3)
        return cls(
            name,
            rate,
            bits,
            gain=noise_steps / 2 ** (bits - 1) / np.sqrt(rate / REFERENCE_BANDWIDTH),
            passband=2.0 if plain else rng.uniform(0.6, 0.9) if hackrf else rng.uniform(0.8, 1.1),
            order=int(rng.integers(3, 7) if hackrf else rng.integers(4, 16)),
            late_noise=log_uniform(rng, 0.003, 0.1),
            flicker=0 if plain else log_uniform(rng, 1e3, 50e3),
            dc=turns[0]
            * (0 if plain else 10 ** (rng.uniform(*(-3, 18) if hackrf else (-25, 0)) / 20)),
            image=turns[1]
            * (0 if plain else 10 ** (rng.uniform(-50, -28 if hackrf else -34) / 20)),
            spurs=tuple(
                (rng.uniform(-0.45, 0.45) * rate, log_uniform(rng, 0.005, 0.5))
                for _ in range(spurs)
            ),
            agc=agc,
        )

    def response(self, frequencies: NDArray[np.floating]) -> NDArray[np.float32]:
        edge = np.float32(2 * np.abs(frequencies) / (self.passband * self.rate))
        return 1 / np.sqrt(1 + edge ** (2 * self.order))

    def receive(self, rng: Generator, signal: Samples) -> Samples:
        """`signal` has already passed the filter."""
        return self.digitise(rng, self.with_flaws(rng, signal))

    def with_flaws(self, rng: Generator, signal: Samples) -> Samples:
        """All that comes before the gain, and so changes with it."""
        count, size = len(signal), scipy.fft.next_fast_len(len(signal))
        shape = np.sqrt(
            self.response(scipy.fft.fftfreq(size, 1 / self.rate)) ** 2 + self.late_noise
        )
        flicker = self.flicker / (np.abs(scipy.fft.fftfreq(size, 1 / self.rate)) + 5e3)
        shape = np.sqrt(shape**2 + flicker.astype(np.float32))
        noise = scipy.fft.ifft(gaussian_noise(rng, size) * shape, norm="ortho")[:count]
        samples = signal + noise * np.float32(np.sqrt(self.rate / REFERENCE_BANDWIDTH))
        samples += np.complex64(self.image) * samples.conj()
        for frequency, power in self.spurs:
            phase = np.arange(count) * (2 * np.pi * frequency / self.rate) + rng.uniform(0, 7)
            samples += np.float32(np.sqrt(power)) * phasor(phase)
        return samples

    def digitise(self, rng: Generator, samples: Samples) -> Samples:
        if self.agc:
            samples = samples * self._agc_gain(rng, samples)
        samples = (samples + np.complex64(self.dc)) * np.float32(self.gain)
        steps = 2 ** (self.bits - 1)
        rounded = np.rint(samples.view(np.float32) * steps).clip(-steps, steps - 1)
        return (rounded / np.float32(steps)).view(np.complex64)

    def _agc_gain(self, rng: Generator, samples: Samples) -> NDArray[np.float32]:
        """A fast-attack AGC: it steps down a few microseconds late, and lets go after the burst."""
        step = int(self.rate * rng.uniform(4e-6, 12e-6))
        padded = np.pad(samples, (0, -len(samples) % step))
        levels = self.gain * np.sqrt((np.abs(padded.reshape(-1, step)) ** 2).mean(1))
        target, gain, gains = rng.uniform(0.1, 0.3), 1.0, []
        release = 10 ** (step / self.rate / self.agc_release / 2) if self.agc_release else np.inf
        for level in levels.tolist():
            gains.append(gain)
            if not target / 6 < level * gain < target * 2:
                gain = min(1.0, gain * release, target / max(level, 1e-9))
        return np.array(gains, np.float32).repeat(step)[: len(samples)]
