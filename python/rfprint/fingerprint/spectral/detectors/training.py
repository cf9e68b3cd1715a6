"""Trains the detector that the settings name."""

import numpy as np

from ...settings import SpectralSettings
from .autoencoder import Frames
from .kinds import Detector

NETWORKS = ("autoencoder", "cnn-autoencoder")
# The SVM and LOF compare every pair of frames, and LOF stores them all.
MOST_COMPARED_FRAMES = 2000
MOST_COMPARED_VALUES = 1 << 21


def subsample(frames: Frames, most: int, seed: int) -> Frames:
    if len(frames) <= most:
        return frames
    return frames[np.sort(np.random.default_rng(seed).choice(len(frames), most, replace=False))]


def train_detector(frames: Frames, held_out: Frames, settings: SpectralSettings) -> Detector:
    """Each library takes a second to load, so only the one that is needed is imported."""
    training, most = settings.training, MOST_COMPARED_VALUES // frames.shape[1]
    held_out = subsample(held_out, most, training.seed)
    if settings.detector == "autoencoder":
        from .autoencoder_training import train_autoencoder

        return train_autoencoder(frames, held_out, training)
    if settings.detector == "cnn-autoencoder":
        from .convolutional_training import train_convolutional

        return train_convolutional(frames, held_out, training)
    from . import outliers_training

    if settings.detector == "isolation-forest":
        return outliers_training.train_isolation_forest(frames, training.seed)
    frames = subsample(frames, min(most, MOST_COMPARED_FRAMES), training.seed)
    if settings.detector == "one-class-svm":
        return outliers_training.train_one_class_svm(frames)
    return outliers_training.train_lof(frames)
