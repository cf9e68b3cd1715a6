"""What the traits leave: spurs and phase noise in the paper's bank, and the edges' shape.

A transmitter's synthesiser disturbs only its phase, while noise and other signals disturb the
amplitude as much. So each band of phase error is measured against the amplitude's, and neither
level nor interference shows.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _kernels
from ...ble.hardware import HardwareFit
from ..spectral.banks import design_bank
from ..spectral.energies import Framing
from .model import FULL_FREEDOM, chi_square_limit, threshold

Values = NDArray[Any]
BANDS, SHAPE_POINTS = 48, 2 * _kernels.EDGE_SHAPE_POINTS
# No pre-emphasis: the fit has already made an ideal radio's residual white.
FRAMING = Framing(frame_length=192, hop=96, fft_size=256, alpha=0.0)
_NEIGHBOURS = 4  # Bands to each side that share in measuring the noise.
_BAND_SPREAD = 0.40  # Of a band's logarithm, in one frame of noise.
_EXCESS_MARGIN, _LEAST_EXCESS = 2.0, 1e-3  # For another receiver's own synthesiser.
_SHAPE_TOLERANCE = 0.045  # For another receiver's filter.
_SHARE_OF_FALSE_REJECTS = 0.02  # So little that fusing costs the traits nothing.


@cache
def bank_weights() -> Values:
    """Linear filters from 0 Hz up, since each residual is real. White noise gives its own sd."""
    weights = design_bank(FRAMING.fft_size // 2, BANDS, "linear")
    gain = math.sqrt(np.pi / 4 * np.square(np.hamming(FRAMING.frame_length)).sum())
    weights /= gain * weights.sum(axis=1, keepdims=True)
    return np.pad(weights, ((0, 0), (FRAMING.fft_size // 2, 0)))


@cache
def _tools() -> tuple[Callable[[Values], Values], Values]:
    near = np.abs(np.arange(BANDS) - np.arange(BANDS)[:, None]) <= _NEIGHBOURS
    return FRAMING.bank(bank_weights(), light_use=True), (near / near.sum(axis=0)).astype(
        np.float32
    )


class Bands(NamedTuple):
    """Each is summed over the frames."""

    amplitude: Values
    phase: Values
    frames: int


def bands_of(fit: HardwareFit) -> Bands | None:
    rows = len(fit.residual) // 2
    if rows < FRAMING.frame_length:
        return None
    bank = _tools()[0]
    amplitude, phase = bank(fit.residual[:rows]), bank(fit.residual[rows:])
    return Bands(np.add.reduce(amplitude), np.add.reduce(phase), len(phase))


@cache
def _scales(false_reject: float) -> tuple[float, list[float]]:
    """What brings the worst band, and the chi-square of n points of shape, to the traits' scale."""
    rate, limit = false_reject * _SHARE_OF_FALSE_REJECTS, threshold(false_reject)
    shapes = [limit / chi_square_limit(rate, n or FULL_FREEDOM) for n in range(SHAPE_POINTS + 1)]
    return limit / chi_square_limit(2 * rate / BANDS, 1), shapes


class ResidualModel(NamedTuple):
    excess: Values  # In each band: the phase error's power beyond the amplitude's.
    shapes: Values
    shape_variances: Values  # Beyond a packet's own noise. Huge where an edge was never seen.

    def band_deviations(self, bands: Bands) -> Values:
        noise = np.maximum(bands.amplitude @ _tools()[1], bands.amplitude)
        allowed = (_EXCESS_MARGIN * self.excess + _LEAST_EXCESS) * bands.frames**2
        logs = np.log(bands.phase**2 / (noise * noise + allowed) + 1e-9)
        return logs * (0.5 * math.sqrt(bands.frames) / _BAND_SPREAD)

    def scores(self, fit: HardwareFit, false_reject: float) -> tuple[float, float]:
        """Of the spectrum and of the edges' shape."""
        band_scale, shape_scales = _scales(false_reject)
        bands = bands_of(fit)
        worst = max(0.0, self.band_deviations(bands).max().item()) if bands else 0.0
        squares = (fit.edge_shapes - self.shapes) ** 2 / (self.shape_variances + fit.noise / 2)
        measured = [square for square in squares.tolist() if square == square]
        return band_scale * worst * worst, shape_scales[len(measured)] * sum(measured)


def learn_residual(fits: Sequence[HardwareFit]) -> ResidualModel:
    excess = np.zeros(BANDS)
    if heard := [bands for bands in map(bands_of, fits) if bands]:
        powers = [(b.phase**2 - b.amplitude**2) / b.frames**2 for b in heard]
        excess = np.maximum(np.mean(powers, axis=0) + np.std(powers, axis=0) / len(heard) ** 0.5, 0)
    shapes = np.ma.masked_invalid([fit.edge_shapes for fit in fits])
    count = shapes.count(axis=0)
    scatter = np.ma.maximum(shapes.var(axis=0, ddof=1) - np.mean([f.noise for f in fits]) / 2, 0)
    # As in Student's t: a variance from few packets may well be too small.
    variances = scatter * (count + 1) / np.maximum(count - 3, 1) + shapes.var(axis=0) / count
    return ResidualModel(
        excess.astype(np.float32),
        shapes.mean(axis=0).filled(0).astype(np.float32),
        (variances + _SHAPE_TOLERANCE**2).filled(1e6).astype(np.float32),
    )
