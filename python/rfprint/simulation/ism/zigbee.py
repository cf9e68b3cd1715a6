"""802.15.4 at 2.4 GHz: O-QPSK with half-sine chips, 2 Mchip/s."""

import numpy as np
from numpy.typing import NDArray

from ..waveforms import Generator, Waveform

RATE = 16e6
_PER_CHIP = 8
_FIRST = np.array([int(chip) for chip in "11011001110000110101001000101110"])
_SHIFTS = np.array([np.roll(_FIRST, 4 * symbol) for symbol in range(8)])
CHIPS = np.r_[_SHIFTS, _SHIFTS ^ np.arange(32) % 2]


def chips_of(payload: NDArray[np.int_]) -> NDArray[np.int_]:
    """With the preamble, the delimiter and the length in front."""
    octets = np.r_[0, 0, 0, 0, 0xA7, len(payload), payload]
    return CHIPS[np.stack([octets & 15, octets >> 4], 1).ravel()].ravel()


def modulate(chips: NDArray[np.int_]) -> Waveform:
    pulse = np.sin(np.pi * np.arange(2 * _PER_CHIP) / (2 * _PER_CHIP))
    samples = np.zeros(_PER_CHIP * (len(chips) + 1), np.complex64)
    samples.real[:-_PER_CHIP] = np.outer(2 * chips[0::2] - 1, pulse).ravel()
    samples.imag[_PER_CHIP:] = np.outer(2 * chips[1::2] - 1, pulse).ravel()
    return Waveform(samples, RATE, 2.4e6)


def zigbee_frame(rng: Generator, duration: float) -> Waveform:
    count = int(np.clip(duration / 32e-6 - 6, 5, 127))
    payload = rng.integers(0, 256, count)
    if rng.random() < 0.25:  # Nothing whitens the data, so padding shows in the signal.
        payload[rng.integers(count) :] = rng.choice([0, 0xFF, int(rng.integers(256))])
    chips = chips_of(payload)
    if rng.random() < 0.1:  # Some radios have a 2 Mb/s mode, which does not spread the payload.
        chips[6 * 64 :] = rng.integers(0, 2, 64 * count)
    return modulate(chips)
