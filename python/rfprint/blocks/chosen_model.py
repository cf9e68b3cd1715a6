"""Lets the stages of the paper's chain follow the one Spectral Model in a flowgraph."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ..core.errors import require
from ..fingerprint.spectral.banks import design_bank
from ..fingerprint.spectral.model import SpectralModel


class NoModel:
    """What the stages do by themselves."""

    alpha, frame_length, hop = 0.97, 2048, 819
    threshold, vote_share, rate = 1.0, 0.5, 0.0

    @property
    def weights(self) -> NDArray[np.float32]:
        return design_bank(self.frame_length)


def chosen_model(variables: Mapping[str, object]) -> SpectralModel | NoModel:
    """Companion's defaults call this with `vars()`, which holds the flowgraph's variables both
    while it is edited and in the script that it becomes. So the model's ID does not matter."""
    models = {value: name for name, value in variables.items() if isinstance(value, SpectralModel)}
    require(
        len(models) <= 1,
        f"there are several Spectral Models ({', '.join(models.values())}); "
        "write one's ID in place of rfprint.chosen_model(vars())",
    )
    return next(iter(models), NoModel())
