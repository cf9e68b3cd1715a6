"""Finds the annotation that an earlier run wrote for the same transmission.

Two runs seldom agree to the sample: one may have stopped inside it, or measured another floor.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from .sigmf_metadata import number

Note = dict[str, Any]
_SHARED = 0.5  # Of the shorter one's time, and of the wider one's band.


def is_segment(note: Note) -> bool:
    """Rather than a packet or a verdict, which may lie in the very same place."""
    return bool(re.fullmatch(r"confidence [\d.]+", str(note.get("core:comment"))))


class _Extent(NamedTuple):
    start: float
    end: float
    low: float
    high: float

    @classmethod
    def of(cls, note: Note) -> "_Extent":
        keys = ("sample_start", "sample_count", "freq_lower_edge", "freq_upper_edge")
        start, count, low, high = (number(note.get(f"core:{key}")) or 0 for key in keys)
        return cls(start, start + max(1, count), low, high)


class EarlierNotes:
    """Each note is filed under its start, at a scale that fits its length, so a search is short."""

    def __init__(self, notes: Iterable[Note], rate: float) -> None:
        self._rate = rate
        self._filed: dict[int, dict[int, list[tuple[_Extent, Note]]]] = {}
        for note in notes:
            extent = _Extent.of(note)
            scale = 16 ** -(-int(extent.end - extent.start).bit_length() // 4)
            shelves = self._filed.setdefault(scale, defaultdict(list))
            shelves[int(extent.start // scale)].append((extent, note))

    def repeated_by(self, note: Note) -> Note | None:
        new, best, most = _Extent.of(note), None, 0.0
        for scale, shelves in self._filed.items():
            for shelf in range(int(new.start // scale) - 1, int(new.end // scale) + 1):
                for extent, old in shelves.get(shelf, ()):
                    if (likeness := self._likeness(extent, old, new, note)) > most:
                        best, most = old, likeness
        return best

    def _likeness(self, old: _Extent, old_note: Note, new: _Extent, new_note: Note) -> float:
        lengths = sorted((old.end - old.start, new.end - new.start))
        time = min(old.end, new.end) - max(old.start, new.start)
        notes = (old_note, new_note)
        same_label = old_note["core:generator"] == new_note["core:generator"]  # As it was written.
        rivals = all(is_segment(note) and note.get("core:label") != "noise" for note in notes)
        if time < _SHARED * lengths[0] or not (same_label or rivals):
            return 0
        widths = sorted((old.high - old.low, new.high - new.low))
        band = min(old.high, new.high) - max(old.low, new.low)
        if band < -self._rate:  # Only one of the two runs was told the centre frequency.
            band = widths[0]
        # A piece that was cut off may look narrower than the whole, but then keeps its label.
        enough = _SHARED * (widths[0] if same_label else widths[1])
        return time / lengths[1] * (band + 1) / (widths[1] + 1) if band >= enough else 0
