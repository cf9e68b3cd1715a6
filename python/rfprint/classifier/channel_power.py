"""How much of a segment's power falls inside one channel."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..core.channels import Channel
from ..core.spectra import frame_length, power_spectra
from ..core.streams import Record, Samples
from .finder import decibels

Read = Callable[[int, int], Samples]  # From a position in the source, up to so many samples.
_LOOKS, _FRAMES_IN_A_LOOK = 8, 8  # Spread over the segment, since it may sweep.
_LEAST_SHARE = 1e-6


class RecentSamples:
    """Keeps the arrays that it is given, uncopied, until they are forgotten."""

    def __init__(self, position: int) -> None:
        self._pieces: deque[tuple[int, Samples]] = deque()
        self._end = position

    def add(self, samples: Samples) -> None:
        self._pieces.append((self._end, samples))
        self._end += len(samples)

    def forget(self, before: float) -> None:
        while self._pieces and self._pieces[0][0] + len(self._pieces[0][1]) <= before:
            self._pieces.popleft()

    def read(self, start: int, count: int) -> Samples:
        parts = [
            piece[max(0, start - first) : start + count - first]
            for first, piece in self._pieces
            if start - len(piece) < first < start + count
        ]
        return np.concatenate(parts) if parts else np.empty(0, np.complex64)


def as_heard_on(
    channels: Sequence[Channel], segment: Record, rate: float, read: Read
) -> Iterator[Record]:
    """The segment once for each channel that holds it, with the power inside that channel."""
    if not (holding := [channel for channel in channels if channel.holds(segment)]):
        return
    centre, width = segment["frequency_hz"], segment["bandwidth_hz"]
    spectrum = None
    for channel in holding:
        share = channel.overlap(centre, width) / max(width, 1)
        if share < 1 and spectrum is None:
            spectrum = _spectrum_of(segment, rate, read)
        if share < 1 and spectrum is not None and spectrum.any():
            step = rate / len(spectrum)
            bins = centre - segment["offset_hz"] + step * np.arange(len(spectrum)) - rate / 2
            inside = np.clip(
                (channel.width / 2 - np.abs(bins - channel.frequency)) / step + 0.5, 0, 1
            )
            own = spectrum * (np.abs(bins - centre) <= width / 2 + step)
            share = float(own @ inside / own.sum()) if own.any() else share
        whole = segment["power_db"]
        inside_db = round(whole + decibels(max(share, _LEAST_SHARE)), 1)
        yield {**segment, "channel": channel.name, "power_db": inside_db, "whole_power_db": whole}


def _spectrum_of(segment: Record, rate: float, read: Read) -> np.ndarray:
    """All zeros where the segment is shorter than a frame."""
    size, start, count = frame_length(rate), segment["start_sample"], segment["sample_count"]
    look = size * _FRAMES_IN_A_LOOK
    if count <= _LOOKS * look:
        samples = read(start, count)
    else:
        firsts = np.linspace(start, start + count - look, _LOOKS).astype(int).tolist()
        samples = np.concatenate([read(first, look) for first in firsts])
    dc = samples.sum() / max(1, len(samples))
    return power_spectra(samples - np.complex64(dc), size).sum(axis=0)
