"""A recording on disk, read piece by piece."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.errors import require
from ...core.streams import Samples, Stretch, usable_samples
from .samples import SampleFormat


class Capture(NamedTuple):
    start: int
    byte_offset: int  # Of sample `start`, in the data file.
    frequency: float | None = None
    unix_time: float | None = None


class Annotation(NamedTuple):
    start: int
    length: int
    label: str | None = None
    lower_edge: float | None = None  # In Hz, absolute where the capture has a frequency.
    upper_edge: float | None = None
    generator: str | None = None


@dataclass
class Recording:
    path: Path  # As the user named it.
    data_path: Path
    format: SampleFormat
    rate: float
    sample_count: int
    captures: list[Capture]  # In order; the first starts at sample 0.
    annotations: list[Annotation] = field(default_factory=list)
    receiver: str | None = None  # The hardware, in the recording's own words.
    leftover_bytes: int = 0  # Of a last sample that was cut short.

    def __post_init__(self) -> None:
        self._starts = [capture.start for capture in self.captures]

    @property
    def frequency(self) -> float | None:
        return self.captures[0].frequency

    def stretch_at(self, position: int) -> Stretch:
        capture = self.captures[bisect_right(self._starts, position) - 1]
        time = capture.start / self.rate
        return Stretch(self.rate, capture.frequency, capture.start, time, capture.unix_time)

    def read_within_capture(self, start: int, out: Samples) -> int:
        """Fill `out` from `start`, as far as that capture goes. Returns the count."""
        index = bisect_right(self._starts, start)
        capture = self.captures[index - 1]
        end = self._starts[index] if index < len(self._starts) else self.sample_count
        count = max(0, min(len(out), min(end, self.sample_count) - start))
        size = self.format.sample_bytes
        with self.data_path.open("rb") as file:
            file.seek(capture.byte_offset + (start - capture.start) * size)
            data = file.read(count * size)
        require(len(data) == count * size, f"{self.data_path} shrank while it was being read")
        return len(self.format.decode(data, out))

    def read(self, start: int = 0, count: int | None = None) -> Samples:
        """Up to `count` samples. NaN and infinite ones become zero."""
        available = max(0, self.sample_count - start)
        samples = np.empty(available if count is None else min(count, available), np.complex64)
        filled = 0
        while filled < len(samples):
            filled += self.read_within_capture(start + filled, samples[filled:])
        return usable_samples(samples)

    def stretches(self, chunk: int = 1 << 20) -> Iterator[tuple[Stretch, Iterator[Samples]]]:
        """Each capture, with its samples in pieces."""
        for start, end in zip(self._starts, [*self._starts[1:], self.sample_count], strict=True):
            yield self.stretch_at(start), self._pieces(start, min(end, self.sample_count), chunk)

    def _pieces(self, start: int, end: int, chunk: int) -> Iterator[Samples]:
        for position in range(start, end, chunk):
            yield self.read(position, min(chunk, end - position))
