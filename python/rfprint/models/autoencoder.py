"""Runs a trained autoencoder. Batch normalisation was folded into the weights."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .container import Arrays

Frames = NDArray[np.float32]


class Autoencoder:
    """`parameters` holds each layer's (inputs, outputs) weights, then its biases."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = {name: arrays[name] for name in ("widths", "parameters")}
        widths = arrays["widths"].tolist()
        if widths[0] != widths[-1] or arrays["parameters"].shape != (
            sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths)),
        ):
            raise ValueError("the autoencoder's weights do not fit its layers")
        self.inputs: int = widths[0]
        self.reconstruct = _kernels.DenseNetwork(widths, arrays["parameters"])

    def errors(self, frames: Frames) -> Frames:
        """Each frame's mean squared reconstruction error."""
        return np.square(self.reconstruct(frames) - frames).mean(axis=1)
