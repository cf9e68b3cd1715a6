"""Short power spectra, for measuring and drawing a band."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .streams import Samples

BIN_HZ = 125e3


def frame_length(rate: float) -> int:
    """Even, and gives bins of about BIN_HZ."""
    return 2 * round(rate / BIN_HZ / 2)


@lru_cache(maxsize=8)
def _window(size: int) -> NDArray[np.float32]:
    """Its alternating signs put -rate/2 first."""
    shape = np.blackman(size + 1)[:-1] * (-1) ** np.arange(size)
    return (shape / np.sqrt(size * np.square(shape).sum())).astype(np.float32)


def power_spectra(samples: Samples, size: int) -> NDArray[np.float32]:
    """A row for each whole frame of an even `size`, from -rate/2 up. It sums to the mean power."""
    import scipy.fft

    frames = samples[: len(samples) // size * size].reshape(-1, size)
    return np.square(np.abs(scipy.fft.fft(frames * _window(size), overwrite_x=True)))


def mean_spectra(rows: Samples, size: int) -> NDArray[np.float32]:
    """For each row of samples, the mean of its `power_spectra` without the receiver's DC.

    All zeros where a row is shorter than a frame.
    """
    return _kernels.mean_spectra(rows, _window(size))
