"""Trains the 1D convolutional autoencoder."""

import numpy as np
import torch
from torch import nn

from ....core.model_file import Arrays
from ...settings import Training
from .autoencoder import Frames
from .autoencoder_training import fit_network
from .convolutional import LAYERS, TOTAL_STRIDE, ConvolutionalAutoencoder


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv1d(layer.inputs, layer.outputs, layer.kernel, layer.stride, layer.padding)
            for layer in LAYERS
        )

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        count, bands = frames.shape
        values = nn.functional.pad(frames, (0, -bands % TOTAL_STRIDE))[:, :, None]
        for layer, convolve in zip(LAYERS, self.convolutions, strict=True):
            values = convolve(values.mT).mT.reshape(count, -1, layer.outputs // layer.widening)
            if layer is not LAYERS[-1]:
                values = nn.functional.elu(values)
        return values[:, :bands, 0]

    def stored(self, bands: int) -> ConvolutionalAutoencoder:
        arrays: Arrays = {"inputs": np.array([bands], np.int32)}
        state = self.convolutions.state_dict()
        for index in range(len(LAYERS)):
            arrays[f"weights{index}"] = state[f"{index}.weight"].numpy()
            arrays[f"biases{index}"] = state[f"{index}.bias"].numpy()
        return ConvolutionalAutoencoder(arrays)


def train_convolutional(
    frames: Frames, held_out: Frames, training: Training
) -> ConvolutionalAutoencoder:
    with torch.random.fork_rng([]):
        torch.manual_seed(training.seed)
        network = Network()
        fit_network(network, frames, held_out, training)
    return network.stored(frames.shape[1])
