"""What the hardware fit measures of a transmitter in one packet."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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


class HardwareFit(NamedTuple):
    traits: NDArray[np.float64]
    covariance: NDArray[np.float64]
    start: float
    lead_us: float  # Bare carrier before the preamble; NaN where key-up was not recorded.
    level: float
    noise: float  # Noise and distortion in 2 MHz, over the signal's power.
    phase_walk: float  # rad^2 per microsecond.
    burstiness: float  # The residual's power at its worst, over its lower quartile.
    power_before: float  # In the channel just before key-up, over the signal's.
    residual: Samples  # Amplitude error + j phase error, each scaled to unit variance.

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
