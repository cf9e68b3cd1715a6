"""The one-class detectors that can score a frame."""

from collections.abc import Callable
from typing import Protocol

from .autoencoder import Autoencoder, Frames
from .container import Arrays


class Detector(Protocol):
    arrays: Arrays  # All that it learned. Its constructor takes these, and checks their shapes.
    inputs: int

    def errors(self, frames: Frames) -> Frames:
        """For each frame, how unlike the device it is."""


DETECTORS: dict[str, Callable[[Arrays], Detector]] = {"autoencoder": Autoencoder}
