"""The part of a stream that is still needed."""

import math

import numpy as np

from ..core.streams import Samples

_NOTHING = np.empty(0, np.complex64)


class History:
    """Positions count samples of the source. Only a span that crosses pieces is copied."""

    def __init__(self, start: int) -> None:
        self.start = self.end = self._oldest = start
        self._pieces: list[tuple[int, Samples]] = []
        self._joined = (start, _NOTHING)  # The last copy, which the next spans are often in.

    def add(self, samples: Samples) -> None:
        self._pieces.append((self.end, samples))
        self.end += len(samples)

    def span(self, first: float, last: float) -> tuple[Samples, int]:
        """As much of it as there is, and the position of its first sample."""
        begin = max(math.floor(first), self._oldest)
        end = min(math.ceil(last), self.end)
        if end <= begin:
            return _NOTHING, begin
        for origin, samples in (self._pieces[-1], self._joined):
            if origin <= begin and end <= origin + len(samples):
                return samples[begin - origin : end - origin], begin
        parts = [
            samples[max(0, begin - origin) : end - origin]
            for origin, samples in self._pieces
            if origin < end and begin < origin + len(samples)
        ]
        if len(parts) == 1:
            return parts[0], begin
        self._joined = (begin, np.concatenate(parts))
        return self._joined[1], begin

    def forget_before(self, position: float) -> None:
        self._oldest = max(self._oldest, min(math.floor(position), self.end))
        while self._pieces and self._pieces[0][0] + len(self._pieces[0][1]) <= self._oldest:
            del self._pieces[0]
