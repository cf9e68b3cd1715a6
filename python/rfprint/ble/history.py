"""The part of a stream that is still needed."""

import math

import numpy as np

from ..core.streams import Samples


class History:
    """Positions count samples of the source."""

    def __init__(self, start: int) -> None:
        self.start = self.end = self._origin = start
        self._pieces: list[Samples] = []

    def add(self, samples: Samples) -> None:
        self._pieces.append(samples)
        self.end += len(samples)

    def span(self, first: float, last: float) -> tuple[Samples, int]:
        """As much of it as there is, and the position of its first sample."""
        if len(self._pieces) != 1:
            self._pieces = [np.concatenate([np.empty(0, np.complex64), *self._pieces])]
        begin = max(math.floor(first), self._origin)
        end = max(math.ceil(last), begin)
        return self._pieces[0][begin - self._origin : end - self._origin], begin

    def forget_before(self, position: float) -> None:
        while self._pieces and (spare := math.floor(position) - self._origin) > 0:
            piece = self._pieces.pop(0)
            self._origin += min(spare, len(piece))
            if spare < len(piece):
                self._pieces.insert(0, piece[spare:])
