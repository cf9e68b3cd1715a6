"""A microwave oven's leakage. Its magnetron runs only while the mains voltage is near a peak, and
both its power and its frequency follow the anode current."""

from dataclasses import dataclass

import numpy as np

from ..rooms import phasor
from ..waveforms import Generator, Waveform, gaussian_noise, log_uniform

_STEP = 1e-6  # Power and frequency are drawn at this interval.
_INVERTER_SHARE, _SPLUTTER_SHARE, _JUMP_SHARE = 0.25, 0.3, 0.15


@dataclass(frozen=True)
class Oven:
    mains: float  # Hz
    conduction: float  # The share of a half cycle in which the magnetron runs.
    pushing: float  # How far the current moves the frequency, in Hz.
    frequency_law: float  # The powers of the current that the frequency and the amplitude follow.
    amplitude_law: float
    linewidth: float
    wander: float  # Hz rms, as the load moves.
    switching: float  # An inverter's frequency, or 0 for a transformer.
    ripple: float  # The share of the current that the inverter's switching moves.
    splutter: float  # Seconds of wide noise as the magnetron starts and stops.
    jump: float  # Hz to another mode, at low current.

    @classmethod
    def draw(cls, rng: Generator, mains: float | None = None) -> "Oven":
        inverter = rng.random() < _INVERTER_SHARE
        return cls(
            mains=mains or float(rng.choice([50, 60])),
            conduction=rng.uniform(0.55, 0.8 if inverter else 0.95),
            pushing=log_uniform(rng, 1e6, 15e6) * (1 if rng.random() < 0.8 else -1),
            frequency_law=rng.uniform(0.5, 1.5),
            amplitude_law=rng.uniform(0.15, 0.8),
            linewidth=log_uniform(rng, 100, 100e3),
            wander=log_uniform(rng, 5e3, 200e3),
            switching=rng.uniform(20e3, 40e3) * inverter,
            ripple=log_uniform(rng, 0.01, 0.15) * inverter,
            splutter=log_uniform(rng, 50e-6, 600e-6) * (rng.random() < _SPLUTTER_SHARE),
            jump=rng.uniform(-3e6, 3e6) * (rng.random() < _JUMP_SHARE),
        )

    @property
    def period(self) -> float:
        """An inverter uses both halves of the mains cycle, and a transformer only one."""
        return 1 / self.mains / (2 if self.switching else 1)

    def half_cycle(self, rng: Generator, duration: float = 0) -> Waveform:
        """It dwells near 0 Hz, where the current peaks."""
        duration = duration or self.conduction / (2 * self.mains)
        time = np.arange(0, duration + _STEP, _STEP)
        threshold = np.cos(np.pi / 2 * self.conduction)
        voltage = np.cos(np.pi * self.conduction * (time / duration - 0.5))
        current = np.maximum(0, voltage - threshold) / (1 - threshold)
        current *= 1 + self.ripple * np.sin(2 * np.pi * self.switching * time)
        knots = np.linspace(0, duration, rng.integers(6, 60))
        hertz = self.pushing * (current**self.frequency_law - 1)
        hertz += np.interp(time, knots, rng.normal(0, self.wander, len(knots)))
        hertz += rng.normal(0, np.sqrt(self.linewidth / (2 * np.pi * _STEP)), len(time))
        hertz += self.jump * (current < rng.uniform(0.2, 0.5))

        rate = 20e6 if np.abs(hertz).max() < 8e6 else 40e6
        each = round(rate * _STEP)
        samples = phasor((hertz * (2 * np.pi / rate)).repeat(each).cumsum())
        samples *= np.float32(current**self.amplitude_law).repeat(each)
        if count := int(self.splutter * rate):
            level = np.float32(log_uniform(rng, 0.05, 0.5) * np.hanning(count))
            samples[:count] += level * gaussian_noise(rng, count)
            samples[-count:] += level * gaussian_noise(rng, count)
        return Waveform(samples[: int(duration * rate)], rate, abs(self.pushing))


def half_cycle(rng: Generator, duration: float) -> Waveform:
    return Oven.draw(rng).half_cycle(rng, duration)
