"""Advertisers that are not enrolled. Their carriers still show what the receiver is doing."""

from ...ble.hardware import CARRIER
from ...ble.packets import CHANNEL_HZ
from ...ble.received import Packet
from .carrier import CarrierTrack, Home, Track
from .receiver_shift import ReceiverShift
from .rhythm import ADVERTS

MOST_WITNESSES = 512
_JITTER_HZ = 100.0
_ORIGIN = "strangers"


class Witnesses:
    def __init__(self, receiver: ReceiverShift) -> None:
        self._receiver = receiver
        self._tracks: dict[tuple[str, int], CarrierTrack] = {}  # The longest unheard comes first.

    def hear(self, now: float, packet: Packet) -> None:
        fit, address, channel = packet.fit, packet.address, packet.channel
        if not (fit and address and channel in CHANNEL_HZ and packet.pdu_type in ADVERTS):
            return
        if track := self._tracks.pop((address, channel), None):
            track.place(now, fit.carrier_hz, fit.covariance.item(CARRIER, CARRIER) + _JITTER_HZ**2)
        else:
            first = Track(now, fit.carrier_hz, self._receiver.hertz(_ORIGIN))
            track = CarrierTrack(address, first, [Home(fit.carrier_hz, _ORIGIN)], self._receiver)
            if len(self._tracks) >= MOST_WITNESSES:
                del self._tracks[next(iter(self._tracks))]
        self._tracks[address, channel] = track
