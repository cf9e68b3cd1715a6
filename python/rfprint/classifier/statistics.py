"""The paper's 14 statistics of a window, and the features that the bundled model adds."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._kernels import describe_windows
from ..core.errors import InputError, require
from ..core.streams import Samples

WINDOW = 1250
WINDOW_RATE = 4e6
MAX_WINDOW = 16384
Rows = NDArray[np.float32]

STATISTICS = (
    "pdf_occupied_bins",
    "pdf_centre_area",
    "pdf_left_area",
    "activity",
    "absolute_mean",
    "rms",
    "mobility",
    "complexity",
    "shannon_entropy",
    "approximate_entropy",
    "fft_points",
    "zero_crossings",
    "bandwidth",
    "pdf_centre_bin",
)
_SCALES = ("1us", "4us", "16us")
_SYMBOL_RATES = ("1000k", "1375k", "2000k")
MODULATION_FEATURES = (
    "envelope_variance",
    "envelope_mean",
    *(f"envelope_echo_{lag}" for lag in (1, 2, 4)),
    *(f"envelope_line_{rate}" for rate in _SYMBOL_RATES),
    "envelope_top_line",
    "envelope_top_line_mhz",
    *(f"envelope_swing_{scale}" for scale in _SCALES),
    "spectrum_peak",
    "spectrum_spread",
    "spectrum_flatness",
    *(f"echo_{lag}" for lag in (1, 2, 3, 4, 6, 8, 13, 16, 32)),
    "prefix_echo",
    "prefix_significance",
    "far_echo_last",
    "far_echo_peak",
    "far_echo_mean",
    "prefix_line_250k",
    "prefix_line_278k",
    *(f"delay_line_{rate}" for rate in _SYMBOL_RATES),
    "square_line",
    "square_pair_1000k",
    "square_pair_2000k",
    "frequency_deviation",
    "frequency_mean_size",
    "frequency_skew",
    "frequency_kurtosis",
    "frequency_trend",
    *(f"frequency_echo_{lag}" for lag in (1, 2, 3, 4, 6, 8, 12, 16)),
    "frequency_echo_16us",
    "frequency_line_1000k",
    "frequency_top_line",
    "frequency_top_line_mhz",
    *(f"frequency_swing_{scale}" for scale in _SCALES),
    "log_length",
)


class FeatureSet(NamedTuple):
    """How a segment becomes rows. A model file names its set, so a set never changes."""

    name: str
    features: tuple[str, ...]
    most_windows: int  # For each segment.
    isolate: bool  # Filter to the segment's band, remove steady tones, and shorten to fit.

    def describe(self, samples: Samples, lengths: ArrayLike) -> Rows:
        """A row for each of the windows that lie end to end in `samples`."""
        return describe_windows(samples, lengths, self.features != STATISTICS)


Preset = Literal["extended", "paper"]
FEATURE_SETS = {
    "extended": FeatureSet("extended", STATISTICS + MODULATION_FEATURES, 4, True),
    "paper": FeatureSet("paper", STATISTICS, 16, False),
}


def feature_set(name: str) -> FeatureSet:
    if name not in FEATURE_SETS:
        raise InputError(f"{name!r} is not a preset; use extended or paper")
    return FEATURE_SETS[name]


def window_statistics(windows: ArrayLike) -> Rows:
    """The 14 statistics of each row of complex samples, in the order of `STATISTICS`."""
    rows = np.asarray(windows, np.complex64)
    require(rows.ndim == 2, f"windows must have 2 dimensions, not {rows.ndim}")
    count, length = rows.shape
    require(4 <= length <= MAX_WINDOW, f"a window must hold 4 to 16,384 samples, not {length:,}")
    return FEATURE_SETS["paper"].describe(rows, np.full(count, length))
