"""A filter bank in a model file: only the weights that are not zero, which are few."""

import numpy as np
from numpy.typing import NDArray

from ...core.model_file import Arrays
from .energies import Framing

MAX_WEIGHTS = 1 << 27


def pack_bank(weights: NDArray[np.float32]) -> Arrays:
    positions = np.flatnonzero(weights)
    return {"bank_positions": positions.astype(np.int32), "bank_weights": weights.flat[positions]}


def unpack_bank(arrays: Arrays, filters: int, fft_size: int) -> NDArray[np.float32]:
    weights = np.zeros((filters, fft_size), np.float32)
    weights.flat[arrays["bank_positions"]] = arrays["bank_weights"]
    return weights


def check_bands(arrays: Arrays, bands: int, framing: Framing) -> None:
    """The bank, each band's `centre` and `spread`, and the mean `spectrum` must fit together."""
    positions = arrays["bank_positions"]
    if not (
        arrays["centre"].shape == arrays["spread"].shape == (bands,)
        and arrays["spread"].min() > 0
        and framing.frame_length <= framing.fft_size
        and arrays["spectrum"].shape == (framing.fft_size,)
        and positions.dtype == np.int32
        and positions.shape == arrays["bank_weights"].shape
        and (not positions.size or bands * framing.fft_size <= MAX_WEIGHTS)
        and ((positions >= 0) & (positions < bands * framing.fft_size)).all()
    ):
        raise ValueError("the filter bank does not fit its detector")
