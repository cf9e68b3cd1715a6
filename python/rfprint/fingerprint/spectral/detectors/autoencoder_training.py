"""Trains the paper's autoencoder: 13 linear layers, each with batch normalisation."""

import copy
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from ...settings import Training
from .autoencoder import Autoencoder, Frames

HIDDEN = (64, 48, 32, 16, 8, 4, 2, 8, 16, 32, 48, 64)
_STEPS_PER_CHECK, _PATIENCE, _LEAST_GAIN = 25, 3, 0.01


def train_autoencoder(frames: Frames, held_out: Frames, training: Training) -> Autoencoder:
    widths = (frames.shape[1], *HIDDEN, frames.shape[1])
    with torch.random.fork_rng([]):
        torch.manual_seed(training.seed)
        layers: list[Any] = []
        for inputs, outputs in pairwise(widths):
            # A bias before batch normalisation would be subtracted again.
            layers += [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ELU()]
        network = nn.Sequential(*layers[:-1])
        nn.init.constant_(layers[-2].weight, 0.1)  # Start near the mean frame, not from noise.
        fit_network(network, frames, held_out, training)
    parameters = []
    for linear, norm in zip(layers[::3], layers[1::3], strict=True):
        fused = nn.utils.fuse_linear_bn_eval(linear, norm)
        parameters += [fused.weight.T.flatten(), fused.bias]
    flat = torch.cat(parameters).detach().numpy()
    return Autoencoder({"widths": np.array(widths, np.int32), "parameters": flat})


def training_device(gpu: bool) -> str:
    return "cuda" if gpu and torch.cuda.is_available() else "cpu"


def fit_network(network: nn.Module, frames: Frames, held_out: Frames, training: Training) -> None:
    """Teaches a network to reconstruct its input, and leaves it on the CPU in evaluation mode."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # The layers are too small to share.
    device = training_device(training.gpu)
    try:
        own, held = (torch.from_numpy(group).to(device) for group in (frames, held_out))
        _descend(network.to(device), own, held, training)
    finally:
        torch.set_num_threads(threads)
    network.cpu().eval()


def _descend(
    network: nn.Module, frames: torch.Tensor, held_out: torch.Tensor, training: Training
) -> None:
    optimizer = torch.optim.Adam(network.parameters(), training.learning_rate, fused=True)
    weights = [parameter for parameter in network.parameters() if parameter.ndim > 1]
    # Per weight: on their plain sum, the paper's 0.01 would swamp the reconstruction error.
    penalty = training.elastic_net / sum(weight.numel() for weight in weights)
    batch = min(training.batch, len(frames))
    batches = (
        chosen
        for _ in range(training.epochs)
        for chosen in torch.randperm(len(frames)).split(batch)[: len(frames) // batch]
    )
    best_error, best_state, stalled = float("inf"), None, 0
    for step, chosen in enumerate(batches, 1):
        optimizer.zero_grad()
        sample = frames[chosen]
        flat = torch.cat([weight.flatten() for weight in weights])
        loss = nn.functional.mse_loss(network(sample), sample)
        (loss + penalty * (flat.abs().sum() + flat.square().sum())).backward()
        optimizer.step()
        if training.stop_early and step % _STEPS_PER_CHECK == 0:
            with torch.no_grad():
                error = float(nn.functional.mse_loss(network.eval()(held_out), held_out))
            network.train()
            stalled = 0 if error < best_error * (1 - _LEAST_GAIN) else stalled + 1
            if error < best_error:
                best_error, best_state = error, copy.deepcopy(network.state_dict())
            if stalled >= _PATIENCE or step >= training.steps:
                break
    if best_state is not None:
        network.load_state_dict(best_state)
