"""The whole band in an office, for a receiver that can be tuned anywhere in it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.fft

from ...core.streams import Samples, Stretch
from ..waveforms import Generator, Waveform
from .bands import KINDS, Emission, hear
from .front_ends import REFERENCE_BANDWIDTH, FrontEnd
from .ovens import Oven

_LONGEST_VISIT = 0.1  # Seconds that are made at once.
_VARIANTS = 4  # Of each transmitter's frames at each tuning. They are sent again and again.
_LEAST_GAP = 60e-6
_FAINTEST = 1e-5  # A share of a transmitter's power. One that is heard less is left out.


class Occupant(NamedTuple):
    kind: str
    frequency: float
    snr_db: float  # In its own band, or in 4 MHz if that is wider.
    airtime: float
    lengths: tuple[float, float]


OCCUPANTS = [
    Occupant("wifi_ofdm", 2412e6, 18, 0.40, (150e-6, 1.2e-3)),
    Occupant("wifi_ofdm", 2437e6, 22, 0.25, (150e-6, 1.2e-3)),
    Occupant("wifi_dsss", 2462e6, 18, 0.10, (0.8e-3, 1.6e-3)),
    Occupant("microwave", 2455e6, 26, 0.40, (8e-3, 8e-3)),
    Occupant("zigbee", 2410e6, 27, 0.06, (0.8e-3, 2e-3)),
    *(Occupant("ble", hertz, 18, 0.01, (200e-6, 376e-6)) for hertz in (2402e6, 2426e6, 2480e6)),
]


class Office:
    """WiFi on channels 1, 6 and 11, an oven, a ZigBee network on 12, and BLE adverts."""

    def __init__(
        self, rate: float, seed: int = 0, occupants: Sequence[Occupant] = OCCUPANTS
    ) -> None:
        self._rng, self._occupants = np.random.default_rng(seed), occupants
        drawn = FrontEnd.draw(self._rng, "pluto", rate)
        self._front_end = replace(drawn, gain=2e-3 * (REFERENCE_BANDWIDTH / rate) ** 0.5)
        steady = {"switching": 0, "ripple": 0, "splutter": 0, "jump": 0}
        self._oven = replace(Oven.draw(self._rng, 50), pushing=8e6, **steady)
        # For each occupant and tuning: the seconds for which it was on the air.
        self.sent: dict[tuple[Occupant, float], float] = {}

    def visits(self, tunings: Sequence[float], dwell: float) -> Iterator[tuple[Stretch, Samples]]:
        """Each tuning for `dwell` seconds."""
        rate, position = self._front_end.rate, 0
        visits = int(np.ceil(dwell / _LONGEST_VISIT))
        for centre in tunings:
            frames = {one: self._frames(one, centre) for one in self._occupants}
            for _ in range(visits):
                air = np.zeros(round(dwell / visits * rate), np.complex64)
                for occupant, variants in frames.items():
                    sent = self._send(air, occupant, variants) if variants else 0
                    self.sent[occupant, centre] = self.sent.get((occupant, centre), 0) + sent
                samples = self._front_end.receive(self._rng, air)
                yield Stretch(rate, centre, position, position / rate), samples
                position += len(samples)

    def _frames(self, occupant: Occupant, centre: float) -> list[Samples]:
        offset, rng, frames = occupant.frequency - centre, self._rng, []
        make = self._oven.half_cycle if occupant.kind == "microwave" else KINDS[occupant.kind].make
        for length in np.linspace(*occupant.lengths, _VARIANTS):
            waveform = make(rng, length)
            if (share := self._share_heard(waveform, offset)) < _FAINTEST:
                return []
            heard = hear(rng, Emission(occupant.kind, waveform, 0, offset, 0), self._front_end)
            width = 1 if occupant.kind == "microwave" else waveform.bandwidth / REFERENCE_BANDWIDTH
            power = 10 ** (occupant.snr_db / 10) * max(1, width) * share
            frames.append(heard * np.float32(np.sqrt(power / np.mean(np.abs(heard) ** 2))))
        return frames

    def _share_heard(self, waveform: Waveform, offset: float) -> float:
        size = scipy.fft.next_fast_len(len(waveform.samples))
        power = np.abs(scipy.fft.fft(waveform.samples, size)) ** 2
        frequencies = scipy.fft.fftfreq(size, 1 / waveform.rate) + offset
        inside = np.abs(frequencies) < self._front_end.rate / 2
        heard = power[inside] * self._front_end.response(frequencies[inside]) ** 2
        return float(heard.sum() / power.sum())

    def _send(self, air: Samples, occupant: Occupant, frames: list[Samples]) -> float:
        rng, rate = self._rng, self._front_end.rate
        gap = sum(map(len, frames)) / len(frames) / rate * (1 / occupant.airtime - 1)
        position = round(rate * self._pause(rng, occupant, gap) * rng.random())
        sent = 0
        while position < len(air):
            frame = frames[rng.integers(len(frames))][: len(air) - position]
            air[position:][: len(frame)] += frame * np.complex64(np.exp(2j * np.pi * rng.random()))
            sent += len(frame)
            position += len(frame) + round(rate * self._pause(rng, occupant, gap))
        return sent / rate

    @staticmethod
    def _pause(rng: Generator, occupant: Occupant, mean: float) -> float:
        """An oven keeps time with the mains."""
        if occupant.kind == "microwave":
            return mean
        return _LEAST_GAP + rng.exponential(max(0.0, mean - _LEAST_GAP))
