"""What the hardware fit measures of a transmitter in one packet."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from ..core.streams import Record, Samples


class Trait(NamedTuple):
    key: str
    words: str
    shown_as: str  # A format for the value times `scale`.
    scale: float = 1.0

    def show(self, value: float) -> str:
        return self.shown_as.format(value * self.scale)


# In the kernel's order.
TRAITS = (
    Trait("carrier_hz", "carrier", "{:.1f} kHz", 1e-3),
    Trait("settling_hz", "start-up frequency pull", "{:.1f} kHz", 1e-3),
    Trait("settling_tail_hz", "late frequency pull", "{:.1f} kHz", 1e-3),
    Trait("modulation_index", "modulation index", "{:.3f}"),
    Trait("gaussian_bt", "Gaussian BT", "{:.3f}"),
    Trait("iq_gain_db", "I/Q gain imbalance", "{:.2f} dB"),
    Trait("iq_phase_deg", "I/Q phase imbalance", "{:.1f} degrees"),
    Trait("leakage_i", "carrier leakage in I", "{:.1f}%", 100),
    Trait("leakage_q", "carrier leakage in Q", "{:.1f}%", 100),
    Trait("ramp_us", "power ramp", "{:.2f} us"),
)
CARRIER = 0
RESIDUAL_RATE = 2e6
# The fit looks from this long before a preamble to this long after the packet's end.
BEFORE_US, AFTER_US = 30, 8


class HardwareFit(NamedTuple):
    traits: NDArray[np.float64]
    covariance: NDArray[np.float64]
    start: float  # Of the preamble, in the samples that were given.
    lead_us: float  # Bare carrier before the preamble; NaN where key-up was not recorded.
    level: float
    noise: float  # Noise and distortion in 2 MHz, over the signal's power.
    phase_walk: float  # rad^2 per microsecond.
    burstiness: float  # The residual's power at its worst, over its lower quartile.
    power_before: float  # In the channel just before key-up, over the signal's.
    residual: Samples  # Amplitude error + j phase error, each scaled to unit variance.

    @property
    def carrier_hz(self) -> float:
        return float(self.traits[CARRIER])

    @property
    def snr_db(self) -> float:
        return -10 * math.log10(self.noise)

    @property
    def saw_key_up(self) -> bool:
        return not math.isnan(self.lead_us)

    def record(self) -> Record:
        """Each trait, and under `<key>_sd` its standard uncertainty."""
        record: Record = {"lead_us": self.lead_us if self.saw_key_up else None}
        deviations = np.sqrt(self.covariance.diagonal())
        for trait, value, deviation in zip(TRAITS, self.traits, deviations, strict=True):
            record |= {trait.key: float(value), f"{trait.key}_sd": float(deviation)}
        return record


@lru_cache(maxsize=128)
def _channelizer(rate: float, offset_hz: float, symbol_rate: float) -> _kernels.Channelizer:
    """Wide enough to keep the shape of the pulse."""
    return _kernels.Channelizer(
        rate, offset_hz, 4 * symbol_rate, 1.3 * symbol_rate, 2.6 / symbol_rate
    )


def fit_packet(
    samples: Samples,
    rate: float,
    offset_hz: float,
    dc: complex,
    start: float,
    carrier_hz: float,
    symbols: NDArray[np.uint8],
    symbol_rate: float,
) -> HardwareFit | None:
    """`symbols` are all those on the air from sample `start`, in the channel at `offset_hz`."""
    step, scale = rate / (4 * symbol_rate), 1e6 / symbol_rate
    first = round(start - BEFORE_US * rate / 1e6)
    count = 4 * (round((BEFORE_US + AFTER_US) / scale) + len(symbols))
    channel = _channelizer(rate, offset_hz, symbol_rate)(samples, first, count, dc)
    valid = math.ceil(-first / step), int((len(samples) - first) / step)
    sent = np.packbits(symbols, bitorder="little").tobytes()
    fitted = _kernels.fit_hardware(
        channel, *valid, sent, (start - first) / step, carrier_hz * scale, -offset_hz * scale
    )
    if not fitted:
        return None
    fit = HardwareFit(*fitted)
    fit.traits[CARRIER] /= scale
    return fit._replace(start=first + fit.start * step)
