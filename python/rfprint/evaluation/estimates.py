"""What a run will cost, roughly. The figures are from one 2.4 GHz x86-64 core."""

from typing import NamedTuple

from ..fingerprint.settings import Training
from ..fingerprint.spectral.detectors.training import MOST_COMPARED_FRAMES, MOST_COMPARED_VALUES

# Seconds for each update: a fixed part, and a part for each value of the batch.
_UPDATE = {"autoencoder": (2.2e-3, 1e-8), "cnn-autoencoder": (1.2e-3, 3e-8)}
_STEPS_TAKEN = 0.9  # Of those allowed, before early stopping.


class Estimate(NamedTuple):
    waiting: int
    jobs: int
    seconds: float  # Of one core, for the jobs that are waiting.
    bytes: float


def fit_seconds(detector: str, bands: int, learned: int, scored: int, training: Training) -> float:
    """To learn from `learned` frames, and then score `scored` of them."""
    if detector in _UPDATE:
        batch = min(training.batch, learned)
        steps = float(training.epochs * (learned // batch))
        if training.stop_early:
            steps = min(steps, _STEPS_TAKEN * training.steps)
        fixed, each = _UPDATE[detector]
        return steps * (fixed + each * batch * bands) + each * bands * scored
    if detector == "isolation-forest":
        return 0.12 + 3e-6 * scored
    known = min(learned, MOST_COMPARED_FRAMES, MOST_COMPARED_VALUES // bands)
    return known * (known + scored) * (1e-8 + 3e-11 * bands) * (1 if detector == "lof" else 0.3)
