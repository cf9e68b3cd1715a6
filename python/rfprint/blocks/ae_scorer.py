"""A device's detector as a block."""

from pathlib import Path
from typing import Any

import numpy as np

from ..fingerprint.devices.device_file import spectral_model
from ..fingerprint.spectral.model import SpectralModel
from .runtime.itemwise import ItemwiseBlock


class ae_scorer(ItemwiseBlock):
    """A frame's band energies in; its error out. `device` was enrolled with the spectral method."""

    def __init__(self, device: str | Path | SpectralModel, channel: int | None = None) -> None:
        self.model = (
            device if isinstance(device, SpectralModel) else spectral_model(device, channel)
        )
        super().__init__("ae_scorer", (np.float32, (self.model.detector.inputs,)), np.float32)

    def convert(self, items: Any) -> Any:
        return self.model.frame_errors(items)
