"""The filter bank on plain arrays."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import ArrayLike, NDArray

from ..._kernels import FilterBank

MAX_FFT_SIZE = 1 << 16  # In a stored model.


def band_energies(
    iq: ArrayLike, weights: ArrayLike, frame_length: int = 2048, hop: int = 819, alpha: float = 0.97
) -> NDArray[np.float32]:
    """The energy under each filter in each whole frame, as float32 `(frames, filters)`.

    Pre-emphasis with x[-1] = 0, a symmetric Hamming window, an FFT zero-padded to
    `weights.shape[1]`, the unscaled magnitude, then `weights`, whose columns run from -rate/2 up.
    Weights with no rows give the magnitudes themselves.
    """
    return FilterBank(weights, frame_length, hop, alpha)(iq)


class Framing(Struct, frozen=True):
    frame_length: Annotated[int, Meta(ge=1, le=MAX_FFT_SIZE)]
    hop: Annotated[int, Meta(ge=1, le=2**30)]
    fft_size: Annotated[int, Meta(ge=1, le=MAX_FFT_SIZE)]
    alpha: Annotated[float, Meta(ge=0, le=1)]

    def bank(
        self, weights: ArrayLike, light_use: bool = False
    ) -> Callable[[ArrayLike], NDArray[np.float32]]:
        """`band_energies`, prepared once for many bursts."""
        return FilterBank(weights, self.frame_length, self.hop, self.alpha, light_use)

    def spectra(self, iq: ArrayLike) -> NDArray[np.float32]:
        """Each frame's magnitude spectrum: what the filters are applied to."""
        return _unfiltered(self)(iq)


@lru_cache(maxsize=8)
def _unfiltered(framing: Framing) -> Callable[[ArrayLike], NDArray[np.float32]]:
    return framing.bank(np.empty((0, framing.fft_size)))
