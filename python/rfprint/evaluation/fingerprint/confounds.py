"""Two detectors that see no fingerprint. Whatever they can do proves nothing about a radio."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from .catalogue import Entry

Scores = NDArray[np.float64]


def by_level(training: Sequence[Entry], scored: Sequence[Entry]) -> Scores:
    """Decibels from the device's usual level."""
    usual = np.median([entry.level_db for entry in training])
    return np.abs(np.array([entry.level_db for entry in scored]) - usual)


def by_data(training: Sequence[Entry], scored: Sequence[Entry]) -> Scores:
    """Bits that differ from the device's usual packet. Of other bursts, only length is known."""
    if not training[0].pdu:
        usual = np.median([entry.samples for entry in training])
        return np.abs(np.array([entry.samples for entry in scored]) - usual)
    width = max(len(entry.pdu) for entry in (*training, *scored))

    def bits(entries: Sequence[Entry]) -> NDArray[np.uint8]:
        joined = b"".join(entry.pdu.ljust(width, b"\0") for entry in entries)
        return np.unpackbits(np.frombuffer(joined, np.uint8)).reshape(len(entries), -1)

    return (bits(scored) != (bits(training).mean(axis=0) > 0.5)).sum(axis=1, dtype=float)


CONFOUNDS: dict[str, Callable[[Sequence[Entry], Sequence[Entry]], Scores]] = {
    "data alone": by_data,
    "level alone": by_level,
}
