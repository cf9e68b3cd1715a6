"""Trains the detector that the settings name."""

from ..models.autoencoder import Frames
from ..models.detectors import Detector
from ..models.settings import SpectralSettings


def train_detector(frames: Frames, held_out: Frames, settings: SpectralSettings) -> Detector:
    from .autoencoder import train_autoencoder  # Loads torch, which takes a second.

    return train_autoencoder(frames, held_out, settings.training)
