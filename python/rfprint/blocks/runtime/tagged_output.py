"""Samples and tags that wait for room on a stream output."""

import heapq
from collections import deque
from itertools import count
from typing import Any

import pmt

from ...core.streams import Samples
from .guarded import GuardedBlock


class TaggedOutput:
    """Positions are the caller's own; they rise, and may skip."""

    def __init__(self, block: GuardedBlock) -> None:
        self._block = block
        self._pieces: deque[tuple[int, Samples]] = deque()
        self._tags: list[tuple[int, int, str, Any]] = []
        self._order = count()
        self._split = False
        self.released = 0  # Samples from here on are held back, since tags may yet come for them.

    def add(self, position: int, samples: Samples) -> None:
        if len(samples):
            self._pieces.append((position, samples))

    def tag(self, position: int, key: str, value: Any) -> None:
        heapq.heappush(self._tags, (position, next(self._order), key, value))

    def release_all(self) -> None:
        if self._pieces:
            position, samples = self._pieces[-1]
            self.released = position + len(samples)

    def clear(self) -> None:
        self._pieces.clear()
        self._tags.clear()
        self.released, self._split = 0, False

    def drop_remainder(self) -> None:
        """Of a piece that was partly written. A burst without its beginning has no tags."""
        if self._split:
            self._pieces.popleft()
            self._split = False

    @property
    def ready(self) -> bool:
        return bool(self._pieces) and self._pieces[0][0] < self.released

    def write(self, out: Samples) -> int:
        filled = 0
        while self.ready and filled < len(out):
            position, samples = self._pieces.popleft()
            taken = min(len(samples), len(out) - filled, self.released - position)
            out[filled : filled + taken] = samples[:taken]
            self._split = taken < len(samples)
            if self._split:
                self._pieces.appendleft((position + taken, samples[taken:]))
            first = self._block.nitems_written(0) + filled
            while self._tags and self._tags[0][0] < position + taken:
                at, _, key, value = heapq.heappop(self._tags)
                self._block.add_item_tag(0, first + max(0, at - position), pmt.intern(key), value)
            filled += taken
        return filled
