"""802.11ax frames. After a legacy preamble, their symbols are four times as long."""

import numpy as np
from numpy.typing import NDArray

from ..rooms import phasor
from ..waveforms import Generator, Waveform, qam
from .wifi import OFDM_RATE, legacy_preamble, ofdm_symbols

_SPACING = 78_125.0
_FFT = round(OFDM_RATE / _SPACING)
_GUARDS = (0.8e-6, 1.6e-6, 3.2e-6)
# The first and last subcarriers of each resource unit in the upper half of a 20 MHz channel.
_UNITS = [(17, 42), (43, 68), (70, 95), (96, 121), (17, 68), (70, 121), (17, 122)]
_WHOLE = {1: (2, 122), 2: (3, 244)}  # By the number of 20 MHz channels.
_SHORT_TRAINING_STEP = 16  # Subcarriers; half as many in a triggered frame.
_LONGEST_EXTENSION = 4  # In steps of 4 us.


def _frame(
    rng: Generator, duration: float, tones: NDArray[np.int_], channels: int, triggered: bool
) -> Waveform:
    rate, size = channels * OFDM_RATE, channels * _FFT
    edge = np.abs(tones).max()

    def symbols(count: int, levels: int, step: int, guard: float, body: float) -> NDArray:
        used = tones[tones % step == 0]
        rows = np.zeros((count, 2 * edge + 1), np.complex64)
        rows[:, used + edge] = qam(rng, levels, (count, len(used))) * size / np.sqrt(len(used))
        return ofdm_symbols(rows, round(guard * rate), round(body * rate), size)

    guard, symbol = rng.choice(_GUARDS[triggered:]), 1 / _SPACING
    preamble = legacy_preamble(rng, signal_symbols=4, channels=channels)
    sparse = 1 if guard == _GUARDS[-1] else 2  # The long training field's subcarriers.
    parts = [
        preamble / np.sqrt(np.mean(np.abs(preamble) ** 2)),
        symbols(1, 1, _SHORT_TRAINING_STEP >> triggered, 0, 8e-6 if triggered else 4e-6),
        symbols(rng.integers(1, 3), 1, sparse, guard, symbol / sparse),
    ]
    extension, levels = 4e-6 * rng.integers(_LONGEST_EXTENSION + 1), rng.choice([1, 2, 4, 8, 16])
    left = duration - sum(map(len, parts)) / rate - extension
    parts.append(symbols(max(1, round(left / (symbol + guard))), levels, 1, guard, symbol))
    parts.append(symbols(1, levels, 1, 0, extension))
    return Waveform(np.concatenate(parts), rate, float(np.ptp(tones) + 1) * _SPACING)


def full_frame(rng: Generator, duration: float, channels: int = 1) -> Waveform:
    first, last = _WHOLE[channels]
    upper = np.arange(first, last + 1)
    return _frame(rng, duration, np.r_[-upper, upper], channels, triggered=False)


def resource_unit_frame(rng: Generator, duration: float) -> Waveform:
    """One station's answer to a trigger. Its unit is at 0 Hz, and its preamble about that."""
    first, last = _UNITS[rng.integers(len(_UNITS))]
    tones = np.arange(first, last + 1) * rng.choice([-1, 1])
    frame = _frame(rng, duration, tones, 1, triggered=True)
    turns = np.arange(len(frame.samples)) * (-tones.mean() / _FFT)
    return frame._replace(samples=frame.samples * phasor(2 * np.pi * turns))
