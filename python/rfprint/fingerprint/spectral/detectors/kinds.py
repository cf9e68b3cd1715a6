"""The one-class detectors that can score a frame."""

from collections.abc import Callable
from typing import Protocol

from ....core.model_file import Arrays
from .autoencoder import Autoencoder, Frames
from .convolutional import ConvolutionalAutoencoder
from .outliers import IsolationForest, LocalOutlierFactor, OneClassSvm


class Detector(Protocol):
    arrays: Arrays  # All that it learned. Its constructor takes these, and checks their shapes.
    inputs: int

    def errors(self, frames: Frames) -> Frames:
        """For each frame, how unlike the device it is."""


DETECTORS: dict[str, Callable[[Arrays], Detector]] = {
    "autoencoder": Autoencoder,
    "cnn-autoencoder": ConvolutionalAutoencoder,
    "one-class-svm": OneClassSvm,
    "isolation-forest": IsolationForest,
    "lof": LocalOutlierFactor,
}
