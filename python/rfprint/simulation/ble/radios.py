"""BLE transmitters, each with flaws of its own, and the receiver that hears them."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ...ble.packets import CHANNEL_HZ
from ...core.streams import Samples
from ..gfsk import bits_of, gfsk_phase
from ..rooms import Room, phasor

QUIET_US = 30  # Before and after each packet.

# Each trait's mean, and its standard deviation from radio to radio.
POPULATION = {
    "carrier_hz": (0.0, 10e3),
    "modulation_index": (0.5, 0.008),
    "gaussian_bt": (0.5, 0.015),
    "iq_gain_db": (0.0, 0.15),
    "iq_phase_deg": (0.0, 1.0),
    "leakage_i": (0.0, 0.01),
    "leakage_q": (0.0, 0.01),
    "settling_hz": (0.0, 8e3),
    "settling_us": (20.0, 4.0),
    "ramp_us": (1.0, 0.2),
}


@dataclass(frozen=True)
class SimulatedRadio:
    carrier_hz: float = 0.0
    modulation_index: float = 0.5
    gaussian_bt: float = 0.5
    iq_gain_db: float = 0.0
    iq_phase_deg: float = 0.0
    leakage_i: float = 0.0
    leakage_q: float = 0.0
    settling_hz: float = 0.0
    settling_us: float = 20.0
    ramp_us: float = 1.0
    lead_us: float = 5.0  # Bare carrier before the preamble.
    jitter_hz: float = 200.0
    linewidth_hz: float = 20.0
    spur_dbc: float = -math.inf  # A pair of synthesiser sidebands.
    spur_hz: float = 400e3

    @classmethod
    def draw(
        cls, rng: np.random.Generator, spread: float = 1.0, lead_us: float = 5.0
    ) -> "SimulatedRadio":
        traits = {name: rng.normal(mean, sd * spread) for name, (mean, sd) in POPULATION.items()}
        traits["settling_us"] = max(traits["settling_us"], 4.0)
        traits["ramp_us"] = max(traits["ramp_us"], 0.2)
        return cls(**traits, lead_us=lead_us)

    def transmit(self, packet: bytes, samples_per_us: int, rng: np.random.Generator) -> Samples:
        key_up = QUIET_US + rng.uniform()
        first_bit = key_up + self.lead_us
        modulation = gfsk_phase(
            bits_of(packet),
            samples_per_us,
            self.modulation_index,
            self.gaussian_bt,
            first_bit,
            QUIET_US,
        )
        time = np.arange(len(modulation)) / samples_per_us
        on = np.maximum(time - key_up, 0)
        off = np.maximum(time - (first_bit + 8 * len(packet) + 1), 0)
        envelope = -np.expm1(np.float32(-on / self.ramp_us)) * np.exp(np.float32(-off))
        settled = -np.expm1(np.float32(-on / self.settling_us))
        pull = 2e-6 * np.pi * self.settling_hz * self.settling_us * settled
        return envelope * phasor(pull) * self.upconvert(phasor(modulation), samples_per_us, rng)

    def upconvert(
        self, baseband: Samples, samples_per_us: int, rng: np.random.Generator
    ) -> Samples:
        """The flaws of the mixer and its oscillator, for a baseband signal at unit level."""
        skew = np.complex64(1j * np.exp(1j * np.radians(self.iq_phase_deg)))
        mixed = baseband.real * np.float32(10 ** (self.iq_gain_db / 20)) + baseband.imag * skew
        mixed += np.complex64(complex(self.leakage_i, self.leakage_q))
        step = 1e-6 / samples_per_us
        turning = 2 * np.pi * step * np.arange(len(baseband))
        phase = turning * rng.normal(self.carrier_hz, self.jitter_hz) + rng.uniform(0, 2 * np.pi)
        walk = rng.standard_normal(len(baseband), np.float32)
        phase += np.cumsum(walk) * math.sqrt(2 * np.pi * self.linewidth_hz * step)
        if self.spur_dbc > -math.inf:
            phase += 2 * 10 ** (self.spur_dbc / 20) * np.sin(turning * self.spur_hz + phase[0])
        return mixed * phasor(phase)


@dataclass(frozen=True)
class SimulatedReceiver:
    """An 8-bit receiver with fixed gain, like a HackRF. Levels are fractions of full scale."""

    rate: float = 20e6
    channel: int = 38
    offset_hz: float = 3e6  # Of the channel, from the centre of the recording.
    dc: complex = 0.05 - 0.03j
    noise_in_2mhz: float = 1.1e-4

    @property
    def frequency(self) -> float:
        return CHANNEL_HZ[self.channel] - self.offset_hz

    @property
    def samples_per_us(self) -> int:
        """The rate at which the air is simulated."""
        return max(20, math.ceil(self.rate / 1e6))

    def hear(self, sent: Samples, room: Room, snr_db: float, rng: np.random.Generator) -> Samples:
        air_rate = self.samples_per_us * 1e6
        arrived = room.apply(sent, air_rate)
        middle = arrived[len(arrived) // 3 : 2 * len(arrived) // 3]
        level = math.sqrt(self.noise_in_2mhz * 10 ** (snr_db / 10) / np.mean(np.abs(middle) ** 2))
        arrived *= level * phasor(2 * np.pi * self.offset_hz / air_rate * np.arange(len(sent)))
        if air_rate != self.rate:
            from scipy.signal import resample_poly

            ratio = Fraction(round(self.rate), round(air_rate)).limit_denominator(10_000)
            arrived = resample_poly(arrived, ratio.numerator, ratio.denominator)
        return self.digitise(arrived, rng)

    def digitise(self, signal: Samples, rng: np.random.Generator) -> Samples:
        components = rng.standard_normal(2 * len(signal), np.float32)
        components *= math.sqrt(self.noise_in_2mhz * self.rate / 2e6 / 2)
        components += (signal + self.dc).astype(np.complex64).view(np.float32)
        return (np.rint(components * 128).clip(-128, 127) / np.float32(128)).view(np.complex64)

    def silence(self, count: int, rng: np.random.Generator) -> Samples:
        return self.digitise(np.zeros(count, np.complex64), rng)
