"""The filter bank on plain arrays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._kernels import FilterBank


def band_energies(
    iq: ArrayLike, weights: ArrayLike, frame_length: int = 2048, hop: int = 819, alpha: float = 0.97
) -> NDArray[np.float32]:
    """The energy under each filter in each whole frame, as float32 `(frames, filters)`.

    Pre-emphasis with x[-1] = 0, a symmetric Hamming window, an FFT zero-padded to
    `weights.shape[1]`, the unscaled magnitude, then `weights`, whose columns run from -rate/2 up.
    """
    return FilterBank(weights, frame_length, hop, alpha)(iq)
