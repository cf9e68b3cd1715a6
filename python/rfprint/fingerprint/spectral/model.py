"""The paper's fingerprint: a device's own filter bank, and a detector on its band energies."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from ...core.model_file import Arrays, unprefixed
from ...core.streams import Samples
from ..settings import SpectralSettings
from .banks import Region
from .detectors.autoencoder import Frames
from .detectors.kinds import DETECTORS
from .energies import Framing
from .level import levelled
from .stored_bank import check_bands, unpack_bank
from .thresholds import burst_score

_FRAMES_AT_ONCE = 512  # Some detectors hold thousands of values for each frame.


def features_of(energies: Frames, settings: SpectralSettings, arrays: Arrays) -> Frames:
    """What a detector sees of each frame. No frame depends on another, so blocks can stream."""
    if settings.level == "ignored":
        energies = np.maximum(levelled(energies), arrays["floor"])
    if settings.compression == "none":
        return energies
    logs = np.log(np.maximum(energies, np.float32(1e-30)))
    if settings.compression == "log":
        return logs
    from scipy.fft import dct

    return dct(logs, norm="ortho")


class SpectralManifest(Struct, frozen=True):
    rate: float
    framing: Framing
    settings: SpectralSettings  # As used, after any fallback.
    regions: list[Region]
    threshold: float
    vote_share: Annotated[float, Meta(ge=0, le=1)]
    packets: int


class SpectralModel:
    """Arrays: the bank, each band's `centre`, `spread` and (where level is ignored) `floor`, the
    detector, and for plots the mean `spectrum` and the held-out bursts' `scores`."""

    def __init__(self, manifest: SpectralManifest, arrays: Arrays) -> None:
        self.manifest, self.arrays = manifest, arrays
        self.detector = DETECTORS[manifest.settings.detector](unprefixed("detector", arrays))
        # What each stage of the chain is set to.
        framing, self.rate = manifest.framing, manifest.rate
        self.alpha, self.frame_length, self.hop = framing.alpha, framing.frame_length, framing.hop
        self.threshold, self.vote_share = manifest.threshold, manifest.vote_share
        self._centre, self._spread = arrays["centre"], arrays["spread"]
        check_bands(arrays, self.detector.inputs, manifest.framing)
        raw = manifest.settings.emphasis == "raw"
        if (
            arrays["scores"].ndim != 1
            or (
                manifest.settings.level == "ignored" and arrays["floor"].shape != self._centre.shape
            )
            or raw == bool(arrays["bank_positions"].size)
            or (raw and self.detector.inputs != manifest.framing.fft_size)
        ):
            raise ValueError("the filter bank does not fit its settings")

    @property
    def weights(self) -> NDArray[np.float32]:
        """For `band_energies`. A model of the raw spectrum has no rows."""
        filters = 0 if self.manifest.settings.emphasis == "raw" else self.detector.inputs
        return unpack_bank(self.arrays, filters, self.manifest.framing.fft_size)

    @cached_property
    def energies(self) -> Callable[[Samples], Frames]:
        return self.manifest.framing.bank(self.weights)

    def frame_errors(self, energies: Frames) -> Frames:
        errors = np.empty(len(energies), np.float32)
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            for first in range(0, len(energies), _FRAMES_AT_ONCE):
                piece = slice(first, first + _FRAMES_AT_ONCE)
                features = features_of(energies[piece], self.manifest.settings, self.arrays)
                errors[piece] = self.detector.errors((features - self._centre) / self._spread)
                errors[piece][np.isnan(features).any(axis=1)] = np.nan  # A tree would not notice.
        return np.nan_to_num(errors, nan=float(np.finfo(np.float32).max))

    def score(self, samples: Samples) -> float | None:
        """None where the burst is shorter than a frame."""
        energies = self.energies(samples)
        if not len(energies):
            return None
        return burst_score(self.frame_errors(energies), self.vote_share)
