"""Chooses the regions of the spectrum that deserve finer filters."""

import numpy as np
from numpy.typing import NDArray

from .banks import Region

Spectrum = NDArray[np.floating]


def window_variance_regions(spectrum: Spectrum, window: int) -> list[Region]:
    """Where a device's own mean spectrum varies more than it does on average."""
    return _above_average(
        [part.var() for part in _windows(spectrum, window)], window, len(spectrum)
    )


def mean_difference_regions(spectrum: Spectrum, others: Spectrum, window: int) -> list[Region]:
    """Where a device's mean spectrum differs most from those of other devices, one to a row."""
    difference = np.abs(others - spectrum).mean(axis=0)
    means = [part.mean() for part in _windows(difference, window)]
    return _above_average(means, window, len(spectrum))


def _windows(spectrum: Spectrum, window: int) -> list[Spectrum]:
    return [spectrum[first : first + window] for first in range(0, len(spectrum), window)]


def _above_average(values: list[float], window: int, bins: int) -> list[Region]:
    chosen = np.asarray(values) > np.mean(values)
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)) * window
    return [(int(first), min(int(end), bins)) for first, end in edges.reshape(-1, 2)]
