"""The test conditions: who sends what, from where, at enrolment and afterwards."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...ble.packets import make_pdu, on_air
from ...core.streams import Samples
from ..rooms import Room
from .radios import SimulatedRadio, SimulatedReceiver

IMPOSTORS = 10


@dataclass(frozen=True)
class Condition:
    summary: str
    copied: bool = True  # Impostors send the victim's bytes.
    tuned: bool = False
    moved: bool = False
    spread: float = 1.0
    short: bool = False
    replayed: bool = False
    spur: bool = False


CONDITIONS = {
    "bench": Condition("impostors send their own address and data", copied=False),
    "clone": Condition("impostors send the victim's exact bytes at the victim's level"),
    "tuned": Condition("as clone, with the carrier tuned to the victim's", tuned=True),
    "moved": Condition("new data, new rooms, 15-30 dB and 1 kHz of drift", moved=True),
    "batch": Condition("as clone, among radios of one production batch", spread=0.15),
    "batch-moved": Condition("batch and moved together", spread=0.15, moved=True),
    "short": Condition("as clone, with connectable adverts of 3 to 15 bytes", short=True),
    "replay": Condition("the victim's packet, recorded and re-sent by an SDR", replayed=True),
    "spur": Condition("a copy of every fitted trait, with a -35 dBc synthesiser spur", spur=True),
}


class Transmitter(NamedTuple):
    name: str
    address: str
    data: bytes
    radio: SimulatedRadio


class BleScene:
    """Enrolled radios and impostors in one room. Each method returns one burst of samples."""

    def __init__(
        self, condition: str, radios: int, seed: int, receiver: SimulatedReceiver | None = None
    ) -> None:
        self.condition, self.receiver = CONDITIONS[condition], receiver or SimulatedReceiver()
        self.rng = np.random.default_rng(seed)
        self.room = Room.draw(self.rng)
        # The radios share a make, so the bare carrier's length gives none of them away.
        lead_us = self.rng.uniform(0, 20)
        self.impostors = [self._draw(f"impostor-{n + 1:02}", lead_us) for n in range(IMPOSTORS)]
        self.enrolled = [self._draw(f"radio-{n + 1:02}", lead_us) for n in range(radios)]

    def enrolment(self, device: Transmitter) -> Samples:
        return self._in_place(self._send(device.radio, device))

    def genuine(self, device: Transmitter) -> Samples:
        return self._tested(device.radio, device)

    def attack(self, victim: Transmitter, impostor: Transmitter) -> Samples:
        condition, radio = self.condition, impostor.radio
        if condition.replayed:
            return self._in_place(self._replay(victim, radio))
        if condition.spur:
            radio = replace(victim.radio, spur_dbc=-35, spur_hz=self.rng.uniform(150e3, 800e3))
        if condition.tuned:
            radio = replace(radio, carrier_hz=victim.radio.carrier_hz)
        return self._tested(radio, victim if condition.copied else impostor)

    def _draw(self, name: str, lead_us: float) -> Transmitter:
        address = bytes([0xC0 | self.rng.integers(64)]) + self.rng.bytes(5)
        data = self.rng.bytes(int(self.rng.integers(3, 16)) if self.condition.short else 31)
        radio = SimulatedRadio.draw(self.rng, self.condition.spread, lead_us)
        return Transmitter(name, address.hex(":"), data, radio)

    def _send(self, radio: SimulatedRadio, named: Transmitter) -> Samples:
        kind = "ADV_IND" if self.condition.short else "ADV_NONCONN_IND"
        packet = on_air(make_pdu(kind, named.address, named.data), self.receiver.channel)
        return radio.transmit(packet, self.receiver.samples_per_us, self.rng)

    def _in_place(self, sent: Samples) -> Samples:
        return self.receiver.hear(sent, self.room, self.rng.normal(25, 1), self.rng)

    def _tested(self, radio: SimulatedRadio, named: Transmitter) -> Samples:
        if not self.condition.moved:
            return self._in_place(self._send(radio, named))
        radio = replace(radio, carrier_hz=self.rng.normal(radio.carrier_hz, 1e3))
        sent = self._send(radio, named._replace(data=self.rng.bytes(len(named.data))))
        return self.receiver.hear(sent, Room.draw(self.rng), self.rng.uniform(15, 30), self.rng)

    def _replay(self, victim: Transmitter, sdr: SimulatedRadio) -> Samples:
        recorded = self._send(victim.radio, victim)
        per_us = self.receiver.samples_per_us
        noise = self.rng.standard_normal(2 * len(recorded), np.float32).view(np.complex64)
        recorded += noise * np.float32(np.sqrt(10 ** (-30 / 10) * per_us / 4))
        # One oscillator records and re-sends, so its offset cancels.
        return replace(sdr, carrier_hz=0.0).upconvert(recorded, per_us, self.rng)
