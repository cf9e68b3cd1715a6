"""Designs filter banks: a chosen scale in emphasized regions, and linear filters elsewhere."""

from itertools import pairwise
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ...core.errors import require

Scale = Literal["inverse-mel", "mel", "gammatone", "linear"]
Coverage = Literal["whole-band", "regions"]
Region = tuple[int, int]  # Bins [first, end), counted from -rate/2.

EMPHASIZED_SHARE = 0.75
GENERAL_GAIN = 0.5
# The scales come from hearing, so each region is stretched over this audio band.
_AUDIO_HZ = 8000.0
_KNEE_HZ = {"mel": 700.0, "inverse-mel": 700.0, "gammatone": 228.8}


def design_bank(
    fft_size: int,
    filters: int = 64,
    scale: Scale = "inverse-mel",
    regions: list[Region] | None = None,
    coverage: Coverage = "whole-band",
) -> NDArray[np.float32]:
    """Weights for `band_energies`. With no regions, `scale` covers the whole band.

    With `coverage="regions"`, every filter lies inside them and the rest of the band is unseen.
    Regions share their filters by width and get one each at least, so the count is approximate.
    """
    require(scale in get_args(Scale), f"scale must be one of {', '.join(get_args(Scale))}")
    require(coverage in get_args(Coverage), "coverage must be whole-band or regions")
    require(1 <= filters <= fft_size, f"filters must lie between 1 and the FFT size, {fft_size}")
    emphasized = sorted(regions or [(0, fft_size)])
    edges = [0, *(edge for region in emphasized for edge in region), fft_size]
    require(
        edges == sorted(edges) and all(first < end for first, end in emphasized),
        f"regions must lie apart from each other, within bins 0 to {fft_size}",
    )
    covered = sum(end - first for first, end in emphasized)
    share = 1 if coverage == "regions" else max(EMPHASIZED_SHARE, covered / fft_size)
    rows = []
    for index, (first, end) in enumerate(pairwise(edges)):
        is_emphasized = index % 2 == 1
        if first == end or (coverage == "regions" and not is_emphasized):
            continue
        density = share / covered if is_emphasized else (1 - share) / (fft_size - covered)
        count = min(end - first, max(1, round(filters * density * (end - first))))
        shapes = _filters(end - first, count, scale if is_emphasized else "linear")
        gain = 1 if is_emphasized else GENERAL_GAIN
        rows.append(np.pad(gain * shapes, ((0, 0), (first, fft_size - end))))
    return np.concatenate(rows).astype(np.float32)


def _filters(bins: int, count: int, scale: Scale) -> NDArray[np.float64]:
    points = np.linspace(0, 1, count + 2)
    if scale != "linear":
        stretch = _AUDIO_HZ / _KNEE_HZ[scale]
        points = np.expm1(points * np.log1p(stretch)) / stretch
    if scale == "inverse-mel":
        points = 1 - points[::-1]
    points = points.reshape(-1, 1) * (bins + 1.0) - 1.0
    distance = np.arange(bins) - points[1:-1]
    # No side is narrower than a bin, or a filter could fall between two.
    below, above = (
        np.maximum(points[1:-1] - points[:-2], 1),
        np.maximum(points[2:] - points[1:-1], 1),
    )
    if scale == "gammatone":  # The magnitude of a fourth-order one, cut off at -40 dB.
        shapes = (1 + (distance / ((below + above) / 2)) ** 2) ** -2
        return np.where(shapes > 0.01, shapes, 0)
    return np.maximum(0, 1 - np.where(distance < 0, -distance / below, distance / above))
