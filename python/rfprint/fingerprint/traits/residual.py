"""The paper's filter bank and autoencoder, fed with what the hardware fit leaves over.

The residual holds no data and no level, only flaws that the fit has no name for, such as spurs.
"""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...ble.hardware import HardwareFit
from ...core.model_file import Arrays, unprefixed
from ...core.streams import Samples
from ..spectral.banks import Region
from ..spectral.detectors.autoencoder import Autoencoder, Frames
from ..spectral.energies import Framing
from ..spectral.stored_bank import check_bands, unpack_bank

_WORST_BANDS = 4
_SHORTEST, _LONGEST = 196, 1024  # Samples in a residual.
# Below this many standard deviations the residual adds nothing, so it cannot blur the traits.
_TOLERATED = 4.0
_PENALTY_PER_SQUARE = 4.0


@cache
def _dither() -> Samples:
    """White noise with a flat spectrum. The same for every packet, so that scores repeat."""
    chirp = np.pi * np.arange(_LONGEST) ** 2 * 389 / _LONGEST
    return (math.sqrt(2) * np.exp(1j * chirp)).astype(np.complex64)


def fade(residual: Samples, kept: float, noise: Samples) -> Samples:
    """The residual as it would look at `kept` times the SNR. Both inputs have unit variance."""
    return residual * math.sqrt(kept) + noise[: len(residual)] * math.sqrt(1 - kept)


def unlikeness(errors: Frames) -> float:
    """The worst bands' errors. One that persists through the packet adds up; noise does not."""
    worst = np.sort(np.square(errors.sum(axis=0)))[-_WORST_BANDS:]
    return math.sqrt(float(worst.sum()) / (_WORST_BANDS * len(errors)))


class ResidualManifest(Struct, frozen=True):
    framing: Framing
    regions: list[Region]
    noise: Annotated[float, Meta(gt=0)]  # At enrolment.
    typical: float  # Of `unlikeness`, on held-out packets.
    deviation: Annotated[float, Meta(gt=0)]


class ResidualModel:
    """Arrays: the bank, each band's `centre` and `spread`, the detector, the mean `spectrum`."""

    def __init__(self, manifest: ResidualManifest, arrays: Arrays) -> None:
        self.manifest, self.arrays = manifest, arrays
        self._detector = Autoencoder(unprefixed("detector", arrays))
        self._centre, self._spread = arrays["centre"], arrays["spread"]
        check_bands(arrays, self._detector.inputs, manifest.framing)
        if manifest.framing.frame_length > _SHORTEST:
            raise ValueError("the residual's frames are longer than a short packet")

    @property
    def weights(self) -> Frames:
        return unpack_bank(self.arrays, self._detector.inputs, self.manifest.framing.fft_size)

    @cached_property
    def _energies(self) -> Callable[[Samples], Frames]:
        return self.manifest.framing.bank(self.weights)

    def unlikeness(self, residual: Samples) -> float:
        frames = (self._energies(residual) - self._centre) / self._spread
        return unlikeness(frames - self._detector.reconstruct(frames))

    def deviations(self, fit: HardwareFit) -> float:
        residual = fit.residual
        if fit.noise < self.manifest.noise:  # It would show detail that enrolment never saw.
            residual = fade(residual, fit.noise / self.manifest.noise, _dither())
        return (self.unlikeness(residual) - self.manifest.typical) / self.manifest.deviation

    def penalty(self, fit: HardwareFit) -> float:
        """What it adds to the hardware score."""
        return _PENALTY_PER_SQUARE * max(self.deviations(fit) - _TOLERATED, 0.0) ** 2
