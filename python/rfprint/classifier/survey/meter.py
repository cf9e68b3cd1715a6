"""The band's power and noise floor by frequency, over any number of tunings, in fixed memory."""

import numpy as np
from numpy.typing import NDArray

from ...core.channels import PASSBAND, Channel
from ...core.spectra import BIN_HZ, frame_length, mean_spectra
from ...core.streams import Samples, Stretch

# A cell is BIN_HZ wide. Its level is counted for each row of about 130 us, in half decibels.
FREQUENCIES = np.arange(2390e6, 2500e6, BIN_HZ)
LEVELS_DB = np.arange(-220, 180, 0.5)
_FRAMES_IN_A_ROW, _ROWS_AT_ONCE = 16, 128
# The receiver's filter lowers the edges of its band, so they count only where nothing else does.
_EDGE_WEIGHT = 1e-3
# The quietest rows are noise. All the rest of the noise lies within this much of them.
_QUIET_SHARE, _NOISE_SPREAD_DB = 0.05, 5.0

Cells = NDArray[np.float64]


class BandMeter:
    """Powers are in units of full scale, for each cell."""

    def __init__(self) -> None:
        self.counts = np.zeros((len(FREQUENCIES), len(LEVELS_DB)))

    def begin(self, stretch: Stretch) -> None:
        size = self._size = frame_length(stretch.rate)
        offsets = FREQUENCIES - (stretch.frequency or 0)
        bins = np.rint(offsets / stretch.rate * size).astype(int) + size // 2
        self._cells = np.flatnonzero((bins >= 0) & (bins < size))
        self._bins, self._scale = bins[self._cells], BIN_HZ * size / stretch.rate
        flat = np.abs(offsets[self._cells]) <= PASSBAND * stretch.rate / 2
        self._weights = np.where(flat, 1, _EDGE_WEIGHT)[:, None]
        self._held: Samples = np.empty(0, np.complex64)
        self._levels: list[NDArray[np.intp]] = []

    def feed(self, samples: Samples) -> None:
        if not len(self._cells):
            return
        row = self._size * _FRAMES_IN_A_ROW
        lacking = -len(self._held) % row
        self._held, samples = np.concatenate([self._held, samples[:lacking]]), samples[lacking:]
        if len(self._held) % row:
            return
        if len(self._held):
            self._measure(self._held[None])
        whole = len(samples) // row * row
        self._held = samples[whole:].copy()
        for first in range(0, whole, _ROWS_AT_ONCE * row):
            self._measure(samples[first : min(whole, first + _ROWS_AT_ONCE * row)].reshape(-1, row))

    def finish(self) -> None:
        """Counts all the whole rows so far."""
        if levels := self._levels:
            places = np.concatenate(levels) + len(LEVELS_DB) * np.arange(len(self._cells))
            counts = np.bincount(places.ravel(), minlength=len(self._cells) * len(LEVELS_DB))
            self.counts[self._cells] += self._weights * counts.reshape(len(self._cells), -1)
            self._levels = []

    def _measure(self, rows: Samples) -> None:
        power = mean_spectra(rows, self._size)[:, self._bins] * self._scale
        steps = (10 * np.log10(np.clip(power, 1e-30, 1e30)) - LEVELS_DB[0]) / np.ptp(LEVELS_DB[:2])
        self._levels.append(np.rint(steps).clip(0, len(LEVELS_DB) - 1).astype(np.intp))
        if sum(map(len, self._levels)) >= 8 * _ROWS_AT_ONCE:
            self.finish()

    def means(self) -> Cells:
        """NaN where nothing was heard."""
        return _mean_power(self.counts)

    def floors(self) -> Cells:
        """The mean of the rows that hold noise alone, however few they are."""
        below = self.counts.cumsum(axis=1)
        quiet = LEVELS_DB[(below >= _QUIET_SHARE * below[:, -1:]).argmax(axis=1)]
        floors = _mean_power(self.counts * (quiet[:, None] + _NOISE_SPREAD_DB >= LEVELS_DB))
        return np.where(quiet > LEVELS_DB[0], floors, np.nan)  # A squelch's zeros hide the floor.


def _mean_power(counts: Cells) -> Cells:
    with np.errstate(invalid="ignore"):
        return counts @ 10 ** (LEVELS_DB / 10) / counts.sum(axis=1)


def heard_cells(cells: Cells, channel: Channel) -> Cells:
    offsets = FREQUENCIES - channel.frequency
    inside = cells[(-channel.width / 2 <= offsets) & (offsets < channel.width / 2)]
    return inside[np.isfinite(inside)]
