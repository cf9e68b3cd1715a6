"""The filter bank on ready-made frames, as a block."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._kernels import FilterBank
from .runtime.itemwise import ItemwiseBlock


class emphasized_filter_bank(ItemwiseBlock):
    """A frame in; Hamming window, FFT, magnitude and `weights`; its band energies out."""

    def __init__(self, weights: ArrayLike, frame_length: int = 2048) -> None:
        self._bank = FilterBank(weights, frame_length, frame_length, 0)
        bands = np.shape(weights)[0] or np.shape(weights)[1]
        frames, energies = (np.complex64, (frame_length,)), (np.float32, (bands,))
        super().__init__("emphasized_filter_bank", frames, energies)

    def convert(self, items: Any) -> Any:
        return self._bank(items.ravel())
