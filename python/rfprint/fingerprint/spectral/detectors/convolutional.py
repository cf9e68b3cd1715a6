"""Runs a trained 1D convolutional autoencoder over the bands of each frame."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....core.model_file import Arrays, checked_array
from .autoencoder import Frames


class Layer(NamedTuple):
    """Each position's `outputs` channels are then laid out over `widening` positions."""

    inputs: int
    outputs: int
    kernel: int
    stride: int = 1
    widening: int = 1

    @property
    def padding(self) -> int:
        return (self.kernel - self.stride) // 2


# Stored models depend on these. The code holds one value for every eight bands.
LAYERS = (
    Layer(1, 8, kernel=8, stride=4),
    Layer(8, 16, kernel=8, stride=4),
    Layer(16, 2, kernel=1),
    Layer(2, 32, kernel=3, widening=4),
    Layer(8, 4, kernel=3, widening=4),
)
TOTAL_STRIDE = 16


class ConvolutionalAutoencoder:
    """`weights<n>` is (outputs, inputs, kernel). ELU follows every layer but the last."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.inputs = int(checked_array(arrays, "inputs", np.int32, 1)[0])
        self._layers = []
        for index, layer in enumerate(LAYERS):
            shape = (layer.outputs, layer.inputs, layer.kernel)
            weights = checked_array(arrays, f"weights{index}", np.float32, *shape)
            biases = checked_array(arrays, f"biases{index}", np.float32, layer.outputs)
            self._layers.append((layer, weights.reshape(layer.outputs, -1).T.copy(), biases))

    def reconstruct(self, frames: Frames) -> Frames:
        values = np.pad(frames, ((0, 0), (0, -self.inputs % TOTAL_STRIDE)))[:, :, None]
        for layer, weights, biases in self._layers:
            padded = np.pad(values, ((0, 0), (layer.padding,) * 2, (0, 0)))
            windows = sliding_window_view(padded, layer.kernel, axis=1)[:, :: layer.stride]
            values = windows.reshape(-1, len(weights)) @ weights + biases
            values = values.reshape(
                len(frames), windows.shape[1] * layer.widening, layer.outputs // layer.widening
            )
            if layer is not LAYERS[-1]:
                values = np.maximum(values, np.exp(np.minimum(values, 0)) - 1)
        return values[:, : self.inputs, 0]

    def errors(self, frames: Frames) -> Frames:
        return np.square(self.reconstruct(frames) - frames).mean(axis=1)
